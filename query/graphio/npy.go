package graphio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"codeberg.org/sbinet/npyio/npy/float16"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// readNPY reads a matrix of features. The library parses the header only, since it would allocate
// whatever size a file declares.
func (in *input) readNPY() error {
	header, err := in.npyHeader()
	if err != nil {
		return err
	}
	shape, dtype := header.Descr.Shape, strings.Trim(header.Descr.Type, `'"`)
	size, decode := npyDecoder(dtype)
	if len(shape) == 1 {
		shape = append(shape, 1)
	}
	switch {
	case decode == nil:
		return fmt.Errorf("the array's type %.40q is not a plain number; save it with astype('float32')", dtype)
	case len(shape) != 2 || shape[0] < 0 || shape[1] < 1:
		return fmt.Errorf("the array's shape is %v; features need a row a node and a column a feature", shape)
	case shape[0] > limits.MaxMatrixSize || shape[1] > limits.MaxFeatureIndex:
		return fmt.Errorf("the declared shape %v is over the limit of %d rows and %d columns", shape, limits.MaxMatrixSize, limits.MaxFeatureIndex)
	case in.RowIDs != nil && len(in.RowIDs) != shape[0]:
		return fmt.Errorf("the matrix has %d rows, but --nodes names %d nodes", shape[0], len(in.RowIDs))
	}
	rows, columns := shape[0], shape[1]
	in.describe("%d by %d, %s", rows, columns, dtype)
	if in.RowIDs == nil {
		in.note("the rows are the nodes 0 to %d; --nodes would name them", rows-1)
	}

	var data bytes.Buffer // a row, or all of a column-major array; it grows only as bytes arrive
	if header.Descr.Fortran {
		if err := in.readExactly(&data, int64(rows)*int64(columns)*int64(size)); err != nil {
			return err
		}
	}
	var features featureRow
	for i := range rows {
		in.row++
		start, stride := i*size, rows*size
		if !header.Descr.Fortran {
			start, stride = 0, size
			if err := in.readExactly(&data, int64(columns*size)); err != nil {
				return err
			}
		}
		features.reset()
		for j := range columns {
			features.add(j, decode(data.Bytes()[start+j*stride:]))
		}
		id, err := in.rowID(i)
		if err != nil {
			return err
		}
		if err := in.sink.SetFeatures(id, features.indices, features.values); err != nil {
			return err
		}
		in.report.Records++
	}
	return nil
}

func (in *input) readExactly(data *bytes.Buffer, n int64) error {
	data.Reset()
	_, err := io.CopyN(data, in.bytes, n)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (in *input) npyHeader() (header npy.Header, err error) {
	damaged := errors.New("the .npy header is damaged")
	defer func() {
		if recover() != nil { // the library slices a malformed header without checking
			err = damaged
		}
	}()
	start, _ := in.bytes.Peek(12)
	if len(start) < 12 || start[6] > 1 && binary.LittleEndian.Uint32(start[8:]) > limits.MaxLine {
		return header, damaged
	}
	reader, err := npy.NewReader(in.bytes)
	if err != nil {
		return header, fmt.Errorf("%w: %w", damaged, err)
	}
	return reader.Header, nil
}

// npyDecoder returns the size and reader of one element of a type such as "<f4", or nil.
func npyDecoder(dtype string) (size int, decode func([]byte) float64) {
	if len(dtype) != 3 {
		return 0, nil
	}
	var order binary.ByteOrder = binary.LittleEndian
	if dtype[0] == '>' {
		order = binary.BigEndian
	}
	switch dtype[1:] {
	case "b1", "u1":
		decode = func(b []byte) float64 { return float64(b[0]) }
	case "u2":
		decode = func(b []byte) float64 { return float64(order.Uint16(b)) }
	case "u4":
		decode = func(b []byte) float64 { return float64(order.Uint32(b)) }
	case "u8":
		decode = func(b []byte) float64 { return float64(order.Uint64(b)) }
	case "i1":
		decode = func(b []byte) float64 { return float64(int8(b[0])) }
	case "i2":
		decode = func(b []byte) float64 { return float64(int16(order.Uint16(b))) }
	case "i4":
		decode = func(b []byte) float64 { return float64(int32(order.Uint32(b))) }
	case "i8":
		decode = func(b []byte) float64 { return float64(int64(order.Uint64(b))) }
	case "f2":
		decode = func(b []byte) float64 { return float64(float16.Float16Frombits(order.Uint16(b)).Float32()) }
	case "f4":
		decode = func(b []byte) float64 { return float64(math.Float32frombits(order.Uint32(b))) }
	case "f8":
		decode = func(b []byte) float64 { return math.Float64frombits(order.Uint64(b)) }
	}
	return int(dtype[2] - '0'), decode
}
