package graphio

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestWritePoints(t *testing.T) {
	points := []Point{{ID: "=A1", X: -0.5, Y: 2, Label: "a,b", Cluster: 3}}
	write := func(format Format) []byte {
		var file bytes.Buffer
		if err := WritePoints(t.Context(), &file, format, slices.Values(points)); err != nil {
			t.Fatalf("%s: %v", format, err)
		}
		return file.Bytes()
	}
	for format, want := range map[Format]string{
		TSV:       "id\tx\ty\tkind\tlabel\tcluster\n'=A1\t-0.5\t2\t\ta,b\t3\n",
		CSV:       "id,x,y,kind,label,cluster\n'=A1,-0.5,2,,\"a,b\",3\n",
		JSONLines: `{"id":"=A1","x":-0.5,"y":2,"kind":"","label":"a,b","cluster":3}` + "\n",
	} {
		if got := string(write(format)); got != want {
			t.Errorf("%s: got %q, want %q", format, got, want)
		}
	}
	file := bytes.NewReader(write(Parquet))
	if got, err := parquet.Read[Point](file, file.Size()); err != nil || !slices.Equal(got, points) {
		t.Errorf("parquet: %v, %v", got, err)
	}
	if err := WritePoints(t.Context(), io.Discard, TSV, slices.Values([]Point{{ID: "a", Label: "b\tc"}})); err == nil {
		t.Error("a tab was written into a TSV's cell")
	}
}
