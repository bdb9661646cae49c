package store

import "github.com/gelsumm/gelsumm/store/internal/codec"

// A slab hands out slices from few allocations, and can use them all again. The zero value is ready to use.
type slab[T any] struct {
	blocks [][]T
	used   int // blocks
	free   []T // the rest of the last of those
}

// take returns n elements, which hold anything.
func (s *slab[T]) take(n int) []T {
	const minBlock, maxBlock = 8, 8 << 10
	for len(s.free) < n {
		if s.used == len(s.blocks) {
			s.blocks = append(s.blocks, make([]T, max(n, min(minBlock<<min(s.used, 16), maxBlock))))
		}
		s.free, s.used = s.blocks[s.used], s.used+1
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

// reuse makes all that was taken invalid.
func (s *slab[T]) reuse() { s.used, s.free = 0, nil }

// listMemory holds a writer's decoded lists. They are many and end together, so the garbage collector would only be in the way.
type listMemory struct {
	lists   slab[OpenList]
	chunks  slab[chunk]
	numbers slab[uint32]
	weights slab[float64]
}

// decode returns a chunk, with a little room to grow.
func (m *listMemory) decode(value []byte) (l List, err error) {
	entries, weighed, counted := codec.ChunkShape(value)
	room := entries + entries/16 + 2
	l.IDs = m.numbers.take(room)[:0]
	if weighed {
		l.Weights = m.weights.take(room)[:0]
	}
	if counted {
		l.Counts = m.numbers.take(room)[:0]
	}
	err = l.Decode(value)
	return l, err
}

func (m *listMemory) reuse() {
	m.lists.reuse()
	m.chunks.reuse()
	m.numbers.reuse()
	m.weights.reuse()
}
