// Package change parses the lines of a change stream into steps of a transaction.
package change

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/input"
	"github.com/gelsumm/gelsumm/query/graphio/internal/source"
)

// A Change is one line of a change stream, which is stored whole or not at all.
type Change struct {
	Line      int
	SelfLoops int
	// Accumulates means that applying the change twice differs from applying it once, so it is
	// never sent again when in doubt. Setting and removing do not accumulate.
	Accumulates bool

	steps []func(*query.Tx) error
}

// Apply makes the change.
func (c *Change) Apply(tx *query.Tx) error {
	for _, step := range c.steps {
		if err := step(tx); err != nil {
			return err
		}
	}
	return nil
}

func (c *Change) then(step func(*query.Tx) error) { c.steps = append(c.steps, step) }

// parse reads a line that is not blank, and has no space at either end.
func (p *parser) parse(line string) (Change, error) {
	switch {
	case strings.Contains(line, "\x00"):
		return Change{}, errors.New("a zero byte: this is not UTF-8 text; save it as UTF-8")
	case line[0] == '{', line[0] == '[':
		return p.parseJSON(line)
	}
	signed, err := parseSignedLine(line)
	c := Change{steps: []func(*query.Tx) error{signed.apply}}
	if !signed.remove && signed.a == signed.b {
		c.SelfLoops = 1
	}
	return c, err
}

// signedLine is + a b [w], - a b, + a, or - a.
type signedLine struct {
	remove bool
	a, b   string // b is empty for a node
	weight float64
}

func parseSignedLine(line string) (signedLine, error) {
	fields := strings.Fields(line)
	line = strings.TrimSpace(line)
	if strings.Contains(line, "\t") {
		fields = strings.Split(line, "\t")
		if sign, first, spaced := strings.Cut(fields[0], " "); spaced && first != "" {
			fields = append([]string{sign, first}, fields[1:]...)
		}
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
	}
	var cells [3]string
	copy(cells[:], fields)
	c := signedLine{remove: cells[0] == "-", a: cells[1], b: cells[2], weight: 1}
	if len(fields) < 2 || len(fields) > 4 || c.remove && len(fields) == 4 || !c.remove && fields[0] != "+" {
		return c, fmt.Errorf(`%.60q is not "+ a b [weight]", "- a b", "+ a", "- a" or a JSON object; separate ids that hold spaces with tabs`, line)
	}
	for _, id := range fields[1:min(len(fields), 3)] {
		if err := limits.Text("node id", id); err != nil {
			return c, err
		}
	}
	if len(fields) == 4 {
		var err error
		c.weight, err = strconv.ParseFloat(fields[3], 64)
		if err != nil {
			return c, fmt.Errorf("weight %.40q is not a number such as 2.5", fields[3])
		}
	}
	return c, limits.Weight(c.weight)
}

func (c signedLine) apply(tx *query.Tx) error {
	switch {
	case c.remove && c.b == "":
		return tx.RemoveNode(c.a)
	case c.remove && c.a == c.b:
		return nil
	case c.remove:
		return tx.RemoveEdge(c.a, c.b)
	case c.b == "" || c.a == c.b:
		return tx.AddNode(c.a)
	}
	return tx.SetEdge(c.a, c.b, c.weight)
}

// Scan sends each change as soon as its line arrives, and stops at the first bad one.
func Scan(ctx context.Context, r io.Reader, name string, changes chan<- Change) error {
	lines := bufio.NewScanner(source.Decode(r))
	lines.Buffer(make([]byte, 64<<10), limits.MaxLine)
	lines.Split(anyLineEnding())
	number, p := 1, parser{}
	for ; lines.Scan() && lines.Err() == nil; number++ { // after a failed read the last line is partial
		line := strings.TrimSpace(lines.Text())
		if line == "" || line[0] == '#' {
			continue
		}
		c, err := p.parse(line)
		if err != nil {
			return &input.Error{Name: name, Line: number, Err: err}
		}
		c.Line = number
		select {
		case changes <- c:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return &input.Error{Name: name, Line: number, Err: fmt.Errorf("the line is longer than the limit of %d bytes", limits.MaxLine)}
	} else if err != nil {
		return &input.Error{Name: name, Err: err}
	}
	return nil
}

// anyLineEnding ends a line at LF, CRLF or CR, without waiting to see what follows a CR.
func anyLineEnding() bufio.SplitFunc {
	afterCR, searched := false, 0 // a long line arrives in many reads, and each byte is searched once
	return func(data []byte, atEOF bool) (int, []byte, error) {
		start := 0
		if afterCR && bytes.HasPrefix(data, []byte("\n")) {
			start = 1
		}
		from := max(start, searched)
		if length := bytes.IndexAny(data[from:], "\r\n"); length >= 0 {
			end := from + length
			afterCR, searched = data[end] == '\r', 0
			return end + 1, data[start:end], nil
		}
		if atEOF && len(data) > start {
			afterCR, searched = false, 0
			return len(data), data[start:], nil
		}
		searched = len(data)
		return 0, nil, nil
	}
}
