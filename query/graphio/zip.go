package graphio

import (
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/internal/unpack"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
	"github.com/gelsumm/gelsumm/query/graphio/internal/xlsx"
)

// maxMembers bounds the files in an archive or a folder.
const maxMembers = 1 << 16

// zipCodecs are the methods, beside storing and deflating, by their numbers in the zip format.
var zipCodecs = map[uint16]unpack.Codec{12: unpack.Bzip2, 93: unpack.Zstd}

// archive is an open zip file. The names of its members are only text: nothing is written to disk,
// and no link is followed.
type archive struct {
	ctx       context.Context
	names     []string // in the archive's order
	members   map[string]*zip.File
	expansion unpack.Expansion
}

func (in *input) isZip() bool { return in.startsWith("PK\x03\x04") || in.startsWith("PK\x05\x06") }

// openZip makes the archive's data the source, or leaves no bytes if the archive is itself the format.
func (in *input) openZip() error {
	a, err := in.newArchive()
	if err != nil {
		return err
	}
	in.setSource(strings.NewReader(""), nil)
	switch parts := zippedParts(a); {
	case len(parts) > 0 && in.Part == "":
		in.folder, in.Format = &folder{archive: a, names: parts}, Parquet
		if i := slices.IndexFunc(a.names, hasStaleParts); i >= 0 {
			return staleParts(a.names[i])
		}
		return nil
	case table.All(a.names, func(name string) bool { return extension(name) == "npy" }):
		in.archive, in.Format = a, NPZ
		return nil
	case a.has(xlsx.Marker):
		return in.openSheet(a)
	case a.has("xl/workbook.bin"), a.has("content.xml") && a.has("mimetype"), a.has("Index/Document.iwa"):
		return errors.New("an xlsb, OpenDocument or Numbers file; save it as xlsx or CSV")
	case slices.ContainsFunc(a.names, func(name string) bool { return path.Base(name) == "data.pkl" }) && extension(in.Name) != "zip":
		return errors.New("a PyTorch file; save its edge_index or its features with numpy.save")
	}
	return in.openMember(a)
}

func (in *input) newArchive() (*archive, error) {
	if size := in.whole; size != nil && size == in.original {
		in.packed = size.Size
	}
	whole, err := in.randomAccess()
	if err != nil {
		return nil, err
	}
	opened, err := zip.NewReader(whole, whole.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("the zip archive, .npz file or spreadsheet is cut short or damaged: %w", err)
	}
	if len(opened.File) > maxMembers {
		return nil, fmt.Errorf("the archive has more than the limit of %d files", maxMembers)
	}
	a := &archive{ctx: in.ctx, members: map[string]*zip.File{}, expansion: unpack.Expansion{Ratio: unpack.MaxRatio, Packed: in.packed}}
	for method, codec := range zipCodecs {
		opened.RegisterDecompressor(method, func(r io.Reader) io.ReadCloser {
			plain, _ := codec.Open(bufio.NewReader(r)) // these two fail only on reading
			return io.NopCloser(plain)
		})
	}
	for _, member := range opened.File {
		name := strings.ReplaceAll(member.Name, `\`, "/") // as PowerShell writes them
		if strings.HasSuffix(name, "/") || member.Mode().IsDir() || isClutter(name) {
			continue
		}
		if a.has(name) {
			return nil, fmt.Errorf("the archive has two files named %.100q; unpack the one that you mean", name)
		}
		a.names, a.members[name] = append(a.names, name), member
	}
	return a, nil
}

// isClutter recognizes what macOS, Windows and Office leave in a folder.
func isClutter(name string) bool {
	base := strings.ToLower(path.Base(name))
	return strings.Contains("/"+name, "/__MACOSX/") || strings.HasPrefix(base, "._") || strings.HasPrefix(base, "~$") ||
		among(base, ".ds_store thumbs.db desktop.ini icon\r")
}

// isPaperwork recognizes what comes with a published data set.
func isPaperwork(name string) bool {
	base := strings.ToLower(path.Base(name))
	stem, _, _ := strings.Cut(base, ".")
	return among(stem, "readme license licence copying citation") && !among(extension(base), "csv tsv parquet jsonl npy npz xlsx") &&
		(stem != "citation" || among(extension(base), "cff bib")) || among(extension(base), "md pdf")
}

func (a *archive) has(name string) bool { return a.members[name] != nil }

// open returns a member's bytes. Its checksum is tested when the last has been read.
func (a *archive) open(name string) (io.Reader, error) {
	const encrypted = 1 // a bit of the flags
	member := a.members[name]
	switch {
	case member == nil:
		return nil, fmt.Errorf("the archive lacks %.100q", name)
	case member.Mode()&fs.ModeSymlink != 0:
		return nil, fmt.Errorf("%.100q is a link, which is not followed", name)
	case member.Flags&encrypted != 0:
		return nil, fmt.Errorf("%.100q is encrypted; unpack the archive first", name)
	}
	if err := a.expansion.Check(member.UncompressedSize64); err != nil {
		return nil, err
	}
	r, err := member.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, fmt.Errorf("%.100q is packed by a method that is not read, such as Deflate64 or LZMA; unpack the archive first", name)
	}
	return contextReader{a.ctx, a.expansion.Reader(r)}, err
}

// openMember makes the archive's one file of data the source, or the file that Part names.
func (in *input) openMember(a *archive) error {
	names := a.names
	if data := slices.DeleteFunc(slices.Clone(names), isPaperwork); in.findPart(names) == absent && len(data) < len(names) {
		in.note("ignored %s", quotedList(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isPaperwork(name) })))
		names = data
	}
	chosen, err := in.choosePart("files", names)
	if err != nil {
		return err
	}
	member, err := a.open(names[chosen])
	in.Name = names[chosen]
	in.setSource(member, nil)
	return err
}
