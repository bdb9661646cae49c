package summarize

import "math"

// sortByRise sorts proposals and keeps ties in their order. spare is at least as long. The other
// threads wait for it, and a radix sort is several times as fast as comparing.
func sortByRise(proposals, spare []proposal) {
	const digitBits, digits = 11, 6 // an even number of passes ends in proposals
	from, to := proposals, spare[:len(proposals)]
	for shift := 0; shift < digits*digitBits; shift += digitBits {
		var next [1 << digitBits]int
		for _, m := range from {
			next[ordered(m.rise)>>shift%(1<<digitBits)]++
		}
		start := 0
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		for _, m := range from {
			at := &next[ordered(m.rise)>>shift%(1<<digitBits)]
			to[*at] = m
			*at++
		}
		from, to = to, from
	}
}

// ordered maps numbers to integers in the same order.
func ordered(x float64) uint64 {
	bits := math.Float64bits(x)
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}
