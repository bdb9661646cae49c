package bulk

import "github.com/gelsumm/gelsumm/internal/huge"

const (
	maxDigits = 7 // bounds the array at 40 MB
	maxValues = 10_000_000
	maxSpread = 64 // the array grows only while it has at most this many places for each id
)

// numbering maps ids to node numbers. Most large files name their nodes by small integers, which
// index an array several times faster than a map can hash them.
type numbering struct {
	byValue []uint32 // a node's number plus one, by the value of its id
	other   map[string]uint32
}

func (n *numbering) get(id string) (u uint32, known bool) {
	if i, small := smallInteger(id); small && i < uint(len(n.byValue)) && n.byValue[i] != 0 {
		return n.byValue[i] - 1, true
	}
	u, known = n.other[id]
	return u, known
}

// peek returns the number plus one of the id with this value, or 0 if the array does not have it.
func (n *numbering) peek(value uint32) uint32 {
	if int(value) < len(n.byValue) {
		return n.byValue[value]
	}
	return 0
}

// set numbers a new id. u is how many there were before it.
func (n *numbering) set(id string, u uint32) {
	i, small := smallInteger(id)
	if small && i >= uint(len(n.byValue)) && i < maxSpread*(uint(u)+1) {
		n.grow(min(2*i+1, maxValues))
	}
	if small && i < uint(len(n.byValue)) {
		n.byValue[i] = u + 1
		return
	}
	if n.other == nil {
		n.other = map[string]uint32{}
	}
	n.other[id] = u
}

// grow lengthens the array, and moves into it the ids that now fit.
func (n *numbering) grow(length uint) {
	n.byValue = append(huge.Make[uint32](int(length))[:0], n.byValue...)[:length]
	for id, u := range n.other {
		if i, small := smallInteger(id); small && i < length {
			n.byValue[i] = u + 1
			delete(n.other, id)
		}
	}
}

// smallInteger accepts one spelling of each value, so that 007 and 7 stay apart.
func smallInteger(id string) (value uint, ok bool) {
	if id == "" || len(id) > maxDigits || id[0] == '0' && len(id) > 1 {
		return 0, false
	}
	for i := range len(id) {
		digit := id[i] - '0'
		if digit > 9 {
			return 0, false
		}
		value = 10*value + uint(digit)
	}
	return value, true
}
