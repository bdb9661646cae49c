package limits

import (
	"errors"
	"math"
	"strings"
	"testing"
)

func TestBothSidesOfEachLimit(t *testing.T) {
	one := []float32{1}
	for name, c := range map[string]struct{ good, bad error }{
		"empty":    {Text("id", "a"), Text("id", "")},
		"length":   {Text("id", strings.Repeat("a", MaxText)), Text("id", strings.Repeat("a", MaxText+1))},
		"encoding": {Text("id", "é"), Text("id", "\xe9")},
		"light":    {Weight(MinWeight), Weight(MinWeight / 2)},
		"heavy":    {Weight(MaxWeight), Weight(MaxWeight * 2)},
		"split":    {Split("val"), Split("Val")},
		"index":    {Features([]uint32{MaxFeatureIndex - 1}, one), Features([]uint32{MaxFeatureIndex}, one)},
		"order":    {Features([]uint32{1, 2}, []float32{1, 1}), Features([]uint32{2, 2}, []float32{1, 1})},
		"value":    {Features(nil, nil), Features([]uint32{0}, []float32{float32(math.NaN())})},
	} {
		if c.good != nil || !errors.Is(c.bad, ErrInvalid) {
			t.Errorf("%s: within the limit %v, past it %v", name, c.good, c.bad)
		}
	}
}
