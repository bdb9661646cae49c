package codec

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// A delta turns one value into another. It is a series of steps, each three varints and some bytes: how many bytes of
// the old value to keep, how many to skip, and how many follow to be inserted. A step that skips and inserts nothing
// is the last. A few changes to a long list so take a few bytes.

// AppendDelta appends the delta from old to value.
func AppendDelta(delta, old, value []byte) []byte {
	tail := commonSuffix(old, value)
	old, value = old[:len(old)-tail], value[:len(value)-tail]
	for {
		keep := commonPrefix(old, value)
		old, value = old[keep:], value[keep:]
		if len(old)+len(value) == 0 {
			return append(binary.AppendUvarint(delta, uint64(keep+tail)), 0, 0)
		}
		skip, insert := realign(old, value)
		for _, count := range [...]int{keep, skip, insert} {
			delta = binary.AppendUvarint(delta, uint64(count))
		}
		delta = append(delta, value[:insert]...)
		old, value = old[skip:], value[insert:]
	}
}

// realign returns where two values that differ in their first byte agree again, or else their ends.
func realign(old, value []byte) (skip, insert int) {
	const near, match, anchor = 6, 4, 8
	for distance := 1; distance <= near; distance++ {
		for skip := max(0, distance+match-len(value)); skip <= min(distance, len(old)-match); skip++ {
			if [match]byte(old[skip:]) == [match]byte(value[distance-skip:]) {
				return skip, distance - skip
			}
		}
	}
	for skip := 0; skip+anchor <= len(old); skip = 3*skip + match {
		if insert := bytes.Index(value, old[skip:skip+anchor]); insert >= 0 {
			same := commonSuffix(old[:skip], value[:insert])
			return skip - same, insert - same
		}
	}
	return len(old), len(value)
}

func commonPrefix(a, b []byte) (n int) {
	limit := min(len(a), len(b))
	for ; n+8 <= limit; n += 8 {
		if differ := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differ != 0 {
			return n + bits.TrailingZeros64(differ)/8
		}
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b []byte) (n int) {
	limit := min(len(a), len(b))
	for ; n+8 <= limit; n += 8 {
		if differ := binary.LittleEndian.Uint64(a[len(a)-n-8:]) ^ binary.LittleEndian.Uint64(b[len(b)-n-8:]); differ != 0 {
			return n + bits.LeadingZeros64(differ)/8
		}
	}
	for n < limit && a[len(a)-n-1] == b[len(b)-n-1] {
		n++
	}
	return n
}

// ApplyDelta returns the value that a delta makes of old. It fails unless old has the length that the delta was made for.
func ApplyDelta(old, delta []byte) ([]byte, error) {
	in, value := decoder{rest: delta}, make([]byte, 0, len(old)+len(delta))
	for {
		keep, skip := int(in.number()), int(in.number())
		inserted := in.bytes(in.number())
		if in.bad || keep+skip > len(old) {
			return nil, ErrMalformed
		}
		value, old = append(append(value, old[:keep]...), inserted...), old[keep+skip:]
		if skip+len(inserted) == 0 {
			in.bad = len(old) > 0
			return value, in.finish()
		}
	}
}
