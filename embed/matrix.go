package embed

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/gelsumm/gelsumm/internal/dense"
)

// encodeMatrix returns a matrix's stored form: little-endian float32, row by row.
func encodeMatrix(m dense.Matrix) []byte {
	data := make([]byte, 0, 4*len(m.Data))
	for _, x := range m.Data {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(x))
	}
	return data
}

// decodeMatrix reads a stored matrix that has this many rows, at least one.
func decodeMatrix(data []byte, rows int) (dense.Matrix, error) {
	if len(data) == 0 || len(data)%(4*rows) != 0 {
		return dense.Matrix{}, errors.New("a matrix has the wrong size")
	}
	m := dense.New(rows, len(data)/(4*rows))
	for i := range m.Data {
		m.Data[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
	if !dense.Finite(m.Data) {
		return dense.Matrix{}, errors.New("a matrix is not finite")
	}
	return m, nil
}
