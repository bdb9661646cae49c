package codec

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// ErrMalformed is the error for bytes that no encoder wrote.
var ErrMalformed = errors.New("malformed value")

// EncodeNumber returns a node number as a value.
func EncodeNumber(number uint32) []byte { return binary.AppendUvarint(nil, uint64(number)) }

// DecodeNumber returns a node number, which must be below order.
func DecodeNumber(value []byte, order uint32) (uint32, error) {
	in := decoder{rest: value}
	number := in.number()
	in.bad = in.bad || number >= order
	return number, in.finish()
}

// appendAscending writes a count and then the gaps between ascending numbers, as varints.
func appendAscending(value []byte, numbers []uint32) []byte {
	value = binary.AppendUvarint(value, uint64(len(numbers)))
	previous := uint32(0)
	for _, number := range numbers {
		value = binary.AppendUvarint(value, uint64(number-previous))
		previous = number
	}
	return value
}

// decoder reads numbers from a value. Past the end it yields zeros, and finish fails.
type decoder struct {
	rest []byte
	bad  bool
}

func (d *decoder) number() uint32 {
	if len(d.rest) > 0 && d.rest[0] < 0x80 {
		small := d.rest[0]
		d.rest = d.rest[1:]
		return uint32(small)
	}
	number, size := binary.Uvarint(d.rest)
	if size <= 0 || number > math.MaxUint32 {
		d.bad = true
		return 0
	}
	d.rest = d.rest[size:]
	return uint32(number)
}

func (d *decoder) float() float64 {
	if len(d.rest) < 8 {
		d.bad = true
		return 0
	}
	bits := binary.LittleEndian.Uint64(d.rest)
	d.rest = d.rest[8:]
	return math.Float64frombits(bits)
}

// ascending appends to numbers what appendAscending wrote.
func (d *decoder) ascending(numbers []uint32) []uint32 {
	n := int(d.number())
	if n > len(d.rest) {
		d.bad = true
		return numbers
	}
	numbers = slices.Grow(numbers, n+1)
	number := uint32(0)
	for range n {
		number += d.number()
		numbers = append(numbers, number)
	}
	return numbers
}

// appendInterval writes milliseconds, as seconds if they are whole.
func appendInterval(value []byte, milliseconds int64) []byte {
	if milliseconds%1000 == 0 {
		return binary.AppendVarint(value, milliseconds/1000*2)
	}
	return binary.AppendVarint(value, milliseconds*2+1)
}

func (d *decoder) interval() int64 {
	zigzag := d.long()
	x := int64(zigzag>>1) ^ -int64(zigzag&1)
	if x&1 == 0 {
		return x / 2 * 1000
	}
	return x >> 1
}

func (d *decoder) long() uint64 {
	x, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.bad = true
		return 0
	}
	d.rest = d.rest[size:]
	return x
}

func (d *decoder) finish() error {
	if d.bad || len(d.rest) > 0 {
		return ErrMalformed
	}
	return nil
}
