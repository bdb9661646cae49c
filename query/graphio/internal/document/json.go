package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// jsonStream steps through the outer lists and objects of a document, and decodes what they hold a value at a time.
type jsonStream struct {
	*json.Decoder
	text *text
}

func newJSONStream(t *text) jsonStream {
	decoder := json.NewDecoder(transform.NewReader(t, encoding.UTF8Validator))
	decoder.UseNumber()
	return jsonStream{decoder, t}
}

func (s jsonStream) token() (json.Token, error) {
	s.text.endToken()
	token, err := s.Token()
	return token, s.explain(err)
}

// raw returns the next value, without white space.
func (s jsonStream) raw() ([]byte, error) {
	s.text.endToken()
	var raw json.RawMessage
	if err := s.Decode(&raw); err != nil {
		return nil, s.explain(err)
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, raw)
	return compact.Bytes(), err
}

func (s jsonStream) value() (value any, err error) {
	s.text.endToken()
	err = s.Decode(&value)
	return value, s.explain(err)
}

// skip passes over the rest of a value that starts with this token, however long it is.
func (s jsonStream) skip(token json.Token) (err error) {
	for depth := 0; err == nil; token, err = s.token() {
		switch token {
		case json.Delim('['), json.Delim('{'):
			depth++
			if depth > maxDepth {
				return errTooDeep
			}
		case json.Delim(']'), json.Delim('}'):
			depth--
		}
		if depth == 0 {
			return nil
		}
	}
	return err
}

// rest calls next until the open list or object ends.
func (s jsonStream) rest(next func() error) error {
	for s.More() {
		if err := next(); err != nil {
			return err
		}
	}
	_, err := s.token()
	return err
}

func (s jsonStream) end() error {
	if _, err := s.Token(); !errors.Is(err, io.EOF) {
		if _, malformed := errors.AsType[*json.SyntaxError](err); err != nil && !malformed {
			return s.explain(err)
		}
		return errors.New("more follows the JSON document; save each in a file of its own")
	}
	return nil
}

func (s jsonStream) explain(err error) error {
	fault, malformed := errors.AsType[*json.SyntaxError](err)
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return fmt.Errorf("the text is %w", limits.ErrNotUTF8)
	case !malformed:
		return cutShort(err)
	case strings.Contains(fault.Error(), "max depth"):
		return errors.New("a value is nested deeper than the limit of 10000 levels")
	case strings.Contains(fault.Error(), "'N' looking for"), strings.Contains(fault.Error(), "'I' looking for"):
		return fmt.Errorf("not JSON after byte %d: JSON has no NaN, Infinity or None; write null", s.InputOffset())
	}
	return fmt.Errorf("not JSON after byte %d: %w", s.InputOffset(), err)
}

// ListAsLines turns a JSON list into JSON Lines, an item a line. An item such as networkx's
// ["a", "b", {"weight": 2}] becomes an object with a source and a target.
func ListAsLines(r io.Reader) io.Reader {
	s := newJSONStream(&text{source: r})
	var pending []byte
	_, err := s.token() // the bracket
	return readerFunc(func(p []byte) (int, error) {
		if len(pending) == 0 && err == nil {
			pending, err = s.nextLine()
		}
		if len(pending) == 0 {
			return 0, err
		}
		n := copy(p, pending)
		pending = pending[n:]
		return n, nil
	})
}

func (s jsonStream) nextLine() ([]byte, error) {
	if !s.More() {
		if _, err := s.token(); err != nil {
			return nil, err
		} else if err := s.end(); err != nil {
			return nil, err
		}
		return nil, io.EOF
	}
	item, err := s.raw()
	switch {
	case err != nil:
		return nil, err
	case item[0] != '[' && item[0] != '{':
		return nil, fmt.Errorf("the list holds %.40s, which is neither a record nor a pair", item)
	case item[0] == '[' && bytes.HasSuffix(item, []byte("}]")):
		var parts []json.RawMessage
		var record map[string]json.RawMessage
		if json.Unmarshal(item, &parts) == nil && len(parts) == 3 && json.Unmarshal(parts[2], &record) == nil {
			record["source"], record["target"] = parts[0], parts[1]
			item, err = json.Marshal(record)
		}
	}
	return append(item, '\n'), err
}
