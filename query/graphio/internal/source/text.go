package source

import (
	"bufio"
	"bytes"
	"cmp"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode turns UTF-8, or UTF-16 with a byte-order mark, into UTF-8 without the mark.
func Decode(r io.Reader) io.Reader { return decode(r, encoding.Nop) }

func decode(r io.Reader, from encoding.Encoding) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(from.NewDecoder()))
}

// Text is a file's bytes, decoded.
type Text struct {
	io.Reader
	Head    string // the start of what Reader will give
	Recoded bool   // decoding changed the bytes, so any encoding that the text declares no longer holds
}

// Encoding returns the encoding that has a name, which is UTF-8 if that is empty.
func Encoding(name string) (encoding.Encoding, error) {
	chosen, err := htmlindex.Get(cmp.Or(name, "utf-8"))
	if chosen == unicode.UTF8 { // whose decoder would hide bad bytes
		chosen = encoding.Nop
	}
	return chosen, err
}

// Text decodes the bytes, unless a byte-order mark names another encoding, and looks ahead by headSize of them.
func (f *File) Text(from encoding.Encoding, headSize int) Text {
	first := bytes.Clone(f.Head(1))
	decoded := bufio.NewReaderSize(decode(f.Bytes, from), headSize)
	head, _ := decoded.Peek(headSize) // an error comes again on reading
	return Text{Reader: decoded, Head: string(head), Recoded: from != encoding.Nop || !bytes.HasPrefix(head, first)}
}
