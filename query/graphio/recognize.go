package graphio

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/document"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/source"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// freeDocumentBytes is how far a compressed document may expand at any ratio. A byte of one costs
// ten times the time and memory of a byte of an edge list.
const freeDocumentBytes = 4 << 20

// recognize settles the file's format, or refuses by name one that is not read. Format stays empty for delimited text.
func (in *input) recognize() error {
	f := in.file
	switch {
	case f.Folder != nil:
		in.Format = Parquet
		return nil
	case f.Arrays != nil:
		in.Format = NPZ
		return nil
	case f.Part != "":
		return fmt.Errorf("there is no file, sheet or array named %.60q in it", f.Part)
	case f.IsSheet:
		in.describe("sheet %.40q", f.Sheet)
		in.report.Format, in.Delimiter = XLSX, ","
		if in.Format != AdjacencyList && in.Format != Matrix {
			in.Format = CSV
		}
	case in.Format != "":
	case f.StartsWith("PAR1\x15"), f.StartsWith("PAR1") && byExtension(f.Name) == Parquet:
		in.Format = Parquet
	case f.StartsWith("\x93NUMPY"):
		in.Format = NPY
	}
	if err := infer.RefuseBinary(f.Head(infer.BinaryHeadSize), source.Extension(f.Name)); err != nil {
		return err
	}
	switch in.Format {
	case NPZ, XLSX:
		return fmt.Errorf("not an %s file, which is a kind of zip archive", in.Format)
	case Parquet, NPY:
		return nil
	}
	if err := in.recognizeDocument(); err != nil || parsers[in.Format] != nil {
		return err
	}
	return in.openLines()
}

// recognizeDocument decodes the text, and settles the format if it describes a whole graph. It turns
// a JSON list into JSON Lines, to be read as any table is.
func (in *input) recognizeDocument() error {
	in.text = in.file.Text(infer.HeadSize)
	head, extension := in.text.Head, source.Extension(in.file.Name)
	if in.Format == "" {
		columns := in.Source != "" || in.Target != "" || in.Delimiter != ""
		format, err := infer.DocumentFormat(afterLines(head, in.Skip), extension, columns)
		if err != nil {
			return err
		}
		in.Format = Format(format)
		if format == "" && byExtension(in.file.Name) != AdjacencyList {
			in.lookalike = infer.RefuseLookalike(head, extension)
		}
	}
	if parsers[in.Format] != nil {
		in.text.Reader = in.file.LimitExpansion(in.text.Reader, freeDocumentBytes)
	}
	if in.Format == JSON && in.Skip == 0 && infer.IsJSONList(head) {
		in.text.Reader, in.Format, in.listed = document.ListAsLines(in.text.Reader), JSONLines, true
		in.report.Format = JSON
		if in.Source == "" && in.Target == "" {
			in.lookalike = infer.RefuseGrid(head)
		}
	}
	return nil
}

func afterLines(head string, lines int) string {
	for ; lines > 0 && head != ""; lines-- {
		_, head, _ = strings.Cut(head, "\n")
	}
	return head
}

func (in *input) openLines() error {
	in.lines = table.NewLines(in.text.Reader)
	for range in.Skip {
		if _, err := in.lines.Next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	hinted := byExtension(in.file.Name)
	if in.Format != "" || hinted != AdjacencyList && in.isExportedEdgeList() {
		return nil
	}
	format, err := infer.LineFormat(in.lines.Ahead())
	in.Format = Format(format)
	if format == "" && slices.Contains([]Format{AdjacencyList, MatrixMarket, JSONLines, SVM}, hinted) {
		in.Format = hinted
	}
	return err
}
