// Package arrays reads the matrices of NumPy, SciPy and Matrix Market, and writes NumPy's. It leaves
// the meaning of rows and columns to its caller.
package arrays

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"codeberg.org/sbinet/npyio/npy"
	"codeberg.org/sbinet/npyio/npy/float16"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// maxArrayLength is far past what memory holds, and keeps sizes in bytes from overflowing.
const maxArrayLength = 1 << 40

// An Array is a NumPy array whose header has been read.
type Array struct {
	source      *bufio.Reader
	Shape       []int
	Type        string // as NumPy spells it, such as <f4
	columnMajor bool
	size        int                  // bytes in an element
	Number      func([]byte) float64 // nil if the elements are text
}

// ErrMoreData says that a file goes on after its array.
var ErrMoreData = errors.New("more data follows the array, as when several are saved to one file")

// Open reads a header. The library parses nothing else, since it would allocate whatever size a file declares.
func Open(r io.Reader) (*Array, error) {
	source := bufio.NewReaderSize(r, 64<<10)
	header, err := npyHeader(source)
	if err != nil {
		return nil, err
	}
	a := &Array{source: source, Shape: header.Descr.Shape, Type: strings.Trim(header.Descr.Type, `'"`), columnMajor: header.Descr.Fortran}
	a.size, a.Number = npyDecoder(a.Type)
	if a.Number == nil {
		a.size = npyTextSize(a.Type)
	}
	switch {
	case a.size == 0:
		return nil, fmt.Errorf("the array's type %.40q is not a plain number or text; convert it with astype", a.Type)
	case slices.ContainsFunc(a.Shape, func(n int) bool { return n < 0 || int64(n) > maxArrayLength }):
		return nil, fmt.Errorf("the declared shape %v is over the limit of %d", a.Shape, int64(maxArrayLength))
	}
	return a, nil
}

func npyHeader(source *bufio.Reader) (header npy.Header, err error) {
	const version, length = 6, 8 // where they stand
	damaged := errors.New("the .npy header is damaged")
	defer func() {
		if recover() != nil { // the library slices a malformed header without checking
			err = damaged
		}
	}()
	var start [12]byte
	if _, err := io.ReadFull(source, start[:]); err != nil {
		return header, fmt.Errorf("%w: %w", damaged, err)
	}
	if start[version] > 1 && binary.LittleEndian.Uint32(start[length:]) > limits.MaxLine {
		return header, damaged
	}
	if start[version] == 3 { // it is version 2 with UTF-8 in the names of fields, and the library does not know it
		start[version] = 2
	}
	reader, err := npy.NewReader(io.MultiReader(bytes.NewReader(start[:]), source))
	if err != nil {
		return header, fmt.Errorf("%w: %w", damaged, err)
	}
	return reader.Header, nil
}

// npyTextSize returns the bytes in an element of a type such as "<U8" or "|S8", or 0.
func npyTextSize(dtype string) int {
	length, err := strconv.Atoi(dtype[min(2, len(dtype)):])
	switch {
	case err != nil || length < 1 || length > limits.MaxText:
		return 0
	case dtype[1] == 'U':
		return utf8.UTFMax * length
	case dtype[1] == 'S':
		return length
	}
	return 0
}

func (a *Array) isInteger() bool { return a.Type[1] == 'i' || a.Type[1] == 'u' }

// IsBool reports whether the elements are true or false.
func (a *Array) IsBool() bool { return a.Type[1] == 'b' }

func (a *Array) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(a.Shape), "[]"), " ", " by ") + ", " + a.Type
}

// text spells an element. Whole numbers keep every digit, and have no decimal point.
func (a *Array) text(element []byte) string {
	switch order := npyOrder(a.Type); {
	case a.Type[1:] == "i8":
		return strconv.FormatInt(int64(order.Uint64(element)), 10)
	case a.Type[1:] == "u8":
		return strconv.FormatUint(order.Uint64(element), 10)
	case a.Number != nil:
		return strconv.FormatFloat(a.Number(element), 'f', -1, 64)
	case a.Type[1] == 'S':
		return string(bytes.TrimRight(element[:a.size], "\x00"))
	default:
		var text []byte
		for unit := range slices.Chunk(element[:a.size], utf8.UTFMax) {
			text = utf8.AppendRune(text, rune(order.Uint32(unit)))
		}
		return string(bytes.TrimRight(text, "\x00"))
	}
}

// next returns the next element as it is stored, in memory that it reuses.
func (a *Array) next() ([]byte, error) {
	element, err := a.source.Peek(a.size)
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	}
	_, _ = a.source.Discard(len(element))
	return element, err
}

// End reads past the last element, which is when a compressed file's checksum is tested.
func (a *Array) End() error {
	_, err := a.source.Peek(1)
	if errors.Is(err, io.EOF) {
		return nil
	}
	return cmp.Or(err, ErrMoreData)
}

// Transpose swaps the rows and columns of a matrix.
func (a *Array) Transpose() {
	a.Shape, a.columnMajor = []int{a.Shape[1], a.Shape[0]}, !a.columnMajor
}

// Rows reads a matrix a row at a time. It holds all of one that is stored by columns.
type Rows struct {
	*Array
	data          bytes.Buffer // it grows only as bytes arrive
	read          int
	start, stride int
}

// Advance moves to the next row.
func (r *Rows) Advance() error {
	rows, columns := int64(r.Shape[0]), int64(r.Shape[1])
	r.read++
	if !r.columnMajor {
		r.stride = r.size
		return r.fill(columns)
	}
	r.start, r.stride = (r.read-1)*r.size, r.Shape[0]*r.size
	if r.read > 1 {
		return nil
	}
	if columns > maxArrayLength/rows {
		return io.ErrUnexpectedEOF
	}
	return r.fill(rows * columns)
}

func (r *Rows) fill(elements int64) error {
	r.data.Reset()
	_, err := io.CopyN(&r.data, r.source, elements*int64(r.size))
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// At returns an element of the row, as it is stored.
func (r *Rows) At(column int) []byte { return r.data.Bytes()[r.start+column*r.stride:] }

func npyOrder(dtype string) binary.ByteOrder {
	if dtype[0] == '>' {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// npyDecoder returns the size and reader of one element of a type such as "<f4", or nil.
func npyDecoder(dtype string) (size int, decode func([]byte) float64) {
	if len(dtype) != 3 {
		return 0, nil
	}
	order := npyOrder(dtype)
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

// Each gives the entries of a matrix of numbers that are not zero, by row and then by column.
func (a *Array) Each(use func(Entry) error) error {
	rows := Rows{Array: a}
	for i := range a.Shape[0] {
		if err := rows.Advance(); err != nil {
			return err
		}
		for j := range a.Shape[1] {
			if value := a.Number(rows.At(j)); value != 0 {
				if err := use(Entry{uint32(i), uint32(j), value}); err != nil {
					return err
				}
			}
		}
	}
	return a.End()
}
