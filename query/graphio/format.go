package graphio

import (
	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
)

// Format names a file format. It is a string.
type Format = formats.Format

// The formats. Each function says which of them it takes.
const (
	EdgeList       = formats.EdgeList // read with any delimiter; written with spaces
	TSV            = formats.TSV
	CSV            = formats.CSV
	AdjacencyList  = formats.AdjacencyList // a node, then its neighbours
	MatrixMarket   = formats.MatrixMarket
	JSONLines      = formats.JSONLines
	Parquet        = formats.Parquet
	SVM            = formats.SVM // a node, then index:value pairs
	NPY            = formats.NPY
	NPZ            = formats.NPZ // the arrays IDs and data
	Word2Vec       = formats.Word2Vec
	Word2VecBinary = formats.Word2VecBinary
	Matrix         = formats.Matrix // delimited text with a weight in each cell, for the edge from its row to its column
	XLSX           = formats.XLSX   // an Excel workbook, which is only read

	GraphML  = formats.GraphML
	GEXF     = formats.GEXF
	GML      = formats.GML
	Pajek    = formats.Pajek
	DOT      = formats.DOT
	SIF      = formats.SIF
	NTriples = formats.NTriples
	NQuads   = formats.NQuads
	JSON     = formats.JSON // one document: an object with nodes and edges, or a list of records or pairs
)

// VectorFormat returns the format in which to write vectors to the named file: chosen, or if that
// is empty the one that the extension implies. A last extension .gz is ignored.
func VectorFormat(name string, chosen Format) (Format, error) {
	return formats.ForOutput("vectors", name, chosen, Word2Vec, formats.Vectors)
}

// EdgeFormat is as [VectorFormat], for edges.
func EdgeFormat(name string, chosen Format) (Format, error) {
	return formats.ForOutput("edges", name, chosen, EdgeList, formats.Edges)
}

// NodeFormat is as [VectorFormat], for nodes.
func NodeFormat(name string, chosen Format) (Format, error) {
	return formats.ForOutput("nodes", name, chosen, TSV, formats.Nodes)
}
