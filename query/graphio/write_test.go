package graphio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npz"
	"github.com/parquet-go/parquet-go"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
)

type matrix struct {
	ids     []string
	numbers []float32
}

func (m matrix) Len() int { return len(m.ids) }
func (m matrix) Dim() int { return len(m.numbers) / len(m.ids) }
func (m matrix) All() iter.Seq2[string, []float32] {
	return func(yield func(string, []float32) bool) {
		reused := make([]float32, m.Dim())
		for i, id := range m.ids {
			copy(reused, m.numbers[i*m.Dim():])
			if !yield(id, reused) {
				return
			}
		}
	}
}

func randomMatrix(rows, dim int) (m matrix) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		m.ids = append(m.ids, "é"+strconv.Itoa(i))
		for range dim {
			m.numbers = append(m.numbers, float32(random.NormFloat64()/5))
		}
	}
	return m
}

func written(t *testing.T, format Format, vectors Vectors) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := WriteVectors(t.Context(), &file, format, vectors); err != nil {
		t.Fatalf("%s: %v", format, err)
	}
	return file.Bytes()
}

func TestVectorText(t *testing.T) {
	m := matrix{[]string{"007", "=A1"}, []float32{0.5, -2, 0, 0.0625}}
	for format, want := range map[Format]string{
		Word2Vec:       "2 2\n007 0.5 -2.0\n=A1 0.0 0.0625\n",
		Word2VecBinary: "2 2\n007 \x00\x00\x00\x3f\x00\x00\x00\xc0\n=A1 \x00\x00\x00\x00\x00\x00\x80\x3d\n",
		TSV:            "id\td0\td1\n007\t0.5\t-2.0\n'=A1\t0.0\t0.0625\n",
		CSV:            "id,d0,d1\n007,0.5,-2.0\n'=A1,0.0,0.0625\n",
		JSONLines:      `{"id":"007","vector":[0.5,-2.0]}` + "\n" + `{"id":"=A1","vector":[0.0,0.0625]}` + "\n",
	} {
		if got := string(written(t, format, m)); got != want {
			t.Errorf("%s: got %q, want %q", format, got, want)
		}
	}
}

func TestVectorsReadBackExactly(t *testing.T) {
	m := randomMatrix(1500, 100) // more batches than the ring holds on a small machine
	check := func(format Format, got matrix, err error) {
		if err != nil || !slices.Equal(got.ids, m.ids) || !slices.Equal(got.numbers, m.numbers) {
			t.Errorf("%s reads back differently: %v", format, err)
		}
	}
	var text, columns, arrays matrix
	for _, line := range strings.Split(string(written(t, Word2Vec, m)), "\n")[1 : 1+m.Len()] {
		words := strings.Fields(line)
		text.ids = append(text.ids, words[0])
		for _, word := range words[1:] {
			x, _ := strconv.ParseFloat(word, 32)
			text.numbers = append(text.numbers, float32(x))
		}
	}
	check(Word2Vec, text, nil)

	file := bytes.NewReader(written(t, Parquet, m))
	rows, err := parquet.Read[struct {
		ID     string    `parquet:"id"`
		Vector []float32 `parquet:"vector,list"`
	}](file, file.Size())
	for _, row := range rows {
		columns.ids, columns.numbers = append(columns.ids, row.ID), append(columns.numbers, row.Vector...)
	}
	check(Parquet, columns, err)

	file = bytes.NewReader(written(t, NPZ, m))
	archive, err := npz.NewReader(file, file.Size())
	if err == nil {
		err = errors.Join(archive.Read("IDs.npy", &arrays.ids), archive.Read("data.npy", &arrays.numbers))
	}
	for i, id := range arrays.ids {
		arrays.ids[i] = strings.TrimRight(id, "\x00")
	}
	check(NPZ, arrays, err)
}

func TestIDs(t *testing.T) {
	for _, c := range []struct {
		format   Format
		id, want string
	}{
		{Word2Vec, "a b", "use tsv"}, {Word2VecBinary, "a\u00a0b", "use tsv"}, {TSV, "a\tb", "use jsonl"}, {NPZ, "a\x00", "use jsonl"},
	} {
		if err := WriteVectors(t.Context(), io.Discard, c.format, matrix{[]string{c.id}, []float32{1}}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q as %s: %v", c.id, c.format, err)
		}
	}
}

type overstated struct{ matrix }

func (o overstated) Len() int { return o.matrix.Len() + 1 }

func TestMissingVectorsAreAnError(t *testing.T) {
	for _, format := range formats.Vectors {
		if err := WriteVectors(t.Context(), io.Discard, format, overstated{randomMatrix(2, 2)}); err == nil {
			t.Errorf("%s: no error", format)
		}
	}
}

func TestEdgesReadBack(t *testing.T) {
	edges := slices.Values([]query.Edge{{A: "007", B: "7", Weight: 1.7e9}, {A: "7", B: "zoë", Weight: 0.1}})
	for _, format := range formats.Edges {
		var file bytes.Buffer
		if err := WriteSuperedges(t.Context(), &file, format, edges); err != nil {
			t.Fatal(err)
		}
		want := fileCase{name: string(format), want: "007-7:1.7e+09|7-zoë:0.1"}
		want.check(t, ReadEdges, bytes.NewReader(file.Bytes()))
		want.check(t, ReadEdges, &file) // a stream, which cannot seek
	}
}

func TestOutputFormat(t *testing.T) {
	for name, want := range map[string]Format{"v.txt": Word2Vec, "-": Word2Vec, "V.CSV.gz": CSV, "v.bin": Word2VecBinary, "v.xlsx": ""} {
		if got, err := VectorFormat(name, ""); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func BenchmarkWriteVectors(b *testing.B) {
	m := randomMatrix(20_000, 128)
	for _, format := range formats.Vectors {
		b.Run(fmt.Sprint(format), func(b *testing.B) {
			for b.Loop() {
				if err := WriteVectors(b.Context(), io.Discard, format, m); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
