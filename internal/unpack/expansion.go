package unpack

import (
	"cmp"
	"fmt"
	"io"
)

const (
	// freeBytes may come out of a file of any size, since small regular files compress very well.
	freeBytes = 64 << 20
	// MaxRatio is far above what graphs reach: edge lists shrink about 4 times, and XML about 30.
	MaxRatio = 250
	// MaxGzipRatio leaves room for a dense matrix of zeros. Only sheer repetition passes it, as gzip stops at 1,032.
	MaxGzipRatio = 1000
)

// Expansion counts the bytes that come out of one layer of a file, against the size of the file itself.
type Expansion struct {
	Ratio  int64
	Packed func() int64 // the bytes of the file that have been used so far
	Free   int64        // the bytes that may come out at any ratio, or 0 for freeBytes
	out    int64
}

// Check reports whether this many more bytes would be too many.
func (e *Expansion) Check(more uint64) error {
	if most := max(cmp.Or(e.Free, freeBytes), e.Ratio*e.Packed()); more > uint64(most) || e.out+int64(more) > most {
		return fmt.Errorf("the file expands past the limit of %d times its size; if it is sound, unpack it first", e.Ratio)
	}
	return nil
}

// Reader returns r, which now fails once the readers of e have given too much between them.
func (e *Expansion) Reader(r io.Reader) io.Reader { return boundedReader{r, e} }

type boundedReader struct {
	source    io.Reader
	expansion *Expansion
}

func (b boundedReader) Read(p []byte) (int, error) {
	if err := b.expansion.Check(0); err != nil {
		return 0, err
	}
	n, err := b.source.Read(p)
	b.expansion.out += int64(n)
	return n, err
}
