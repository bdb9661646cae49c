package graphio

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/gelsumm/gelsumm/internal/unpack"
	"github.com/gelsumm/gelsumm/query/graphio/internal/document"
	"github.com/gelsumm/gelsumm/query/graphio/internal/sniff"
)

// freeDocumentBytes is how far a compressed document may expand at any ratio. A byte of one costs
// ten times the time and memory of a byte of an edge list.
const freeDocumentBytes = 4 << 20

// recognize settles the format of a file that describes a whole graph, and refuses by name those that
// are not read. It turns a JSON list into JSON Lines, to be read as any table is.
func (in *input) recognize() error {
	in.bytes = bufio.NewReaderSize(in.bytes, sniff.HeadSize)
	head, err := in.bytes.Peek(sniff.HeadSize)
	if err != nil && !errors.Is(err, io.EOF) { // the reader is to meet it where it arose
		in.bytes = bufio.NewReader(io.MultiReader(bytes.NewReader(head), failedReader{err}))
	}
	ext := extension(in.Name)
	if err := sniff.Binary(head, ext); err != nil {
		return err
	}
	if in.Format == "" {
		columns := in.Source != "" || in.Target != "" || in.Delimiter != ""
		format, err := sniff.Format(afterLines(head, in.Skip), ext, columns)
		if in.Format = Format(format); err != nil {
			return err
		}
		if format == "" && byExtension(in.Name) != AdjacencyList {
			in.lookalike = sniff.Lookalike(head, ext)
		}
	}
	if parsers[in.Format] != nil {
		expansion := &unpack.Expansion{Ratio: unpack.MaxRatio, Packed: in.packed, Free: freeDocumentBytes}
		in.bytes = bufio.NewReaderSize(expansion.Reader(in.bytes), bufferSize)
	}
	if in.Format == JSON && in.Skip == 0 && sniff.IsJSONList(sniff.Text(head)) {
		in.bytes, in.Format, in.listed = bufio.NewReader(document.ListAsLines(in.bytes)), JSONLines, true
		in.report.Format = JSON
		if in.Source == "" && in.Target == "" {
			in.lookalike = sniff.Grid(head)
		}
	}
	return nil
}

func afterLines(head []byte, lines int) []byte {
	for ; lines > 0 && len(head) > 0; lines-- {
		_, head, _ = bytes.Cut(head, []byte("\n"))
	}
	return head
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }
