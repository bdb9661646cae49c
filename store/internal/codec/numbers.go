package codec

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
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
	number := d.long()
	if number > math.MaxUint32 {
		d.bad = true
		return 0
	}
	return uint32(number)
}

// readSmall fills numbers with varints, of which most take one byte. If they are not stored, it fills them with 1.
func readSmall[T uint32 | float64](d *decoder, numbers []T, stored bool) {
	if !stored {
		for i := range numbers {
			numbers[i] = 1
		}
		return
	}
	rest := d.rest
	for i := range numbers {
		switch {
		case len(rest) > 0 && rest[0] < 0x80:
			numbers[i], rest = T(rest[0]), rest[1:]
		case len(rest) > 1 && rest[1] < 0x80:
			numbers[i], rest = T(uint32(rest[0]&0x7f)|uint32(rest[1])<<7), rest[2:]
		default:
			d.rest = rest
			numbers[i] = T(d.number())
			rest = d.rest
		}
	}
	d.rest = rest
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
	first := len(numbers)
	numbers = slices.Grow(numbers, n+1)[:first+n]
	readSmall(d, numbers[first:], true)
	number := uint32(0)
	for i, gap := range numbers[first:] {
		number += gap
		numbers[first+i] = number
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

// long reads a varint. One of up to 8 bytes is read without a branch on its length, which is hard to predict.
func (d *decoder) long() uint64 {
	if len(d.rest) >= 8 {
		x := binary.LittleEndian.Uint64(d.rest)
		if last := ^x & 0x8080808080808080; last != 0 {
			d.rest = d.rest[bits.TrailingZeros64(last)/8+1:]
			x &= (last ^ (last - 1)) & 0x7f7f7f7f7f7f7f7f
			x = x&0x007f007f007f007f | x&0x7f007f007f007f00>>1
			x = x&0x00003fff00003fff | x&0x3fff00003fff0000>>2
			return x&0x000000000fffffff | x>>32<<28
		}
	}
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

// bytes returns the next n bytes, in the value's memory.
func (d *decoder) bytes(n uint32) []byte {
	if int64(n) > int64(len(d.rest)) {
		d.bad = true
		return nil
	}
	taken := d.rest[:n:n]
	d.rest = d.rest[n:]
	return taken
}
