// Package floattext writes float32 values as text that reads back exactly, at a fraction of
// strconv's cost for the magnitudes that vectors have.
package floattext

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// room is the most that one number and its separator take, scratch bytes included.
const room = 24

// Append appends each value, preceded by separator, with up to nine significant digits.
func Append(text []byte, separator byte, values []float32) []byte {
	n := len(text)
	text = slices.Grow(text, room*len(values))
	text = text[:cap(text)]
	for _, value := range values {
		text[n], text[n+1] = separator, '-'
		n += 1 + int(math.Float32bits(value)>>31)
		out := text[n : n+room-2]
		switch x := math.Abs(float64(value)); {
		case x >= 1e-4 && x < 1:
			zeros := count(x < 1e-1) + count(x < 1e-2) + count(x < 1e-3)
			digits := uint32(x*scales[zeros] + 0.5)
			copy(out, "0.000")
			out[2+zeros] = '0' + byte(digits/1e8)
			n += 3 + zeros + putFraction(out[3+zeros:], digits%1e8)
		case x >= 1 && x < 10:
			digits := uint32(x*1e8 + 0.5)
			out[0], out[1] = '0'+byte(digits/1e8), '.'
			n += 2 + max(1, putFraction(out[2:], digits%1e8))
		case x == 0:
			n += copy(out, "0.0") // with a point, so that readers infer a float column
		default:
			n += len(strconv.AppendFloat(out[:0], x, 'e', -1, 32))
		}
	}
	return text[:n]
}

var scales = [4]float64{1e9, 1e10, 1e11, 1e12}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// putFraction writes eight digits and returns how many come before the trailing zeros. It halves
// the number into lanes of one word: two of four digits, four of two, eight of one.
func putFraction(out []byte, n uint32) int {
	fours := uint64(n/1e4) | uint64(n%1e4)<<32
	high := fours * 10486 >> 20 & 0x7f_0000007f // each lane / 100
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0x000f_000f_000f_000f // each lane / 10
	ones := high | (twos-10*high)<<8
	binary.LittleEndian.PutUint64(out, ones+0x3030_3030_3030_3030)
	return 8 - bits.LeadingZeros64(ones)/8
}
