package document

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// A Parser reads one format.
type Parser func(*Graph) error

// Settings say how to read a document.
type Settings struct {
	Skip    int                    // lines to pass over at the start
	Recoded bool                   // the text has been made UTF-8, whatever it declares
	Keep    func(name string) bool // whether to hold the values of this attribute of edges
}

// Read parses UTF-8, or XML in the encoding that it declares. With an error it returns the line at fault, or 0.
func Read(r io.Reader, parse Parser, settings Settings) (g *Graph, line int, err error) {
	t := &text{source: r, recoded: settings.Recoded}
	g = &Graph{EdgeValues: map[string][]string{}, keep: settings.Keep, kept: map[string]bool{}, positions: map[string]uint32{}, text: t}
	if err := t.skipLines(settings.Skip); err != nil {
		return nil, 0, err
	}
	if err := parse(g); err != nil {
		return nil, t.line(), err
	}
	g.positions, g.text = nil, nil
	return g, 0, nil
}

// text is a document's bytes. It keeps a parser from gathering a token of any length.
type text struct {
	source     io.Reader
	recoded    bool       // see Settings
	read       int64      // bytes so far
	tokenStart int64      // what read was when the parser last finished a token
	skipped    int        // lines
	position   func() int // the parser's line, if it has one
}

var errLongToken = fmt.Errorf("a tag, a value or a record is longer than the limit of %d bytes", limits.MaxLine)

func (t *text) Read(p []byte) (int, error) {
	if t.read-t.tokenStart > limits.MaxLine {
		return 0, errLongToken
	}
	n, err := t.source.Read(p)
	t.read += int64(n)
	return n, err
}

func (t *text) endToken() { t.tokenStart = t.read }

func (t *text) line() int {
	if t.position == nil {
		return 0
	}
	return t.skipped + t.position()
}

func (t *text) skipLines(n int) error {
	rest := bufio.NewReader(t.source)
	t.source = rest
	for t.skipped < n {
		switch _, err := rest.ReadSlice('\n'); {
		case err == nil:
			t.skipped++
		case errors.Is(err, io.EOF):
			return nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
	return nil
}

// lines serves the formats that have a statement a line. Lines has its own limit on length.
func (t *text) lines() *table.Lines {
	lines := table.NewLines(readerFunc(func(p []byte) (int, error) {
		t.endToken()
		return t.Read(p)
	}))
	t.position = func() int { return lines.Number }
	return lines
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// cutShort turns the end of the file, where more must follow, into a fault.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

var errSeveralGraphs = errors.New("the file holds more than one graph; save each in a file of its own")
