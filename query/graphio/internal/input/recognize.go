package input

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/document"
	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/source"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// freeDocumentBytes is how far a compressed document may expand at any ratio. A byte of one costs
// ten times the time and memory of a byte of an edge list.
const freeDocumentBytes = 4 << 20

// recognize settles the file's format, or refuses by name one that is not read. Format stays empty for delimited text.
func (in *Input) recognize() error {
	f := in.File
	switch {
	case f.Folder != nil:
		in.Format = formats.Parquet
		return nil
	case f.Arrays != nil:
		in.Format = formats.NPZ
		return nil
	case f.Part != "":
		return fmt.Errorf("there is no file, sheet or array named %.60q in it", f.Part)
	case f.IsSheet:
		in.Describe("sheet %.40q", f.Sheet)
		in.Report.Format, in.Delimiter, in.Encoding = formats.XLSX, ",", ""
		if in.Format != formats.AdjacencyList && in.Format != formats.Matrix {
			in.Format = formats.CSV
		}
	case in.Format != "":
	case f.StartsWith("PAR1\x15"), f.StartsWith("PAR1") && formats.ByExtension(f.Name) == formats.Parquet:
		in.Format = formats.Parquet
	case f.StartsWith("\x93NUMPY"):
		in.Format = formats.NPY
	}
	if err := infer.RefuseBinary(f.Head(infer.BinaryHeadSize), source.Extension(f.Name)); err != nil {
		return err
	}
	switch in.Format {
	case formats.NPZ, formats.XLSX:
		return fmt.Errorf("not an %s file, which is a kind of zip archive", in.Format)
	case formats.Parquet, formats.NPY:
		return nil
	}
	if err := in.recognizeDocument(); err != nil || slices.Contains(formats.Documents, in.Format) {
		return err
	}
	return in.openLines()
}

// recognizeDocument decodes the text, and settles the format if it describes a whole graph. It turns
// a JSON list into JSON Lines, to be read as any table is.
func (in *Input) recognizeDocument() error {
	encoding, _ := source.Encoding(in.Encoding) // it is validated
	in.Text = in.File.Text(encoding, infer.HeadSize)
	head, extension := in.Text.Head, source.Extension(in.File.Name)
	if in.Format == "" {
		columns := in.Source != "" || in.Target != "" || in.Delimiter != ""
		format, err := infer.DocumentFormat(afterLines(head, in.Skip), extension, columns)
		if err != nil {
			return err
		}
		in.Format = formats.Format(format)
		if format == "" && formats.ByExtension(in.File.Name) != formats.AdjacencyList {
			in.Lookalike = infer.RefuseLookalike(head, extension)
		}
	}
	if slices.Contains(formats.Documents, in.Format) {
		in.Text.Reader = in.File.LimitExpansion(in.Text.Reader, freeDocumentBytes)
	}
	if in.Format == formats.JSON && in.Skip == 0 && infer.IsJSONList(head) {
		in.Text.Reader, in.Format, in.listed = document.ListAsLines(in.Text.Reader), formats.JSONLines, true
		in.Report.Format = formats.JSON
		if in.Source == "" && in.Target == "" {
			in.Lookalike = infer.RefuseGrid(head)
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

func (in *Input) openLines() error {
	in.Lines = table.NewLines(in.Text.Reader)
	for range in.Skip {
		if _, err := in.Lines.Next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	hinted := formats.ByExtension(in.File.Name)
	if in.Format != "" || hinted != formats.AdjacencyList && in.isExportedEdgeList() {
		return nil
	}
	format, err := infer.LineFormat(in.Lines.Ahead())
	in.Format = formats.Format(format)
	if format == "" && slices.Contains([]formats.Format{formats.AdjacencyList, formats.MatrixMarket, formats.JSONLines, formats.SVM}, hinted) {
		in.Format = hinted
	}
	return err
}
