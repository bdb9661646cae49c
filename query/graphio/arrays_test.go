package graphio

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/gelsumm/gelsumm/query"
)

const arrayFiles = "testdata/arrays"

// factSink spells what it is given as testdata/arrays/write.py does.
type factSink struct {
	plainLoader
	facts map[string]bool
}

func (s *factSink) AddNode(id string) error { s.facts["node "+id] = true; return nil }

func (s *factSink) AddTypedEdge(e query.TypedEdge) error {
	fact := fmt.Sprintf("edge %s %s %.6g", e.Source, e.Target, e.Weight)
	if e.Type != "" {
		fact += fmt.Sprintf(" %s %d", e.Type, e.Time.UnixMilli())
	}
	s.facts[fact], s.facts["node "+e.Source], s.facts["node "+e.Target] = true, true, true
	return nil
}

func (s *factSink) SetFeatures(id string, indices []uint32, values []float32) error {
	for i, index := range indices {
		s.facts[fmt.Sprintf("feature %s %d %.6g", id, index, values[i])] = true
	}
	return s.AddNode(id)
}

func arrayFile(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join(arrayFiles, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestFilesGiveWhatTheirLibrariesRead(t *testing.T) {
	var cases []struct {
		Path     string
		Features bool
		Options  Options
		Facts    []string
	}
	if err := json.Unmarshal([]byte(arrayFile(t, "want.json")), &cases); err != nil || len(cases) == 0 {
		t.Fatal(len(cases), err)
	}
	for _, c := range cases {
		path, part := splitPart(filepath.Join(arrayFiles, c.Path))
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		sources := map[string]io.Reader{"file": file, "zip": strings.NewReader(zippedPath(t, path))}
		if data, err := os.ReadFile(path); err == nil {
			sources["gzip from a pipe"] = pipe(zipped(string(data)))
		}
		for how, source := range sources {
			read, sink := ReadEdges, &factSink{facts: map[string]bool{}}
			c.Options.Part, c.Options.Undirected = part, how == "gzip from a pipe" && !c.Options.Directed // which cannot be searched for asymmetry first
			if c.Features {
				read = ReadFeatures
			}
			_, err := read(t.Context(), source, sink, c.Options)
			if got := slices.Sorted(maps.Keys(sink.facts)); err != nil || !slices.Equal(got, c.Facts) {
				t.Errorf("%s, %s: %v\n got %q\nwant %q", c.Path, how, err, got, c.Facts)
			}
		}
	}
}

func pipe(text string) io.Reader { return io.MultiReader(strings.NewReader(text)) }

func integers(shape string, values ...int32) string {
	return npyFile("<i4", "False", shape, binary.LittleEndian, values)
}

func csrFile(shape, starts, columns []int32) string {
	list := func(values []int32) string { return integers(fmt.Sprint(len(values), ","), values...) }
	return zipOf("format.npy", npyFile("|S3", "False", "", binary.LittleEndian, []byte("csr")), "shape.npy", list(shape),
		"indptr.npy", list(starts), "indices.npy", list(columns), "data.npy", list(slices.Repeat([]int32{1}, len(columns))))
}

var arrayCases = []fileCase{
	{name: "2 by 2", text: integers("2, 2", 1, 2, 3, 4), want: "!either way…--source 1 --target 2"},
	{name: "2 by 2 in rows", text: integers("2, 2", 1, 2, 3, 4), want: "1-2|3-4", options: Options{Source: "1", Target: "2"}},
	{name: "2 by 2 by name", text: integers("2, 2", 1, 2, 3, 4), want: "1-3|2-4", options: Options{Name: "edge_index.npy"}},
	{name: "triples", text: integers("3, 3", 1, 2, 3, 4, 5, 6, 7, 8, 9), want: `!"1 2 3"…--weight 3…--target 3`},
	{name: "triples settled", text: integers("1, 3", 1, 2, 3), want: "1-2:3", options: Options{Source: "1", Target: "2", Weight: "3"}},
	{name: "fractions", text: npyFile("<f4", "False", "1, 2", binary.LittleEndian, []float32{0.5, 1}), want: "!--features"},
	{name: "named by the nodes", text: integers("2, 1", 0, 2), want: "a-c", options: Options{RowIDs: []string{"a", "b", "c"}}},
	{name: "past the nodes", text: integers("2, 1", 0, 2), want: "!node 2…--nodes", options: Options{RowIDs: []string{"a", "b"}}},
	{name: "two arrays in a file", text: integers("2, 1", 0, 2) + integers("2, 1", 0, 3), want: "!more data"},
	{name: "cut short", text: integers("2, 900000000000", 0, 2), want: "!cut short"},
	{name: "two arrays in an npz", text: zipOf("a.npy", "", "b.npy", ""), want: `!2 arrays…"input#a"`},
	{name: "one chosen", text: zipOf("a.npy", "", "b.npy", integers("2, 1", 0, 2)), want: "0-2", options: Options{Part: "b"}},
	{name: "repeats add up", text: csrFile([]int32{3, 3}, []int32{0, 3, 3, 3}, []int32{2, 1, 2}), want: "0-1|0-2:2"},
	{name: "index outside", text: csrFile([]int32{2, 2}, []int32{0, 1, 1}, []int32{2}), want: "!damaged…index 2"},
	{name: "starts fall", text: csrFile([]int32{2, 2}, []int32{0, 1, 0}, []int32{1, 0}), want: "!damaged"},
	{name: "entries in no row", text: csrFile([]int32{2, 2}, []int32{0, 1, 1}, []int32{1, 0}), want: "!no row"},
	{name: "too large", text: csrFile([]int32{1, 1 << 30}, []int32{0, 0}, nil), want: "!limit"},
	{name: "too empty", text: csrFile([]int32{1, 1 << 27}, []int32{0, 0}, nil), want: "!isolated"},
	{name: "complex", text: "%%MatrixMarket matrix coordinate complex hermitian\n2 2 1\n2 1 1 3\n", want: "!complex…--weight none"},
	{name: "complex ignored", text: "%%MatrixMarket matrix array complex hermitian\n2 2\n0 0\n0 3\n0 0\n", want: "1-2", options: Options{Weight: "none"}},
	{name: "skew", text: "%%MatrixMarket matrix array real skew-symmetric\n3 3\n0\n-1\n2\n", want: "1-3|2-3", options: Options{Weight: "none"}},
}

func TestArraysOfEdges(t *testing.T) {
	for _, c := range append(arrayCases, fileCase{name: "dia", text: arrayFile(t, "dia.npz"), want: "!tocsr"}) {
		c.check(t, ReadEdges, strings.NewReader(c.text))
	}
}

func TestLateColumns(t *testing.T) {
	const early = 1500
	type row struct {
		ID   string   `parquet:"id"`
		Late *float64 `parquet:"late,optional"`
		Z    float64  `parquet:"z"`
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, append(slices.Repeat([]row{{ID: "a", Z: 1}}, early), row{"b", new(7.0), 1})); err != nil {
		t.Fatal(err)
	}
	const nodes = "a////[1][1]|b////[0 1][7 1]"
	weights := strings.Repeat(`{"src":"a","dst":"b"}`+"\n", early) + `{"src":"b","dst":"c","rating":3}`
	for _, c := range []struct {
		read                 reader
		text, want, fromPipe string
		options              Options
	}{
		{ReadEdges, weights, "!holds ratings", `!line 1501…"rating"…pipe`, Options{}},
		{ReadEdges, weights, "a-b|b-c:3", "a-b|b-c:3", Options{Weight: "rating"}},
		{ReadEdges, strings.Replace(weights, "rating", "note", 1), "a-b|b-c", "a-b|b-c", Options{}},
		{ReadFeatures, strings.Repeat(`{"id":"a","z":1}`+"\n", early) + `{"id":"b","z":1,"late":7}`, nodes, "!pipe", Options{}},
		{ReadNodes, strings.Repeat(`{"id":"a","z":1,"late":null}`+"\n", early) + `{"id":"b","z":1,"late":7}`, nodes, "!pipe", Options{}},
		{ReadFeatures, "id,late,z\n" + strings.Repeat("a,,1\n", early) + "b,7,1\n", nodes, "!pipe", Options{}},
		{ReadFeatures, file.String(), nodes, "!pipe", Options{}},
		{ReadFeatures, strings.Repeat(`{"id":"a","v":[1],"z":1}`+"\n", early) + `{"id":"b","v":[1,2],"z":1}`, "!line 1501…2 numbers", "!2 numbers", Options{}},
	} {
		name := fmt.Sprintf("%.40q", c.text)
		fileCase{name: name, want: c.want, options: c.options}.check(t, c.read, strings.NewReader(zipped(c.text)))
		fileCase{name: name + " piped", want: c.fromPipe, options: c.options}.check(t, c.read, pipe(c.text))
	}
}

func TestFolders(t *testing.T) {
	part, other := arrayFile(t, "int96.parquet"), arrayFile(t, "nested.parquet")
	alone, err := load(ReadEdges, strings.NewReader(part), Options{})
	if err != nil {
		t.Fatal(err)
	}
	for want, files := range map[string]map[string]string{
		alone:                          {"part-0": part, "_SUCCESS": "", ".part-0.crc": "x"},
		`!"b.parquet"…its columns are`: {"a.parquet": part, "b.parquet": other},
		`!"b.csv" is not Parquet`:      {"a.parquet": part, "b.csv": "a,b\n"},
		`!"b.parquet"…cut short`:       {"a.parquet": part, "b.parquet": part[:100]},
		"!Delta":                       {"a.parquet": part, "_delta_log": ""},
		"!no Parquet files":            {"_SUCCESS": ""},
	} {
		root := t.TempDir()
		for name, data := range files {
			if err := os.WriteFile(filepath.Join(root, name), []byte(data), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		directory, err := os.Open(root)
		if err != nil {
			t.Fatal(err)
		}
		defer directory.Close()
		fileCase{name: want, want: want}.check(t, ReadEdges, directory)
	}
}

func FuzzArrayEdges(f *testing.F) { fuzzReader(f, ReadEdges, "", arrayCases) }

// FuzzSparse changes the arrays inside an archive, whose checksums would stop changes from outside.
func FuzzSparse(f *testing.F) {
	f.Add("csr", []byte(integers("2,", 2, 2)), []byte(integers("3,", 0, 1, 2)), []byte(integers("2,", 1, 0)), []byte(integers("2,", 1, 1)))
	f.Add("coo", []byte(integers("2,", 2, 3)), []byte(integers("2,", 0, 1)), []byte(integers("2,", 1, 0)), []byte(integers("2,", 1, 1)))
	f.Fuzz(func(t *testing.T, layout string, shape, major, minor, data []byte) {
		file := zipOf("format.npy", npyFile("|S3", "False", "", binary.LittleEndian, []byte(layout)), "shape.npy", string(shape),
			"indptr.npy", string(major), "row.npy", string(major), "indices.npy", string(minor), "col.npy", string(minor), "data.npy", string(data))
		checkErrorHasPlace(t, ReadEdges, file)
		checkErrorHasPlace(t, ReadFeatures, file)
	})
}
