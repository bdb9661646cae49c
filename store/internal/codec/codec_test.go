package codec

import (
	"slices"
	"testing"
)

// These bytes are the format. A change to any of them needs a new format version.
func TestTheEncodingsNeverChange(t *testing.T) {
	keys, table := KeyspaceOf("g"), TableGroup(2).Table('a')
	edges := []TypedEdge{{1, 2, 0, 1, 2000}, {5, 1, 3, 0.5, 2001}}
	for want, got := range map[string][]byte{
		"\xffgelsumm\x01g\x00\x00\x00\x00\x03":                              keys.Record(3),
		"\xffgelsumm\x01g\x00\x00\x00\x02aid":                               keys.Text(table, "id"),
		"\xffgelsumm\x01g\x00\x00\x00\x02a\x00\x00\x00\x07\x00\x00\x01\x00": keys.Chunk(table, 7, 256),

		"\x00\x02\x01\xab\x02":                                 (&List{IDs: []uint32{1, 300}}).Encode(),
		"\x03\x01\x05\x02\x00\x00\x00\x00\x00\x00\xe0\x3f":     (&List{[]uint32{5}, []float64{0.5}, []uint32{2}}).Encode(),
		"\x0a\x02\x05\x01\x01\xac\x02":                         (&List{IDs: []uint32{5, 6}, Weights: []float64{1, 300}}).Encode(),
		"\x01\x01\x02xy\x03\x00\x00":                           AppendDelta(nil, []byte("abcde"), []byte("axycde")),
		"\x04\x03\x00\x00\x00\x00\x00\x00\xf8\x3f\x02\x00\x09": (&Directory{3, 1.5, []uint32{0, 9}}).Encode(),
		"\x00\x00\x00\x80\x3f":                                 (&Features{[]uint32{0}, []float32{1}}).Encode(),
		"\x01\x03\x00\x00\x80\x3f":                             (&Features{[]uint32{3}, []float32{1}}).Encode(),
		"\x00\x05\x01\x08\x07\x1f\xbf\xc0\x03\x06":             EncodeEdges(1, edges),
		"\x01\x02\x00\x05\x01\x06":                             EncodeExpiryBlock(edges),
	} {
		if string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzDecoders(f *testing.F) {
	f.Add((&List{[]uint32{1, 300}, []float64{0.5, 2}, []uint32{1, 2}}).Encode())
	f.Add((&Directory{300, 1.5, []uint32{0, 9}}).Encode())
	f.Add((&Features{[]uint32{3}, []float32{1}}).Encode())
	f.Add(EncodeEdges(1, []TypedEdge{{1, 2, 0, 1, NoTime}, {300, 1, 3, 0.5, 1001}}))
	f.Fuzz(func(t *testing.T, value []byte) {
		var l, again List
		if l.Decode(value) == nil && (again.Decode(l.Encode()) != nil || !slices.Equal(l.IDs, again.IDs)) {
			t.Errorf("%v does not survive encoding", l)
		}
		var features Features
		if features.Decode(value) == nil && len(features.Indices) != len(features.Values) {
			t.Errorf("%v has unpaired entries", features)
		}
		if edges, err := DecodeEdges(nil, 1, value, 1000, 4); err == nil && len(edges) > 0 {
			if back, err := DecodeEdges(nil, 1, EncodeEdges(1, edges), 1000, 4); err == nil && len(back) != len(edges) {
				t.Errorf("%v does not survive encoding", edges)
			}
		}
		_, _ = DecodePair(nil, 1, 2, value, 4)
		_, _, _ = ReplacePair(nil, 1, 2, value, nil)
		var long Directory
		if IsDirectory(value) && long.Decode(value) == nil && len(long.Bounds) == 0 {
			t.Error("a directory has no chunks")
		}
	})
}
