package codec

import (
	"encoding/binary"
	"math"
	"slices"
)

// EncodeRow returns a dense vector as a value. For a nil row it returns nil, which deletes the key.
func EncodeRow(row []float32) []byte {
	if row == nil {
		return nil
	}
	return appendFloats(make([]byte, 0, 4*len(row)), row)
}

func appendFloats(value []byte, floats []float32) []byte {
	for _, x := range floats {
		value = binary.LittleEndian.AppendUint32(value, math.Float32bits(x))
	}
	return value
}

// DecodeFloats fills floats from a value that has exactly as many.
func DecodeFloats(floats []float32, value []byte) error {
	if len(value) != 4*len(floats) {
		return ErrMalformed
	}
	for i := range floats {
		floats[i] = math.Float32frombits(binary.LittleEndian.Uint32(value[4*i:]))
	}
	return nil
}

// Features is a sparse vector with ascending indices.
type Features struct {
	Indices []uint32
	Values  []float32
}

// Equal reports whether two vectors have the same entries.
func (f Features) Equal(other Features) bool {
	return slices.Equal(f.Indices, other.Indices) && slices.Equal(f.Values, other.Values)
}

// Encode returns the features as a value. If there are none it returns nil, which deletes the key.
// A dense vector has a count of 0 in place of its indices.
func (f *Features) Encode() []byte {
	switch n := len(f.Indices); {
	case n == 0:
		return nil
	case int(f.Indices[n-1]) == n-1:
		return appendFloats(make([]byte, 1, 1+4*n), f.Values)
	}
	return appendFloats(appendAscending(make([]byte, 0, 4+6*len(f.Indices)), f.Indices), f.Values)
}

// Decode replaces the features, reusing their memory.
func (f *Features) Decode(value []byte) error {
	in := decoder{rest: value}
	f.Indices = in.ascending(f.Indices[:0])
	if len(f.Indices) == 0 {
		for i := range uint32(len(in.rest) / 4) {
			f.Indices = append(f.Indices, i)
		}
	}
	f.Values = slices.Grow(f.Values[:0], len(f.Indices))[:len(f.Indices)]
	if in.bad {
		return ErrMalformed
	}
	return DecodeFloats(f.Values, in.rest)
}
