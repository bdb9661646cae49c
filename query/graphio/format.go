package graphio

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/source"
)

// Format names a file format.
type Format string

// The formats. Each function says which of them it takes.
const (
	EdgeList       Format = "edgelist" // read with any delimiter; written with spaces
	TSV            Format = "tsv"
	CSV            Format = "csv"
	AdjacencyList  Format = "adjlist" // a node, then its neighbours
	MatrixMarket   Format = "mtx"
	JSONLines      Format = "jsonl"
	Parquet        Format = "parquet"
	SVM            Format = "svm" // a node, then index:value pairs
	NPY            Format = "npy"
	NPZ            Format = "npz" // the arrays IDs and data
	Word2Vec       Format = "word2vec"
	Word2VecBinary Format = "word2vec-binary"
	Matrix         Format = "matrix" // delimited text with a weight in each cell, for the edge from its row to its column
	XLSX           Format = "xlsx"   // an Excel workbook, which is only read

	GraphML  Format = "graphml"
	GEXF     Format = "gexf"
	GML      Format = "gml"
	Pajek    Format = "pajek"
	DOT      Format = "dot"
	SIF      Format = "sif"
	NTriples Format = "ntriples"
	NQuads   Format = "nquads"
	JSON     Format = "json" // one document: an object with nodes and edges, or a list of records or pairs
)

var (
	edgeFormats     = []Format{EdgeList, TSV, CSV, JSONLines, Parquet}
	documentFormats = []Format{GraphML, GEXF, GML, Pajek, DOT, SIF, NTriples, NQuads, JSON}
	vectorFormats   = []Format{Word2Vec, Word2VecBinary, TSV, CSV, JSONLines, Parquet, NPZ}
)

// VectorFormat returns the format in which to write vectors to the named file: chosen, or if that
// is empty the one that the extension implies. A last extension .gz is ignored.
func VectorFormat(name string, chosen Format) (Format, error) {
	return outputFormat("vectors", name, chosen, Word2Vec, vectorFormats)
}

// EdgeFormat is as [VectorFormat], for edges.
func EdgeFormat(name string, chosen Format) (Format, error) {
	return outputFormat("edges", name, chosen, EdgeList, edgeFormats)
}

func outputFormat(what, name string, format, plain Format, formats []Format) (Format, error) {
	if format != "" {
		return format, checkFormat(what, format, formats)
	}
	format = byExtension(name)
	if source.Extension(name) == "txt" || source.Extension(name) == "" {
		format = plain
	}
	if !slices.Contains(formats, format) {
		return "", fmt.Errorf("the extension of %s names no format for %s; use --format with one of %s", name, what, join(formats))
	}
	return format, nil
}

func checkFormat(what string, format Format, formats []Format) error {
	if !slices.Contains(formats, format) {
		return fmt.Errorf("%q is no format for %s; choose from %s", format, what, join(formats))
	}
	return nil
}

func byExtension(name string) Format {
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
