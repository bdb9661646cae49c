// Package source turns what a user gives into the bytes of one file. It takes off compression, picks a
// member of a zip archive or a sheet of a workbook, lists a folder of Parquet parts, and decodes text.
package source

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/internal/unpack"
)

const bufferSize = 64 << 10

// A File is an open input. It is either Bytes, Arrays or a Folder.
type File struct {
	Name string // of the innermost file, whose extension hints at the format
	Part string // what is left of the part asked for, once an archive or a workbook has taken its own

	Bytes   *bufio.Reader // uncompressed
	Arrays  *Archive      // an npz file
	Folder  *Folder       // Parquet in parts
	IsSheet bool          // Bytes are a sheet's cells, as CSV
	Sheet   string        // its name

	ctx                  context.Context
	givenName, givenPart string
	note                 Note
	original             *io.SectionReader // the file as it came, if it can seek
	whole                *io.SectionReader // the same as Bytes, if they can seek
	packed               func() int64      // how much of the original has been used
}

// Note is told what was skipped or assumed, also while the bytes are being read.
type Note func(format string, args ...any)

// Open opens r, which may be an [os.File] that is a directory. part chooses among the members of an archive,
// the sheets of a workbook or the arrays of an npz file. Close the File after use; r stays open.
func Open(ctx context.Context, r io.Reader, name, part string, note Note) (*File, error) {
	f := &File{Name: name, Part: part, ctx: ctx, givenName: name, givenPart: part, note: note}
	isFolder, err := f.openFolder(r)
	if !isFolder && err == nil {
		err = f.unwrap(r)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Close closes the part of a folder that is being read.
func (f *File) Close() {
	if f.Folder != nil {
		f.Folder.close()
	}
}

// CanReopen reports whether the input can be read twice, which a pipe cannot.
func (f *File) CanReopen() bool { return f.original != nil || f.Folder != nil && f.Folder.path != "" }

// Reopen opens the input once more from its start, without notes. It returns nil if that cannot be done.
func (f *File) Reopen() *File {
	switch {
	case !f.CanReopen():
		return nil
	case f.original == nil:
		return &File{Name: f.Name, ctx: f.ctx, Folder: &Folder{ctx: f.ctx, path: f.Folder.path, names: f.Folder.names}}
	}
	again := io.NewSectionReader(f.original, 0, f.original.Size())
	second, _ := Open(f.ctx, again, f.givenName, f.givenPart, func(string, ...any) {}) // the first reading reports any fault
	return second
}

// unwrap takes off every compression and archive, and leaves Bytes at the start of the data.
func (f *File) unwrap(r io.Reader) error {
	counted := &countingReader{r: r}
	f.setBytes(counted, section(r))
	f.original = f.whole
	outermost := f.Bytes
	f.packed = func() int64 { return counted.bytes - int64(outermost.Buffered()) }
	for layers := 0; ; layers++ {
		if _, err := f.Bytes.Peek(1); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		var err error
		switch codec := unpack.Detect(f.Bytes); {
		case codec == "" && !f.isZip():
			return nil
		case layers == unpack.MaxLayers:
			return unpack.ErrTooDeep
		case codec == unpack.Gzip && layers == 0:
			err = f.decompress(codec, unpack.MaxGzipRatio)
		case codec != "":
			err = f.decompress(codec, unpack.MaxRatio)
		default:
			err = f.openZip()
		}
		if err != nil {
			return err
		}
	}
}

func (f *File) setBytes(r io.Reader, whole *io.SectionReader) {
	f.Bytes, f.whole = bufio.NewReaderSize(&contextReader{ctx: f.ctx, r: r}, bufferSize), whole
}

func (f *File) decompress(codec unpack.Codec, ratio int64) error {
	plain, err := codec.Open(f.Bytes)
	if err != nil {
		return err
	}
	f.setBytes((&unpack.Expansion{Ratio: ratio, Packed: f.packed}).Reader(plain), nil)
	if ext := path.Ext(f.Name); slices.Contains([]string{".gz", ".gzip", ".bz2", ".bzip2", ".zst", ".zstd"}, strings.ToLower(ext)) {
		f.Name = strings.TrimSuffix(f.Name, ext)
	}
	return nil
}

// Head returns the first n bytes, or all if there are fewer, and leaves them to be read.
func (f *File) Head(n int) []byte {
	head, _ := f.Bytes.Peek(n) // an error comes again on reading
	return head
}

// StartsWith reports whether the bytes start with magic.
func (f *File) StartsWith(magic string) bool { return string(f.Head(len(magic))) == magic }

// RandomAccess returns all of the bytes, which it holds in memory unless the source can seek.
func (f *File) RandomAccess() (*io.SectionReader, error) {
	if f.whole == nil {
		all, err := io.ReadAll(f.Bytes)
		if err != nil {
			return nil, err
		}
		f.whole = section(bytes.NewReader(all))
	}
	return io.NewSectionReader(contextReaderAt{f.ctx, f.whole}, 0, f.whole.Size()), nil
}

// LimitExpansion returns r, which is made from the bytes, with an error once it is longer than free
// and far longer than the file as it came.
func (f *File) LimitExpansion(r io.Reader, free int64) io.Reader {
	return (&unpack.Expansion{Ratio: unpack.MaxRatio, Packed: f.packed, Free: free}).Reader(r)
}

// Extension returns a name's last extension in lower case and without the dot, apart from any .gz.
func Extension(name string) string {
	return strings.TrimPrefix(filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")), ".")
}
