package recommend

import (
	"encoding/binary"
	"hash/crc32"
	"math"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store"
)

// The tables of the model's table group. Their letters are part of the disk format, and no other group uses them.
const (
	headerTable = 'R' // cells: a header
	modelTable  = 'M' // a blob: the bytes of a ranker.Model
)

// version changes whenever the meaning of a stored model does. A model of another version counts as absent.
const version = 5

// A header identifies a model, and describes the graph that it was trained on. Its layout is part of the disk format.
type header struct {
	Version     uint32
	Checksum    uint32 // of the model's bytes
	Factors     uint32 // a checksum of the first Types types' factors and meanings
	Types       uint32
	Edges       uint64
	TypeChanges uint64
	EdgeChanges float64
	Removals    uint32 // the graph's count of removed nodes
	Described   uint32 // how many nodes had features
	NodeChanges uint64
}

const headerCells = 14

func headerOf(v *store.View) header {
	types, head := v.Types(), v.Head()
	count := uint32(max(len(types.List), 1))
	return header{version, 0, sumFactors(types, count), count, uint64(types.Total(head)), types.Changes, head.EdgeChanges, head.Removals, 0, uint64(head.NodeChanges)}
}

func sumFactors(types *store.Types, count uint32) uint32 {
	factors := make([]byte, 0, 9*count)
	for number := range count {
		t := typeOf(types.At(number))
		factors = binary.LittleEndian.AppendUint64(append(factors, byte(t.Meaning)), math.Float64bits(t.Factor))
	}
	return crc32.ChecksumIEEE(factors)
}

// drift returns how much the graph has changed since training, as a share of its edges then. It is infinite after a
// change to a factor or a meaning.
func (s *header) drift(v *store.View) float64 {
	if sumFactors(v.Types(), s.Types) != s.Factors {
		return math.Inf(1)
	}
	typed := math.Abs(float64(v.Types().Changes) - float64(s.TypeChanges))
	return max(math.Abs(v.Head().EdgeChanges-s.EdgeChanges), typed) / float64(max(s.Edges, 1))
}

func (s *header) cells() []uint32 {
	cells := make([]uint32, headerCells)
	bytes, _ := binary.Append(nil, binary.LittleEndian, s) // neither can fail with fixed sizes
	_, _ = binary.Decode(bytes, binary.LittleEndian, cells)
	return cells
}

// modelGroup returns the table group that holds a model of any version, or 0.
func modelGroup(v *store.View) store.TableGroup {
	for _, space := range v.Head().TableGroups {
		if v.Cells(space.Table(headerTable)).At(0) != csr.None {
			return space
		}
	}
	return 0
}

// storedHeader returns the header of the stored model. It reports false if there is none that this release can read.
func storedHeader(v *store.View) (s header, found bool) {
	space := modelGroup(v)
	if space == 0 {
		return s, false
	}
	bytes, _ := binary.Append(nil, binary.LittleEndian, v.Cells(space.Table(headerTable)).All(headerCells))
	_, _ = binary.Decode(bytes, binary.LittleEndian, &s)
	return s, s.Version == version && s.Types <= limits.MaxTypes+1
}

// Drop removes the stored model, if there is one.
func Drop(w *store.Writer) {
	if space := modelGroup(&w.View); space != 0 {
		w.Drop(space)
	}
}
