package store

import "github.com/gelsumm/gelsumm/store/internal/codec"

// refMap maps numbered values to pointers, nearly as fast as an array. The zero value is empty.
type refMap[T any] struct {
	tables []refTable[T]    // a graph has few
	far    map[codec.Ref]*T // those numbered from nearRefs on
}

type refTable[T any] struct {
	table  Table
	blocks []*[refBlock]*T
}

const (
	refBlock = 32
	// nearRefs bounds a table's array of blocks to 4 MiB, even if damaged data has a huge number.
	nearRefs = 1 << 24
)

func (m *refMap[T]) get(at codec.Ref) *T {
	for i := range m.tables {
		if t := &m.tables[i]; t.table == at.Table && int(at.ID/refBlock) < len(t.blocks) {
			if block := t.blocks[at.ID/refBlock]; block != nil {
				return block[at.ID%refBlock]
			}
			return nil
		}
	}
	if at.ID >= nearRefs {
		return m.far[at]
	}
	return nil
}

// set returns how many bytes the map has grown by.
func (m *refMap[T]) set(at codec.Ref, value *T) (bytes int) {
	const pointerBytes = 8
	if at.ID >= nearRefs {
		if m.far == nil {
			m.far = map[codec.Ref]*T{}
		}
		m.far[at] = value
		return 4 * pointerBytes
	}
	i := 0
	for i < len(m.tables) && m.tables[i].table != at.Table {
		i++
	}
	if i == len(m.tables) {
		m.tables = append(m.tables, refTable[T]{table: at.Table})
	}
	t, place := &m.tables[i], int(at.ID/refBlock)
	if more := place + 1 - len(t.blocks); more > 0 {
		t.blocks, bytes = append(t.blocks, make([]*[refBlock]*T, more)...), more*pointerBytes
	}
	if t.blocks[place] == nil {
		t.blocks[place], bytes = new([refBlock]*T), bytes+refBlock*pointerBytes
	}
	t.blocks[place][at.ID%refBlock] = value
	return bytes
}

// clear empties the map, and keeps its memory.
func (m *refMap[T]) clear() {
	clear(m.far)
	for _, t := range m.tables {
		for _, block := range t.blocks {
			if block != nil {
				clear(block[:])
			}
		}
	}
}
