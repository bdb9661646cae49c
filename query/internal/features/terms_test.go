package features

import (
	"slices"
	"testing"
	"time"
)

func termsOf(value any) (terms []string) {
	Encoder{Name: func(_ uint32, _, term string) { terms = append(terms, term) }}.encode([]string{"p"}, map[string]any{"p": value, "other": "x"})
	return terms
}

func TestValuesBecomeTerms(t *testing.T) {
	for _, c := range []struct {
		value any
		want  []string
	}{
		{nil, nil},
		{" ", nil},
		{"Dune", []string{"dune"}},
		{"C++", []string{"c", "c++"}},
		{"The Left Hand of Darkness (1969), Café", []string{"the", "left", "hand", "of", "darkness", "1969", "café"}},
		{"三体2", []string{"三", "体", "2", "三体2"}},
		{false, []string{"false"}},
		{[]any{"drama", true}, []string{"drama", "true"}},
	} {
		if got := termsOf(c.value); !slices.Equal(got, c.want) {
			t.Errorf("%v gives %q, want %q", c.value, got, c.want)
		}
	}
}

func TestNearerValuesShareMoreTerms(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2020, 3, n, 0, 0, 0, 0, time.UTC) }
	for _, c := range [][3]any{{int64(1995), 1997.0, int64(1500)}, {9.5, 9.6, -9.5}, {0.0, int64(0), 1.0}, {day(1), day(2), day(900)}} {
		shared := func(other any) int {
			return len(slices.DeleteFunc(termsOf(c[0]), func(term string) bool { return !slices.Contains(termsOf(other), term) }))
		}
		if shared(c[1]) <= shared(c[2]) {
			t.Errorf("%v shares %d terms with %v, and %d with %v", c[0], shared(c[1]), c[1], shared(c[2]), c[2])
		}
	}
}

func TestRepeatsAddUpAndExactNumbersKeepTheirValues(t *testing.T) {
	terms := Encoder{Exact: true}.encode([]string{"a", "b"}, map[string]any{"a": []any{"x", "x"}, "b": -2.5})
	if len(terms) != 3 || terms[0] != (term{First + 1, -2.5}) || terms[1].value+terms[2].value != 3 {
		t.Errorf("the terms are %v", terms)
	}
}
