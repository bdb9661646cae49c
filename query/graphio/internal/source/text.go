package source

import (
	"bufio"
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode turns UTF-8, or UTF-16 with a byte-order mark, into UTF-8 without the mark. All text that is read passes through it once.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Text is a file's bytes, decoded.
type Text struct {
	io.Reader
	Head    string // the start of what Reader will give
	Recoded bool   // decoding changed the bytes, so any encoding that the text declares no longer holds
}

// Text decodes the bytes, and looks ahead by headSize of them.
func (f *File) Text(headSize int) Text {
	first := bytes.Clone(f.Head(1))
	decoded := bufio.NewReaderSize(Decode(f.Bytes), headSize)
	head, _ := decoded.Peek(headSize) // an error comes again on reading
	return Text{Reader: decoded, Head: string(head), Recoded: !bytes.HasPrefix(head, first)}
}
