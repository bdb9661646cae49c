package graphio

import (
	"bufio"
	"bytes"

	"github.com/gelsumm/gelsumm/query/graphio/internal/document"
	"github.com/gelsumm/gelsumm/query/graphio/internal/sniff"
)

// recognize settles the format of a file that describes a whole graph, and refuses by name those that
// are not read. It turns a JSON list into JSON Lines, to be read as any table is.
func (in *input) recognize() error {
	in.bytes = bufio.NewReaderSize(in.bytes, sniff.HeadSize)
	head, _ := in.bytes.Peek(sniff.HeadSize) // an error comes again on reading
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
	if in.Format == JSON && in.Skip == 0 && sniff.IsJSONList(sniff.Text(head)) {
		in.bytes, in.Format, in.listed = bufio.NewReader(document.ListAsLines(in.bytes)), JSONLines, true
		in.report.Format = JSON
	}
	return nil
}

func afterLines(head []byte, lines int) []byte {
	for ; lines > 0 && len(head) > 0; lines-- {
		_, head, _ = bytes.Cut(head, []byte("\n"))
	}
	return head
}
