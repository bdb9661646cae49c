// Package formats names the file formats, and holds what the writers and the readers must agree on for an
// export to read back.
package formats

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/source"
)

// Format names a file format.
type Format string

// The formats, as package graphio describes them.
const (
	EdgeList       Format = "edgelist"
	TSV            Format = "tsv"
	CSV            Format = "csv"
	AdjacencyList  Format = "adjlist"
	MatrixMarket   Format = "mtx"
	JSONLines      Format = "jsonl"
	Parquet        Format = "parquet"
	SVM            Format = "svm"
	NPY            Format = "npy"
	NPZ            Format = "npz"
	Word2Vec       Format = "word2vec"
	Word2VecBinary Format = "word2vec-binary"
	Matrix         Format = "matrix"
	XLSX           Format = "xlsx"

	GraphML  Format = "graphml"
	GEXF     Format = "gexf"
	GML      Format = "gml"
	Pajek    Format = "pajek"
	DOT      Format = "dot"
	SIF      Format = "sif"
	NTriples Format = "ntriples"
	NQuads   Format = "nquads"
	JSON     Format = "json"
)

// The formats that can hold each sort of data.
var (
	Edges     = []Format{EdgeList, TSV, CSV, JSONLines, Parquet}
	Nodes     = []Format{TSV, CSV, JSONLines, Parquet}
	Vectors   = []Format{Word2Vec, Word2VecBinary, TSV, CSV, JSONLines, Parquet, NPZ}
	Documents = []Format{GraphML, GEXF, GML, Pajek, DOT, SIF, NTriples, NQuads, JSON} // a whole graph
	Inputs    = slices.Concat(Edges, Documents, []Format{AdjacencyList, Matrix, MatrixMarket, SVM, NPY, NPZ, XLSX})
)

// ForOutput returns format, or if that is empty the one that the name implies. A .txt file or one with no extension is plain.
func ForOutput(what, name string, format, plain Format, formats []Format) (Format, error) {
	if format != "" {
		return format, Check(what, format, formats)
	}
	format = ByExtension(name)
	if source.Extension(name) == "txt" || source.Extension(name) == "" {
		format = plain
	}
	if !slices.Contains(formats, format) {
		return "", fmt.Errorf("the extension of %s names no format for %s; use --format with one of %s", name, what, join(formats))
	}
	return format, nil
}

// Check returns an error, which names what is to be held, unless format is one of formats.
func Check(what string, format Format, formats []Format) error {
	if !slices.Contains(formats, format) {
		return fmt.Errorf("%q is no format for %s; choose from %s", format, what, join(formats))
	}
	return nil
}

// ByExtension returns the format that a file's name hints at, which may be none that is known.
func ByExtension(name string) Format {
	switch ext := source.Extension(name); ext {
	case "edges", "edg", "el":
		return EdgeList
	case "adj":
		return AdjacencyList
	case "ndjson":
		return JSONLines
	case "pq":
		return Parquet
	case "emb", "vec", "w2v":
		return Word2Vec
	case "bin":
		return Word2VecBinary
	default:
		return Format(ext)
	}
}

func join(formats []Format) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(formats), "[]"), " ", ", ")
}
