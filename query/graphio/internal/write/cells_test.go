package write

import "testing"

func TestFormulasGetAnApostrophe(t *testing.T) {
	for id, want := range map[string]string{"-12": "-12", "-1+A1": "'-1+A1", "@x": "'@x", " +x": "' +x", `=F("a",1)`: `"'=F(""a"",1)"`, "a=b": "a=b"} {
		if got := string(appendCell(nil, id, csvSpecials)); got != want {
			t.Errorf("%q in CSV is %s, want %s", id, got, want)
		}
	}
}
