package dense

// Finite reports whether no number is infinite or NaN.
func Finite(numbers []float32) bool {
	for _, x := range numbers {
		if x-x != 0 { //nolint:staticcheck // only a finite number cancels itself
			return false
		}
	}
	return true
}
