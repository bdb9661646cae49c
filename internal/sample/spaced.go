package sample

// Spaced returns at most about this many of the numbers below n that pass keep, at even steps through them.
func Spaced(n, most int, keep func(uint32) bool) (numbers []uint32) {
	kept := 0
	for i := range uint32(n) {
		if keep(i) {
			kept++
		}
	}
	step, seen := 1+kept/most, 0
	for i := range uint32(n) {
		if !keep(i) {
			continue
		}
		if seen%step == 0 {
			numbers = append(numbers, i)
		}
		seen++
	}
	return numbers
}
