package store

// byRef maps numbered values to pointers, nearly as quickly as an array. The zero value is empty.
type byRef[T any] struct {
	tables []refTable[T] // a graph has few
	far    map[ref]*T    // those numbered from nearRefs on
}

type refTable[T any] struct {
	table  Table
	blocks []*[refBlock]*T
}

const (
	refBlock = 32
	// nearRefs bounds a table's array of blocks to 4 MiB, whatever number damage may ask for.
	nearRefs = 1 << 24
)

func (m *byRef[T]) get(at ref) *T {
	for i := range m.tables {
		if t := &m.tables[i]; t.table == at.table && int(at.id/refBlock) < len(t.blocks) {
			if block := t.blocks[at.id/refBlock]; block != nil {
				return block[at.id%refBlock]
			}
			return nil
		}
	}
	if at.id >= nearRefs {
		return m.far[at]
	}
	return nil
}

// set returns how many bytes the map has grown by.
func (m *byRef[T]) set(at ref, value *T) (bytes int) {
	const pointerBytes = 8
	if at.id >= nearRefs {
		if m.far == nil {
			m.far = map[ref]*T{}
		}
		m.far[at] = value
		return 4 * pointerBytes
	}
	i := 0
	for i < len(m.tables) && m.tables[i].table != at.table {
		i++
	}
	if i == len(m.tables) {
		m.tables = append(m.tables, refTable[T]{table: at.table})
	}
	t, place := &m.tables[i], int(at.id/refBlock)
	if more := place + 1 - len(t.blocks); more > 0 {
		t.blocks, bytes = append(t.blocks, make([]*[refBlock]*T, more)...), more*pointerBytes
	}
	if t.blocks[place] == nil {
		t.blocks[place], bytes = new([refBlock]*T), bytes+refBlock*pointerBytes
	}
	t.blocks[place][at.id%refBlock] = value
	return bytes
}
