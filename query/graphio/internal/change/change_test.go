package change

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzSignedLine(f *testing.F) {
	for _, line := range []string{"+ a b 2", "-\tSan Jose\tb", "+ a\tb", "- a", "+ a b -1", "+\t\tb"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if c, err := parseSignedLine(line); err == nil && (c.a == "" || !(c.weight > 0)) {
			t.Errorf("%q was accepted as %+v", line, c)
		}
	})
}

func TestChangesKeepTheirLineNumbers(t *testing.T) {
	changes := make(chan Change, 3)
	err := Scan(t.Context(), strings.NewReader("\ufeff+ a\r\n\r\n+ b\r+ c\n?"), "input", changes)
	if len(changes) != 3 || err == nil || !strings.HasPrefix(err.Error(), "input: line 5:") {
		t.Errorf("got %d changes, then %v", len(changes), err)
	}
}

func FuzzJSONChange(f *testing.F) {
	for _, line := range []string{
		`{"source":1,"target":"b","kinds":["u","i"],"add":1,"time":0}`, `[{"node":"a","features":{"1":2},"properties":{"p":1}},{"values":{"v":1}}]`,
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if _, err := new(parser).parseJSON(line); err == nil && !json.Valid([]byte(line)) {
			t.Errorf("%q was accepted", line)
		}
	})
}
