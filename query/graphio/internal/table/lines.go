package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
)

const blockSize = 256 << 10

// Lines reads text a line at a time, whatever its line endings. It allocates once a block, and a
// line is a piece of its block.
type Lines struct {
	Number int // of the line last returned, or at fault

	source  io.Reader
	block   []byte
	text    string // read and not yet returned
	afterCR bool   // the last block ended in a carriage return
	err     error  // what follows text
}

// NewLines reads UTF-8.
func NewLines(r io.Reader) *Lines {
	return &Lines{source: r}
}

// Next returns a line without its ending, or io.EOF.
func (l *Lines) Next() (string, error) {
	for {
		end := strings.IndexByte(l.text, '\n')
		switch {
		case end > limits.MaxLine || end < 0 && len(l.text) > limits.MaxLine:
			l.Number++
			return "", fmt.Errorf("the line is longer than the limit of %d bytes", limits.MaxLine)
		case end >= 0:
			line := l.text[:end]
			l.text = l.text[end+1:]
			l.Number++
			return line, nil
		case errors.Is(l.err, io.EOF):
			return "", io.EOF
		case l.err != nil:
			l.Number++
			return "", l.err
		}
		l.fill()
	}
}

// Each calls use on every line that is neither blank nor starts with one of the comment marks.
func (l *Lines) Each(marks string, use func(line string) error) error {
	for {
		line, err := l.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		line = strings.TrimSpace(line)
		if isData(line, marks) {
			err = use(line)
		}
		if err != nil {
			return err
		}
	}
}

// Peek returns a reader of the next lines that leaves l where it is. It holds about a block.
func (l *Lines) Peek() *Lines {
	for l.err == nil && len(l.text) <= limits.MaxLine && (len(l.text) < blockSize/2 || strings.Count(l.text, "\n") < 4) {
		l.fill()
	}
	return &Lines{Number: l.Number, text: l.text[:strings.LastIndexByte(l.text, '\n')+1], err: io.EOF}
}

func (l *Lines) fill() {
	if size := max(blockSize, len(l.text)); len(l.block) < size {
		l.block = make([]byte, size)
	}
	n := 0
	for n < len(l.block) && l.err == nil { // io.ReadFull would hide the source's own io.ErrUnexpectedEOF
		var more int
		more, l.err = l.source.Read(l.block[n:])
		n += more
	}
	block := l.block[:n]
	if i := bytes.IndexByte(block, 0); i >= 0 {
		block, l.err = block[:i], errors.New("a zero byte: this is not UTF-8 text; if it is UTF-16, give --encoding utf-16le or utf-16be")
	}
	if l.afterCR {
		block = bytes.TrimPrefix(block, []byte("\n"))
	}
	l.afterCR = bytes.HasSuffix(block, []byte("\r"))
	if bytes.IndexByte(block, '\r') >= 0 {
		block = bytes.ReplaceAll(bytes.ReplaceAll(block, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	l.text += string(block)
	if errors.Is(l.err, io.EOF) {
		l.text = strings.TrimSuffix(l.text, "\x1a") // DOS's end-of-file mark
		if l.text != "" && !strings.HasSuffix(l.text, "\n") {
			l.text += "\n"
		}
	}
}

// Ahead returns the lines that Peek would give, each with its line feed.
func (l *Lines) Ahead() string { return l.Peek().text }

// DataLines gives the lines of a text that [Lines.Each] would give.
func DataLines(text, marks string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if isData(line, marks) && !yield(line) {
				return
			}
		}
	}
}

// FirstLine returns the first of [DataLines], or "".
func FirstLine(text, marks string) string {
	for line := range DataLines(text, marks) {
		return line
	}
	return ""
}

func isData(line, marks string) bool { return line != "" && strings.IndexByte(marks, line[0]) < 0 }
