package table

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzSplit checks that what encoding/csv writes splits back into the same fields.
func FuzzSplit(f *testing.F) {
	f.Add("a", `say "b", twice`, "c\n\nd")
	f.Add(" a", "", `"`)
	f.Fuzz(func(t *testing.T, a, b, c string) {
		want := []string{a, b, c}
		if all := a + b + c; strings.ContainsAny(all, "\r\x00{\ufeff") || !utf8.ValidString(all) ||
			slices.ContainsFunc(want, func(s string) bool {
				return !strings.HasSuffix(s, strings.TrimSpace(s)) || s != "" && strings.TrimSpace(s) == ""
			}) {
			t.Skip("these are read differently on purpose")
		}
		var file bytes.Buffer
		if err := csv.NewWriter(&file).WriteAll([][]string{want}); err != nil {
			t.Fatal(err)
		}
		lines := NewLines(&file)
		line, _ := lines.Next()
		splitter := Splitter{Delimiter: ',', Lines: lines, Most: 3}
		if got, err := splitter.Split(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	})
}

func TestLineEndingAcrossBlocks(t *testing.T) {
	lines := NewLines(strings.NewReader(strings.Repeat("x", blockSize-1) + "\r\ny"))
	first, _ := lines.Next()
	if second, _ := lines.Next(); len(first) != blockSize-1 || second != "y" || lines.Number != 2 {
		t.Errorf("got %d bytes, then %q as line %d", len(first), second, lines.Number)
	}
}
