package table

import (
	"fmt"
	"strconv"
	"strings"
)

// pairMark parts an index from its value. A sparse vector's cell is a list of its length, its pairs,
// and this mark alone. Like ListMark, it is in no text.
const pairMark = "\x00\xfe"

// Length returns how many numbers a cell stands for: one, or the length of its list or sparse vector.
func Length(cell string) int {
	if strings.HasSuffix(cell, ListMark+pairMark) {
		size, _, _ := strings.Cut(strings.TrimPrefix(cell, ListMark), ListMark)
		length, _ := strconv.Atoi(size) // EachNumber refuses any index of a vector without a length
		return max(length, 0)
	}
	return max(1, strings.Count(cell, ListMark))
}

// EachNumber calls use on the numbers that a cell spells out, with their places from 0.
func EachNumber(cell string, use func(place int, number string) error) error {
	if !strings.HasPrefix(cell, ListMark) {
		return use(0, cell)
	}
	length := Length(cell)
	items, sparse := strings.CutSuffix(cell[len(ListMark):], ListMark+pairMark)
	for i, item := range strings.Split(items, ListMark) {
		if sparse && i == 0 {
			continue
		} else if sparse {
			index, value, _ := strings.Cut(item, pairMark)
			place, err := strconv.Atoi(index)
			if err != nil || place < 0 || place >= length {
				return fmt.Errorf("index %.20s is outside the vector's size of %d", index, length)
			}
			i, item = place, value
		}
		if err := use(i, item); err != nil {
			return err
		}
	}
	return nil
}
