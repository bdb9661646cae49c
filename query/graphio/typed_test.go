package graphio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/input"
	"github.com/gelsumm/gelsumm/query/graphio/internal/mapping"
)

// transcript is a Sink that spells what it is given: "a-b", "a>b:weight#type@time", "a/kind" and "a.name=value".
type transcript struct {
	Sink
	items map[string]bool
}

func (s transcript) say(format string, args ...any) error {
	s.items[fmt.Sprintf(format, args...)] = true
	return nil
}

func (s transcript) AddNode(string) error           { return nil }
func (s transcript) DeclareType(string, bool) error { return nil }
func (s transcript) DeclareMeaning(name string, m query.Meaning) error {
	return s.say("#%s=%s", name, m)
}
func (s transcript) Directed(string) bool              { return false }
func (s transcript) Meaning(name string) query.Meaning { return new(query.Loader).Meaning(name) }
func (s transcript) SetKind(id, kind string) error     { return s.say("%s/%s", id, kind) }
func (s transcript) AddLabel(id, label string) error   { return s.say("%s+%s", id, label) }

func (s transcript) SetFeatures(id string, _ []uint32, values []float32) error {
	return s.say("%s%v", id, values)
}

func (s transcript) SetProperty(id, name string, value any) error {
	return s.say("%s.%s=%T(%v)", id, name, value, value)
}

func (s transcript) AddTypedEdge(e query.TypedEdge) error {
	text := e.Source + map[bool]string{false: "-", true: ">"}[e.Directed] + e.Target
	text = strings.TrimSuffix(fmt.Sprintf("%s:%v", text, e.Weight), ":1")
	if e.Type != "" {
		text += "#" + e.Type
	}
	if !e.Time.IsZero() {
		text += fmt.Sprint("@", e.Time.Unix())
	}
	return s.say("%s", text)
}

func checkTranscripts(t *testing.T, read reader, cases []fileCase) {
	for _, c := range cases {
		sink := transcript{items: map[string]bool{}}
		_, err := read(t.Context(), strings.NewReader(c.text), sink, c.options)
		c.compare(t, strings.Join(slices.Sorted(maps.Keys(sink.items)), " "), err)
	}
}

func TestTypedEdgeFiles(t *testing.T) {
	kinds, directed := Options{Kinds: []string{"u", "i"}}, Options{Directed: true}
	checkTranscripts(t, ReadEdges, []fileCase{
		{name: "kinds", text: "7 7 2\n", want: "i:7/i u:7-i:7:2 u:7/u", options: kinds},
		{name: "kinds in a list", text: "1 1\n2\n", want: "i:1/i u:1-i:1 u:1/u u:2/u", options: Options{Kinds: kinds.Kinds, Format: AdjacencyList}},
		{name: "kinds in a matrix", text: coordinate + "1 2 1\n1 1 3\n", want: "i:1/i i:2/i u:1-i:1:3 u:1/u", options: kinds},
		{name: "half a matrix", text: "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n", want: "1>2 2>1", options: directed},
		{name: "one kind", options: Options{Kinds: []string{"u"}}, want: "!two ends"},
		{name: "one type", text: "a b\n", want: "a>b#follows", options: Options{Directed: true, Type: "follows"}},
		{name: "triples", text: "1 r 2\n2 s 3\n", want: "1-2#r 2-3#s", options: Options{TypeColumn: "2"}},
		{name: "time first", text: "20 1 2\n", want: "1-2@20", options: Options{TimeColumn: "1"}},
		{name: "weight then time", text: "1 2 5 1700000000000\n", want: "1-2:5@1700000000", options: Options{TimeColumn: "4"}},
		{name: "times called start", text: "caller,callee,start,end\na,b,10,20\n", want: "a-b@10", options: Options{TimeColumn: "start"}},
		{name: "a type called value", text: "src,dst,value\na,b,3\n", want: "a-b#3", options: Options{TypeColumn: "value"}},
		{name: "dates in digits", text: "a b 19700102\n", want: "a-b@86400", options: Options{TimeColumn: "3"}},
		{name: "some directed", text: "src,dst,directed\na,b,true\nb,c,False\n", want: "a>b b-c", options: directed},
		{name: "JSON", text: `{"from":"a","to":"b","at":"1970-01-02"}` + "\n", want: "a-b@86400", options: Options{TimeColumn: "at"}},
		{name: "bad time", text: "a b 5\nb c soon\n", want: `!line 2…column 3…"soon"`, options: Options{TimeColumn: "3"}},
		{name: "a time for an end", text: "a b 5\n", want: "!holds an end", options: Options{Source: "1", TimeColumn: "1"}},
		{name: "no columns", text: "a b c\n", want: "!adjlist has no column", options: Options{Format: AdjacencyList, TimeColumn: "3"}},
	})
}

func TestDislikesInEveryFormatWithWeights(t *testing.T) {
	below := Options{DislikeBelow: new(3.0)}
	checkTranscripts(t, ReadEdges, []fileCase{
		{name: "table", text: "a b 3\na c 2.5\na d 0\na e -4\n", want: "a-b:3 a-c:2.5#dislike a-d#dislike a-e:4#dislike", options: below},
		{name: "matrix", text: ",a,b,c\na,0,1,4\nb,0,0,0\nc,0,0,0\n", want: "a>b#dislike a>c:4", options: below},
		{name: "Matrix Market", text: coordinate + "3 3 2\n1 2 2\n1 3 5\n", want: "1>2:2#dislike 1>3:5", options: below},
		{name: "pattern", text: "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n2 1\n", want: "!gives none", options: below},
		{name: "document", text: "digraph { a -> b [weight=2]; a -> c }", want: "a>b:2#dislike a>c", options: below},
		{name: "adjacency list", text: "a b c\n", want: "!gives none", options: Options{Format: AdjacencyList, DislikeBelow: new(3.0)}},
		{name: "negative above it", text: "a b -1\n", want: "!negative", options: Options{DislikeBelow: new(-2.0)}},
	})
}

func TestDeclaredNodesFollowTheirEdges(t *testing.T) {
	declare := func(ctx context.Context, r io.Reader, sink Sink, o Options) (Report, error) {
		return read(ctx, r, sink, input.Options(o), func(in *input.Input, sink mapping.Sink) error {
			m, loop, directed := mapping.New(in, sink), mapping.Between("1", "1"), mapping.Between("1", "2")
			directed.Directed = true
			return errors.Join(m.AddLabel("1", "x"), m.AddLabel("lone", "x"), m.AddEdge(&loop), m.AddEdge(&directed), m.SetProperty("2", "p", true), m.Finish())
		})
	}
	checkTranscripts(t, declare, []fileCase{
		{name: "kinds", want: "i:1+x i:1/i i:2.p=bool(true) i:2/i u:1+x u:1-i:1 u:1/u u:1>i:2", options: Options{Kinds: []string{"u", "i"}}},
		{name: "undirected", want: "1+x 1-1 1-2 2.p=bool(true) lone+x", options: Options{Undirected: true}},
	})
}

func TestPropertyFiles(t *testing.T) {
	all := Options{Properties: []string{"all"}}
	checkTranscripts(t, ReadNodes, []fileCase{
		{name: "unasked", text: "id,title,price\na,Up,5\n", want: "a[5]"},
		{name: "chosen", text: "id,category,price,age\na,film,5,3\n", want: "a.category=string(film) a.price=int64(5) a[3]",
			options: Options{Properties: []string{"category", "PRICE"}}},
		{name: "types", text: "id,f,b,zip,t\na,1,TRUE,02139,NA\nb,2.5,NA,,x\n", options: all,
			want: "a.b=bool(true) a.f=float64(1) a.t=string(NA) a.zip=string(02139) b.f=float64(2.5) b.t=string(x)"},
		{name: "declared", text: "id,n:string,m\na,1,7.0\n", want: "a.m=int64(7) a.n=string(1)", options: Options{Properties: []string{"n", "m:int"}}},
		{name: "decimal comma", text: "id;price\na;1,5\n", want: "a.price=float64(1.5)", options: all},
		{name: "JSON", text: `{"id":1,"code":"12","n":12}` + "\n", want: "1.code=string(12) 1.n=int64(12)", options: all},
		{name: "late text", text: "id,n\n" + strings.Repeat("a,1\n", 1000) + "b,one\n", want: "!line 1002…--properties n:text", options: all},
		{name: "of a kind", text: "id,title\n7,Up\n", want: "i:7.title=string(Up) i:7/i", options: Options{Kind: "i", Properties: all.Properties}},
	})
}

// imported makes a database of what load gives it, and calls use on a snapshot.
func imported(t *testing.T, load func(*query.Loader) error, use func(*query.Snapshot)) {
	t.Helper()
	db, err := query.Open("", &query.Options{InMemory: true})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err = db.Import(t.Context(), load, nil); err == nil {
		err = db.View(t.Context(), func(s *query.Snapshot) error { use(s); return nil })
	}
	if err != nil {
		t.Fatal(err)
	}
}

func spell(s *query.Snapshot) (lines []string) {
	for _, t := range s.Types() {
		if t.Edges > 0 {
			lines = append(lines, fmt.Sprintf("%q means %s", t.Name, t.Meaning))
		}
	}
	for node := range s.Nodes() {
		lines = append(lines, fmt.Sprintf("%q %q %q %q", node.ID, node.Kind, node.Labels, node.Split))
		for name, value := range s.Properties(node.ID) {
			lines = append(lines, fmt.Sprintf("%q %q %T %v", node.ID, name, value, value))
		}
		for e := range s.EdgesOf(node.ID, query.Out) {
			lines = append(lines, fmt.Sprint(e))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestExportsImportAsTheSameGraph(t *testing.T) {
	at := time.UnixMilli(1700000000123)
	for _, edges := range [][]query.TypedEdge{
		{{Source: "b", Target: "a", Weight: 2, Directed: true}},
		{{Source: "b", Target: "a", Weight: 1, Time: at}, {Source: "=c", Target: "a", Weight: 1}},
		{{Source: "b", Target: "a", Weight: 1, Type: "@x", Directed: true}, {Source: "a", Target: "b", Weight: 3, Type: "7", Time: at}, {Source: "a", Target: "b", Weight: 1}},
	} {
		imported(t, func(l *query.Loader) error {
			err := errors.Join(l.SetKind("a", "user"), l.AddLabel("a", "x"), l.AddLabel("a", "+y"), l.SetSplit("b", "test"), l.AddNode("lone"))
			for name, value := range map[string]any{"zip": "007", "n": "12", "label": "-", "zero": 0, "f": 5.0, "tiny": -1e-9, "no": false, "=a:int": "=1+1", "type": "t"} {
				err = errors.Join(err, l.SetProperty("b", name, value))
			}
			for _, e := range edges {
				err = errors.Join(err, l.AddTypedEdge(e))
			}
			return err
		}, func(original *query.Snapshot) {
			for i, format := range formats.Edges[:5] {
				var edgeFile, nodeFile bytes.Buffer
				err := WriteEdges(t.Context(), &edgeFile, format, original)
				if err := errors.Join(err, WriteNodes(t.Context(), &nodeFile, formats.Nodes[max(i-1, 0)], original)); err != nil {
					t.Fatal(format, err)
				}
				imported(t, func(l *query.Loader) error {
					_, nodeErr := ReadNodes(t.Context(), &nodeFile, l, Options{Name: string(format), Properties: []string{"all"}})
					_, edgeErr := ReadEdges(t.Context(), &edgeFile, l, Options{})
					return errors.Join(nodeErr, edgeErr)
				}, func(again *query.Snapshot) {
					if got, want := spell(again), spell(original); !slices.Equal(got, want) {
						t.Errorf("%s: got\n%s\nwant\n%s", format, strings.Join(got, "\n"), strings.Join(want, "\n"))
					}
				})
			}
		})
	}
}

func TestMeaningsComeBackUnasked(t *testing.T) {
	for _, meanings := range []map[string]query.Meaning{
		{"blocked": query.Hide, "skipped": query.Dislike, "": query.Interest},
		{"": query.Hide},
		{"hide": query.Interest},
		{"hide": query.Hide, "dislike": query.Dislike}, // which need no column
	} {
		imported(t, func(l *query.Loader) (err error) {
			for name, meaning := range meanings {
				err = errors.Join(err, l.AddTypedEdge(query.TypedEdge{Source: "a", Target: "b", Type: name, Weight: 1}), l.DeclareMeaning(name, meaning))
			}
			return err
		}, func(original *query.Snapshot) {
			for _, edgeType := range original.Types() {
				if edgeType.Meaning != meanings[edgeType.Name] {
					t.Errorf("%v: %q means %s", meanings, edgeType.Name, edgeType.Meaning)
				}
			}
			for _, format := range append(formats.Edges[:5:5], GraphML) {
				var file bytes.Buffer
				var err error
				if format == GraphML {
					err = WriteGraphML(t.Context(), &file, original, GraphMLOptions{})
				} else {
					err = WriteEdges(t.Context(), &file, format, original)
				}
				imported(t, func(l *query.Loader) error {
					_, readErr := ReadEdges(t.Context(), &file, l, Options{})
					return errors.Join(err, readErr)
				}, func(again *query.Snapshot) {
					if got, want := spell(again), spell(original); !slices.Equal(got, want) {
						t.Errorf("%s: got %q, want %q", format, got, want)
					}
				})
			}
		})
	}
}
