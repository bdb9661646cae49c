package graphio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/gelsumm/gelsumm/internal/unpack"
)

const bufferSize = 64 << 10

// unwrap takes off every compression and archive, and leaves in.bytes at the start of the data. Name
// becomes the name of what was inside, so that its extension hints at the format.
func (in *input) unwrap(r io.Reader) error {
	counted := &countingReader{r: r}
	in.setSource(counted, section(r))
	in.original = in.whole
	outermost := in.bytes
	in.packed = func() int64 { return counted.bytes - int64(outermost.Buffered()) }
	for layers := 0; ; layers++ {
		if _, err := in.bytes.Peek(1); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		var err error
		switch codec := unpack.Detect(in.bytes); {
		case codec == "" && !in.isZip():
			return nil
		case layers == unpack.MaxLayers:
			return unpack.ErrTooDeep
		case codec == unpack.Gzip && layers == 0:
			err = in.decompress(codec, unpack.MaxGzipRatio)
		case codec != "":
			err = in.decompress(codec, unpack.MaxRatio)
		default:
			err = in.openZip()
		}
		if err != nil {
			return err
		}
	}
}

func (in *input) setSource(r io.Reader, whole *io.SectionReader) {
	in.bytes, in.whole = bufio.NewReaderSize(contextReader{in.ctx, r}, bufferSize), whole
}

func (in *input) decompress(codec unpack.Codec, ratio int64) error {
	plain, err := codec.Open(in.bytes)
	if err != nil {
		return err
	}
	in.setSource((&unpack.Expansion{Ratio: ratio, Packed: in.packed}).Reader(plain), nil)
	if ext := path.Ext(in.Name); among(strings.ToLower(ext), ".gz .gzip .bz2 .bzip2 .zst .zstd") {
		in.Name = strings.TrimSuffix(in.Name, ext)
	}
	return nil
}

// randomAccess returns all of the bytes, which it holds in memory unless the source can seek.
func (in *input) randomAccess() (*io.SectionReader, error) {
	if in.whole == nil {
		all, err := io.ReadAll(in.bytes)
		if err != nil {
			return nil, err
		}
		in.whole = section(bytes.NewReader(all))
	}
	return io.NewSectionReader(contextReaderAt{in.ctx, in.whole}, 0, in.whole.Size()), nil
}

// choosePart returns the position of the part that the option Part names, and leaves in Part what
// follows a further #. Without the option there must be only one. what is a plural such as "sheets".
func (in *input) choosePart(what string, names []string) (int, error) {
	chosen := in.findPart(names)
	switch {
	case chosen != absent:
		in.Part = strings.TrimPrefix(in.Part[min(len(in.Part), len(names[chosen])):], partMark)
		return chosen, nil
	case len(names) == 0:
		return absent, fmt.Errorf("there are no %s with data in it", what)
	case len(names) == 1: // Part may yet name something inside it
		return 0, nil
	case in.Part != "":
		return absent, fmt.Errorf("%.60q is not among its %s: %s", in.Part, what, quotedList(names))
	}
	return absent, fmt.Errorf("it has %d %s: %s; choose one by giving the path as %q",
		len(names), what, quotedList(names), in.given.Name+partMark+names[0])
}

// findPart prefers a name spelled just as Part is, then one in another letter case, then one that Part goes on from.
func (in *input) findPart(names []string) int {
	for _, matches := range []func(name string) bool{
		func(name string) bool { return name == in.Part },
		func(name string) bool { return len(name) == len(in.Part) && strings.EqualFold(name, in.Part) },
		func(name string) bool { return strings.HasPrefix(in.Part, name+partMark) },
	} {
		for i, name := range names {
			if in.Part != "" && matches(name) {
				return i
			}
		}
	}
	return absent
}

func quotedList(names []string) string {
	const most = 12
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.100q", name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

type countingReader struct {
	r     io.Reader
	bytes int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.bytes += int64(n)
	return n, err
}
