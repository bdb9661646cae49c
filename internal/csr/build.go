package csr

import (
	"slices"

	"github.com/gelsumm/gelsumm/internal/spill"
)

// Edges is a list of undirected edges, in any order and possibly repeated.
type Edges struct {
	Threads int         // that Graph may use; 0 is every core
	Area    *spill.Area // for the list and its Graph; nil is the heap

	blocks   []edgeBlock // so that growing never copies more than one
	spilled  *spill.Area // holds the first blocks,
	moved    int         // this many
	count    int
	weighted bool
	err      error
}

const blockEdges = 1 << 16

type edgeBlock struct {
	ends    [][2]uint32
	weights []float64 // nil while every weight is 1
}

// Add appends an edge between two different nodes.
func (e *Edges) Add(u, v uint32, weight float64) {
	if e.count%blockEdges == 0 {
		if e.MoveTo(e.Area) != nil {
			return
		}
		e.blocks = append(e.blocks, edgeBlock{ends: make([][2]uint32, 0, min(e.count, blockEdges))})
	}
	b := &e.blocks[len(e.blocks)-1]
	if weight != 1 && b.weights == nil {
		b.weights, e.weighted = append(make([]float64, 0, cap(b.ends)), slices.Repeat([]float64{1}, len(b.ends))...), true
	}
	b.ends = append(b.ends, [2]uint32{u, v})
	if b.weights != nil {
		b.weights = append(b.weights, weight)
	}
	e.count++
}

// MoveTo moves the blocks that are full to an area, if it is started. It returns Err.
func (e *Edges) MoveTo(area *spill.Area) error {
	for ; e.err == nil && area.Started() && e.moved < e.count/blockEdges; e.moved++ {
		if e.spilled == nil {
			e.spilled = area.Part()
		}
		b := &e.blocks[e.moved]
		b.ends, e.err = spill.Clone(e.spilled, b.ends)
		if e.err == nil {
			b.weights, e.err = spill.Clone(e.spilled, b.weights)
		}
	}
	return e.err
}

// Err returns the first failure to spill, after which the list stops growing. It is always nil without an Area.
func (e *Edges) Err() error { return e.err }

// Discard empties the list, and frees its files.
func (e *Edges) Discard() {
	e.spilled.Close()
	*e = Edges{}
}

// Len returns the number of edges added.
func (e *Edges) Len() int { return e.count }

// MarkEnds sets the mark of every node that has an edge.
func (e *Edges) MarkEnds(marks []bool) {
	for _, b := range e.blocks {
		for _, ends := range b.ends {
			marks[ends[0]], marks[ends[1]] = true, true
		}
	}
}

// Weighted reports whether any weight differs from 1.
func (e *Edges) Weighted() bool { return e.weighted }
