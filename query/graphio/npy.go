package graphio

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

// npyArray is a NumPy array whose header has been read.
type npyArray struct {
	source      *bufio.Reader
	shape       []int
	dtype       string
	columnMajor bool
	size        int                  // bytes in an element
	number      func([]byte) float64 // nil if the elements are text
}

var errAfterArray = errors.New("more data follows the array, as when several are saved to one file")

// openNPY reads a header. The library parses nothing else, since it would allocate whatever size a file declares.
func openNPY(r io.Reader) (*npyArray, error) {
	source := bufio.NewReaderSize(r, bufferSize)
	header, err := npyHeader(source)
	if err != nil {
		return nil, err
	}
	a := &npyArray{source: source, shape: header.Descr.Shape, dtype: strings.Trim(header.Descr.Type, `'"`), columnMajor: header.Descr.Fortran}
	if a.size, a.number = npyDecoder(a.dtype); a.number == nil {
		a.size = npyTextSize(a.dtype)
	}
	switch {
	case a.size == 0:
		return nil, fmt.Errorf("the array's type %.40q is not a plain number or text; convert it with astype", a.dtype)
	case slices.ContainsFunc(a.shape, func(n int) bool { return n < 0 || int64(n) > maxArrayLength }):
		return nil, fmt.Errorf("the declared shape %v is over the limit of %d", a.shape, int64(maxArrayLength))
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

func (a *npyArray) isInteger() bool { return a.dtype[1] == 'i' || a.dtype[1] == 'u' }

func (a *npyArray) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(a.shape), "[]"), " ", " by ") + ", " + a.dtype
}

// text spells an element. Whole numbers keep every digit, and have no decimal point.
func (a *npyArray) text(element []byte) string {
	switch order := npyOrder(a.dtype); {
	case a.dtype[1:] == "i8":
		return strconv.FormatInt(int64(order.Uint64(element)), 10)
	case a.dtype[1:] == "u8":
		return strconv.FormatUint(order.Uint64(element), 10)
	case a.number != nil:
		return strconv.FormatFloat(a.number(element), 'f', -1, 64)
	case a.dtype[1] == 'S':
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
func (a *npyArray) next() ([]byte, error) {
	element, err := a.source.Peek(a.size)
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	}
	_, _ = a.source.Discard(len(element))
	return element, err
}

// end reads past the last element, which is when a compressed file's checksum is tested.
func (a *npyArray) end() error {
	_, err := a.source.Peek(1)
	if errors.Is(err, io.EOF) {
		return nil
	}
	return cmp.Or(err, errAfterArray)
}

// transpose swaps the rows and columns of a matrix.
func (a *npyArray) transpose() {
	a.shape, a.columnMajor = []int{a.shape[1], a.shape[0]}, !a.columnMajor
}

// npyRows reads a matrix a row at a time. It holds all of one that is stored by columns.
type npyRows struct {
	*npyArray
	data          bytes.Buffer // it grows only as bytes arrive
	read          int
	start, stride int
}

func (r *npyRows) advance() error {
	rows, columns := int64(r.shape[0]), int64(r.shape[1])
	r.read++
	if !r.columnMajor {
		r.stride = r.size
		return r.fill(columns)
	}
	if r.start, r.stride = (r.read-1)*r.size, r.shape[0]*r.size; r.read > 1 {
		return nil
	}
	if columns > maxArrayLength/rows {
		return io.ErrUnexpectedEOF
	}
	return r.fill(rows * columns)
}

func (r *npyRows) fill(elements int64) error {
	r.data.Reset()
	_, err := io.CopyN(&r.data, r.source, elements*int64(r.size))
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (r *npyRows) at(column int) []byte { return r.data.Bytes()[r.start+column*r.stride:] }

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
