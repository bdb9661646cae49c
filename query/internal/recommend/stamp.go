package recommend

import (
	"encoding/binary"
	"hash/crc32"
	"math"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store"
)

// The tables of a fit's space. Their letters are part of the format, and no other space has them.
const (
	stampTable = 'R' // cells: a stamp
	modelTable = 'M' // a blob: the bytes of a ranker.Model
)

// version changes whenever a stored model would be read otherwise. A fit of another version counts as absent.
const version = 2

// A stamp tells fits apart, and says what a fit was made of. Its layout is part of the format.
type stamp struct {
	Version     uint32
	Checksum    uint32 // of the model's bytes
	Factors     uint32 // a checksum of the first Types types' factors and meanings
	Types       uint32
	Edges       uint64
	TypeChanges uint64
	EdgeChanges float64
	Removals    uint32 // the graph's count of removed nodes
}

const stampCells = 11

func stampOf(v *store.View) stamp {
	types, head := v.Types(), v.Head()
	count := uint32(max(len(types.List), 1))
	return stamp{version, 0, sumFactors(types, count), count, uint64(types.Total(head)), types.Changes, head.EdgeChanges, head.Removals}
}

func sumFactors(types *store.Types, count uint32) uint32 {
	factors := make([]byte, 0, 9*count)
	for number := range count {
		t := typeOf(types.At(number))
		factors = binary.LittleEndian.AppendUint64(append(factors, byte(t.Meaning)), math.Float64bits(t.Factor))
	}
	return crc32.ChecksumIEEE(factors)
}

// drift returns how much a graph has changed since the fit, as a share of the graph then. A new factor or meaning counts as endless change.
func (s *stamp) drift(v *store.View) float64 {
	if sumFactors(v.Types(), s.Types) != s.Factors {
		return math.Inf(1)
	}
	typed := math.Abs(float64(v.Types().Changes) - float64(s.TypeChanges))
	return max(math.Abs(v.Head().EdgeChanges-s.EdgeChanges), typed) / float64(max(s.Edges, 1))
}

func (s *stamp) cells() []uint32 {
	cells := make([]uint32, stampCells)
	bytes, _ := binary.Append(nil, binary.LittleEndian, s) // neither can fail with fixed sizes
	_, _ = binary.Decode(bytes, binary.LittleEndian, cells)
	return cells
}

// spaceOfFit returns the space that holds a fit of any version, or 0.
func spaceOfFit(v *store.View) store.TableGroup {
	for _, space := range v.Head().TableGroups {
		if v.Cells(space.Table(stampTable)).At(0) != csr.None {
			return space
		}
	}
	return 0
}

// storedStamp returns the stamp of the stored fit, and whether there is one that this release reads.
func storedStamp(v *store.View) (s stamp, found bool) {
	space := spaceOfFit(v)
	if space == 0 {
		return s, false
	}
	bytes, _ := binary.Append(nil, binary.LittleEndian, v.Cells(space.Table(stampTable)).All(stampCells))
	_, _ = binary.Decode(bytes, binary.LittleEndian, &s)
	return s, s.Version == version && s.Types <= limits.MaxTypes+1
}

// Drop removes the stored fit, if there is one.
func Drop(w *store.Writer) {
	if space := spaceOfFit(&w.View); space != 0 {
		w.Drop(space)
	}
}
