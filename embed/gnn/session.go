package gnn

import (
	"math/bits"
	"slices"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// A session computes expressions on an engine, and owns all that it puts in the engine's memory.
type session struct {
	tensor.Engine
	gorgonia bool

	tables    map[*table]tensor.Dense
	operators map[form]*heldOperator
	buffers   []*buffer

	// firstGrad is the gradient by an operation's first input while that by its second is computed, if known.
	firstGrad tensor.Dense
}

type form struct {
	*operator
	transposed bool
}

type heldOperator struct {
	undropped, dropped tensor.Sparse
	drop               tensor.Dropout // what dropped is under
}

// A buffer is scratch memory that passes reuse.
type buffer struct {
	tensor.Dense
	taken bool
}

func newSession(engine tensor.Engine, autodiff string) *session {
	return &session{
		Engine: engine, gorgonia: autodiff == "gorgonia",
		tables: map[*table]tensor.Dense{}, operators: map[form]*heldOperator{},
	}
}

// take returns scratch memory of unknown content, until give or the end of the pass.
func (s *session) take(rows, cols int) tensor.Dense {
	need := rows * cols
	var best *buffer
	for _, b := range s.buffers {
		if fits := !b.taken && need <= b.Cols && b.Cols <= 2*need+64; fits && (best == nil || b.Cols < best.Cols) {
			best = b
		}
	}
	if best == nil {
		slack := 1 << max(bits.Len(uint(need))-4, 0) // lets the next mini-batch be a little larger
		best = &buffer{Dense: s.New(1, (need/slack+1)*slack)}
		s.buffers = append(s.buffers, best)
	}
	best.taken = true
	return tensor.Dense{Rows: rows, Cols: cols, Memory: best.Memory}
}

func (s *session) give(m tensor.Dense) {
	if at := slices.IndexFunc(s.buffers, func(b *buffer) bool { return b.Memory == m.Memory }); at >= 0 {
		s.buffers[at].taken = false
	}
}

func (s *session) table(t *table) tensor.Dense {
	held, found := s.tables[t]
	if !found {
		if t.lasting {
			held = s.New(t.Rows, t.Cols)
		} else {
			held = s.take(t.Rows, t.Cols)
		}
		s.Upload(held, t.Data)
		s.tables[t] = held
	}
	return held
}

func (s *session) sparse(op *operator, transposed bool, drop tensor.Dropout) tensor.Sparse {
	key := form{op, transposed && !op.symmetric}
	held := s.operators[key]
	if held == nil {
		held = &heldOperator{}
		s.operators[key] = held
	}
	if held.undropped.Memory == nil || drop.Rate > 0 && held.dropped.Memory == nil {
		host := op.Sparse
		if key.transposed {
			host = host.Transpose()
		}
		if held.undropped.Memory == nil {
			held.undropped = s.NewSparse(host)
		}
		if drop.Rate > 0 {
			held.dropped = s.NewSparse(host)
		}
	}
	if drop.Rate == 0 {
		return held.undropped
	}
	if held.drop != drop {
		held.drop = drop
		s.DropEntries(held.dropped, held.undropped, drop, transposed)
	}
	return held.dropped
}

func (s *session) download(m tensor.Dense) dense.Matrix {
	host := dense.New(m.Rows, m.Cols)
	s.Download(host.Data, m)
	return host
}

// release frees what the last pass uploaded for itself or, with all, everything uploaded.
func (s *session) release(all bool) {
	for t, held := range s.tables {
		if t.lasting && all {
			s.Free(held.Memory)
		}
		if !t.lasting || all {
			delete(s.tables, t)
		}
	}
	for key, held := range s.operators {
		if !key.lasting || all {
			s.Free(held.undropped.Memory)
			if held.dropped.Memory != nil {
				s.Free(held.dropped.Memory)
			}
			delete(s.operators, key)
		}
	}
	for _, b := range s.buffers {
		b.taken = false
	}
}

func (s *session) close() {
	s.release(true)
	for _, b := range s.buffers {
		s.Free(b.Memory)
	}
}
