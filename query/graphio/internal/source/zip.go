package source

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
	"github.com/gelsumm/gelsumm/query/graphio/internal/source/xlsx"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// maxMembers bounds the files in an archive or a folder.
const maxMembers = 1 << 16

// zipCodecs are the methods, beside storing and deflating, by their numbers in the zip format.
var zipCodecs = map[uint16]unpack.Codec{12: unpack.Bzip2, 93: unpack.Zstd}

// An Archive is an open zip file. The names of its members are only text: nothing is written to disk,
// and no link is followed.
type Archive struct {
	ctx       context.Context
	Names     []string // in the archive's order
	members   map[string]*zip.File
	expansion unpack.Expansion
}

func (f *File) isZip() bool { return f.StartsWith("PK\x03\x04") || f.StartsWith("PK\x05\x06") }

// openZip makes the archive's data the bytes, or leaves no bytes if the archive is itself the format.
func (f *File) openZip() error {
	a, err := f.newArchive()
	if err != nil {
		return err
	}
	f.setBytes(strings.NewReader(""), nil)
	switch parts := zippedParts(a); {
	case len(parts) > 0 && f.Part == "":
		f.Folder = &Folder{ctx: f.ctx, archive: a, names: parts}
		if i := slices.IndexFunc(a.Names, hasStaleParts); i >= 0 {
			return staleParts(a.Names[i])
		}
		return nil
	case table.All(a.Names, func(name string) bool { return Extension(name) == "npy" }):
		f.Arrays = a
		return nil
	case a.Has(xlsx.Marker):
		return f.openSheet(a)
	case a.Has("xl/workbook.bin"), a.Has("content.xml") && a.Has("mimetype"), a.Has("Index/Document.iwa"):
		return errors.New("an xlsb, OpenDocument or Numbers file; save it as xlsx or CSV")
	case slices.ContainsFunc(a.Names, func(name string) bool { return path.Base(name) == "data.pkl" }) && Extension(f.Name) != "zip":
		return errors.New("a PyTorch file; save its edge_index or its features with numpy.save")
	}
	return f.openMember(a)
}

func (f *File) newArchive() (*Archive, error) {
	if size := f.whole; size != nil && size == f.original {
		f.packed = size.Size
	}
	whole, err := f.RandomAccess()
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
	a := &Archive{ctx: f.ctx, members: map[string]*zip.File{}, expansion: unpack.Expansion{Ratio: unpack.MaxRatio, Packed: f.packed}}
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
		if a.Has(name) {
			return nil, fmt.Errorf("the archive has two files named %.100q; unpack the one that you mean", name)
		}
		a.Names, a.members[name] = append(a.Names, name), member
	}
	return a, nil
}

// isClutter recognizes what macOS, Windows and Office leave in a folder.
func isClutter(name string) bool {
	base := strings.ToLower(path.Base(name))
	return strings.Contains("/"+name, "/__MACOSX/") || strings.HasPrefix(base, "._") || strings.HasPrefix(base, "~$") ||
		slices.Contains([]string{".ds_store", "thumbs.db", "desktop.ini", "icon\r"}, base)
}

// isDocumentation recognizes what comes with a published data set.
func isDocumentation(name string) bool {
	base := strings.ToLower(path.Base(name))
	stem, _, _ := strings.Cut(base, ".")
	return slices.Contains([]string{"readme", "license", "licence", "copying", "citation"}, stem) && !slices.Contains([]string{"csv", "tsv", "parquet", "jsonl", "npy", "npz", "xlsx"}, Extension(base)) &&
		(stem != "citation" || slices.Contains([]string{"cff", "bib"}, Extension(base))) || slices.Contains([]string{"md", "pdf"}, Extension(base))
}

// Has reports whether there is a member of this name.
func (a *Archive) Has(name string) bool { return a.members[name] != nil }

// Size returns the size that the archive declares for a member that it has.
func (a *Archive) Size(name string) uint64 { return a.members[name].UncompressedSize64 }

// Open returns a member's bytes. Its checksum is tested when the last has been read.
func (a *Archive) Open(name string) (io.Reader, error) {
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
	return &contextReader{ctx: a.ctx, r: a.expansion.Reader(r)}, err
}

// openMember makes the archive's one file of data the bytes, or the file that Part names.
func (f *File) openMember(a *Archive) error {
	names := a.Names
	if data := slices.DeleteFunc(slices.Clone(names), isDocumentation); f.findPart(names) < 0 && len(data) < len(names) {
		f.note("ignored %s", QuotedList(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isDocumentation(name) })))
		names = data
	}
	chosen, err := f.ChoosePart("files", names)
	if err != nil {
		return err
	}
	member, err := a.Open(names[chosen])
	f.Name = names[chosen]
	f.setBytes(member, nil)
	return err
}
