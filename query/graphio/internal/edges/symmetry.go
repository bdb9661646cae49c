package edges

import (
	"errors"

	"github.com/gelsumm/gelsumm/query/graphio/internal/arrays"
	"github.com/gelsumm/gelsumm/query/graphio/internal/mapping"
	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
)

// A square matrix that is not symmetric is a directed graph. Only its last entry can show that, so a file is
// read twice, and a pipe is refused.

func (in *reader) directionIsOpen() bool {
	return len(in.Kinds) == 0 && !in.Directed && !in.Undirected && !in.sink.Directed(in.Type)
}

// directIfAsymmetric comes before a matrix's first entry.
func (in *reader) directIfAsymmetric() {
	if in.probing || !in.directionIsOpen() {
		return
	}
	file := in.Again()
	if file == nil {
		return
	}
	defer file.File.Close()
	sink := mapping.Discard{Sink: in.sink}
	probe := &reader{Input: file, graph: mapping.New(file, &sink), sink: &sink, probing: true}
	_ = probe.readEdgeFormat() // a fault comes again in its turn
	if probe.asymmetric {
		in.Directed = true
		in.graph.Refresh()
		in.Describe("directed, since it is not symmetric")
	}
}

// checkSymmetry comes after a square matrix's last entry.
func (in *reader) checkSymmetry(a arrays.Asymmetry) error {
	in.asymmetric = a != 0
	if !in.asymmetric || !in.directionIsOpen() {
		return nil
	}
	return question.New(errors.New("the matrix is not symmetric"),
		question.If("edges point from row to column", "--directed"), question.If("direction does not matter", "--undirected"))
}
