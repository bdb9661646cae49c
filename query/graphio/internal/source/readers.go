package source

import (
	"cmp"
	"context"
	"io"
)

// section returns the rest of r for random access, or nil if r does not allow that.
func section(r io.Reader) *io.SectionReader {
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	end, endErr := file.Seek(0, io.SeekEnd)
	if _, err := file.Seek(start, io.SeekStart); err != nil || endErr != nil {
		return nil
	}
	return io.NewSectionReader(file, start, end-start)
}

// contextReader ends with its context. It repeats its first error, so that peeking loses none.
type contextReader struct {
	ctx context.Context
	r   io.Reader
	err error
}

func (r *contextReader) Read(p []byte) (n int, err error) {
	if err := cmp.Or(r.ctx.Err(), r.err); err != nil {
		return 0, err
	}
	n, r.err = r.r.Read(p)
	return n, r.err
}

type contextReaderAt struct {
	ctx context.Context
	r   io.ReaderAt
}

func (r contextReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.r.ReadAt(p, offset)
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
