package source

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// keptBytes is how much of a pipe can be read again.
const keptBytes = 1 << 20

// ErrNotKept ends the second reading of a pipe that is longer than what was kept of it.
var ErrNotKept = errors.New("the rest of the pipe was not kept")

// Replay returns a reader to use in place of r, and a function that gives its bytes again.
func Replay(r io.Reader) (first io.Reader, again func() io.Reader) {
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return r, func() io.Reader { return r }
		}
	}
	if whole := section(r); whole != nil {
		return r, func() io.Reader { return io.NewSectionReader(whole, 0, whole.Size()) }
	}
	pipe := &recorder{r: r}
	return pipe, func() io.Reader {
		if pipe.whole {
			return bytes.NewReader(pipe.kept)
		}
		return io.MultiReader(bytes.NewReader(pipe.kept), notKept{})
	}
}

// recorder keeps the start of what it reads.
type recorder struct {
	r     io.Reader
	kept  []byte
	whole bool // it has kept everything
}

func (r *recorder) Read(p []byte) (int, error) {
	n, err := r.r.Read(p)
	if len(r.kept) < keptBytes {
		r.kept, r.whole = append(r.kept, p[:n]...), errors.Is(err, io.EOF)
	}
	return n, err
}

type notKept struct{}

func (notKept) Read([]byte) (int, error) { return 0, ErrNotKept }
