package codec

import (
	"slices"
	"testing"
)

func FuzzDecoders(f *testing.F) {
	f.Add((&List{[]uint32{1, 300}, []float64{0.5, 2}, []uint32{1, 2}}).Encode())
	f.Add((&Directory{300, 1.5, []uint32{0, 9}}).Encode())
	f.Add((&Features{[]uint32{3}, []float32{1}}).Encode())
	f.Fuzz(func(t *testing.T, value []byte) {
		var l, again List
		if l.Decode(value) == nil && (again.Decode(l.Encode()) != nil || !slices.Equal(l.IDs, again.IDs)) {
			t.Errorf("%v does not survive encoding", l)
		}
		var features Features
		if features.Decode(value) == nil && len(features.Indices) != len(features.Values) {
			t.Errorf("%v has unpaired entries", features)
		}
		var long Directory
		if IsDirectory(value) && long.Decode(value) == nil && len(long.Bounds) == 0 {
			t.Error("a directory has no chunks")
		}
	})
}
