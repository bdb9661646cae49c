package graphio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gelsumm/gelsumm/query"
)

// fullTranscript also lists the nodes, and sorts the ends of an undirected one.
type fullTranscript struct{ transcript }

func (s fullTranscript) AddNode(id string) error { return s.say("%s", id) }

func (s fullTranscript) AddTypedEdge(e query.TypedEdge) error {
	if !e.Directed {
		e.Source, e.Target = min(e.Source, e.Target), max(e.Source, e.Target)
	}
	return s.transcript.AddTypedEdge(e)
}

func libraryFiles(t testing.TB) map[string]string {
	wants, _ := filepath.Glob("testdata/documents/*.want")
	if len(wants) == 0 {
		t.Fatal("no files")
	}
	files := map[string]string{}
	for _, want := range wants {
		for _, path := range []string{want, strings.TrimSuffix(want, ".want")} {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files[path] = strings.ReplaceAll(string(text), "\r\n", "\n")
		}
	}
	return files
}

// The files have no name, so their content alone tells the format.
func TestFilesOfNetworkxAndIgraph(t *testing.T) {
	files := libraryFiles(t)
	for path, text := range files {
		if strings.HasSuffix(path, ".want") {
			continue
		}
		for how, saved := range map[string]string{"plain": text, "gzip": zipped(text), "CRLF and BOM": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			sink := fullTranscript{transcript{items: map[string]bool{}}}
			_, err := ReadEdges(t.Context(), strings.NewReader(saved), sink, Options{})
			want := strings.Split(strings.TrimSpace(files[path+".want"]), "\n")
			if diff := cmp.Diff(want, slices.Sorted(maps.Keys(sink.items))); err != nil || diff != "" {
				t.Errorf("%s, %s: %v\n%s", path, how, err, diff)
			}
		}
	}
}

func graphML(body string) string { return "<graphml>\n" + body + "\n</graphml>\n" }

const (
	abEdge   = `<edge source="a" target="b"/>`
	gmlNodes = "graph [ node [ id 1 label \"a\" ] node [ id 2 label \"b\" ]\n"
)

var (
	sif = Options{Name: "g.sif"}

	documentCases = []fileCase{
		{name: "GraphML defaults", want: "a.on=bool(true) a>b:2 b.on=bool(false)", text: graphML(`<key id="w" for="edge" attr.name="Weight" attr.type="int"><default>2</default></key>
			<key id="o" attr.name="on" attr.type="boolean"><default>true</default></key><graph edgedefault="directed">` + abEdge + `<node id="a"/><node id="b"><data key="o">0</data></node></graph>`)},
		{name: "GraphML both ways", want: "a>b b>a b>c", text: graphML(`<graph>` + abEdge + `<edge source="b" target="c" directed="true"/></graph>`)},
		{name: "GraphML undirected", want: "a-b", text: graphML(`<graph edgedefault="directed">` + abEdge + `</graph>`), options: Options{Undirected: true}},
		{name: "GraphML of yEd", want: "a-b a.label=string(Top)", text: graphML(`<graph><node id="a"><data key="g"><y:Shape><y:NodeLabel>Top<y:Model/></y:NodeLabel></y:Shape></data><graph>` + abEdge + `</graph></node></graph>`)},
		{name: "GraphML labels", want: "a+x b+1 b+y", text: graphML(`<graph><node id="a"><data key="label">x</data></node><node id="b"><data key="labels">["y",1]</data></node></graph>`)},
		{name: "a chosen label and id", want: "Al+x", text: graphML(`<graph><node id="a"><data key="club">x</data><data key="n">Al</data></node></graph>`), options: Options{Label: "club", ID: "n"}},
		{name: "a duration", want: "a-b", text: graphML(`<graph><edge source="a" target="b"><data key="time">3.5</data></edge></graph>`)},
		{name: "a missing weight", want: `!--weight km…none`, text: graphML(`<graph>` + abEdge + `</graph>`), options: Options{Weight: "km"}},
		{name: "a negative weight", want: "!line 2…negative…--weight none", text: graphML(`<graph><edge source="a" target="b"><data key="weight">-1</data></edge></graph>`)},
		{name: "Latin-1", want: "a-é", text: `<?xml version="1.0" encoding="ISO-8859-1"?>` + graphML("<graph><edge source='a' target='\xe9'/></graph>")},
		{name: "undeclared Latin-1", want: "!UTF-8", text: graphML("<graph><edge source='a' target='\xe9'/></graph>")},
		{name: "hyperedge", want: "!hyperedge", text: graphML(`<graph><hyperedge/></graph>`)},
		{name: "two graphs", want: "!more than one graph", text: graphML(`<graph/><graph/>`)},
		{name: "external entity", want: "!never expanded", text: `<!DOCTYPE graphml [<!ENTITY e SYSTEM "testdata/documents/write.py">]>` + graphML(`<graph><node id="a"><data key="k">&e;</data></node></graph>`)},
		{name: "internal entity", want: "!never expanded", text: `<!DOCTYPE graphml [<!ENTITY e "b">]>` + graphML(`<graph><node id="&e;"/></graph>`)},
		{name: "other XML", want: "!<rss>", text: "<?xml version=\"1.0\"?>\n<rss>\n</rss>\n"},

		{name: "GEXF", want: "a.label=string(Al) a.x=float64(1) a>b:2#k@1704067200 b>a:2#k@1704067200", text: `<gexf><graph><nodes><node id="a" label="Al"><viz:position x="1"/></node></nodes>
			<edges><edge source="a" target="b" type="mutual" weight="2" kind="k" start="2024-01-01"/></edges></graph></gexf>`},

		{name: "GML", want: "a>b:3", text: "# c\nCreator \"x\"\n" + gmlNodes + "edge [ source 1 target 2 value 3 graphics [ a 1 ] ] directed 1 ]\n"},
		{name: "GML, like labels", want: "1-2 1.label=string(a) 2.label=string(a)", text: `graph[node[id 1 label"a"]node[id 2 label"a"]edge[source 1 target 2]]`},
		{name: "GML by id", want: "1-2 1.label=string(a) 2.label=string(b)", text: gmlNodes + "edge [ source 1 target 2 ] ]", options: Options{ID: "id"}},
		{name: "GML, stray end", want: `!"3"…no node`, text: gmlNodes + "edge [ source 1 target 3 ] ]"},
		{name: "GML, like ids", want: "!line 2…two nodes", text: gmlNodes + "node [ id 1 ] ]"},
		{name: "GML, cut", want: "!cut short", text: gmlNodes},

		{name: "Pajek lists", want: "1-2 1-3", text: "*Vertices 3\n*Arcs\n*Edgeslist\n1 2 3\n"},
		{name: "Pajek relations", want: "1-2#2 1>2:3#likes", text: "*Vertices 2\n*Arcs :1 \"likes\"\n1 2 3 c Blue\n*Edges\n2: 1 2 [1-4]\n*Partition p\n*Vertices 2\n1\n2\n"},
		{name: "Pajek matrix", want: "1>2:2 2>1", text: "*Vertices 2\n*Matrix\n0 2\n1 0\n"},
		{name: "Pajek, two modes", want: "1-3 1.mode=int64(1) 2.mode=int64(2) 3.mode=int64(2)", text: "*Vertices 3 1\n*Matrix\n0 1\n"},
		{name: "Pajek, short matrix", want: "!2 rows of 2", text: "*Vertices 2\n*Matrix\n0 2\n"},
		{name: "Pajek, stray end", want: "!line 3…2 vertices", text: "*Vertices 2\n*Edges\n0 1\n"},
		{name: "Pajek, absurd count", want: "!limit", text: "*Vertices 2000000000\n*Edges\n"},

		{name: "DOT", want: "a>b:2 a>c:2 b>d:2 c>d:2 d>e:5 e.shape=string(box)", text: "// c\ndigraph \"G 1\"\n{ edge [weight=2]; a:p -> {b \"c\"} -> d\n subgraph s { node [shape=box] d -> e [weight=5] } }"},
		{name: "DOT, strict", want: "a-b:2", text: "strict graph { a -- b [weight=5]; b -- a [weight=2]; a -- b }"},
		{name: "DOT, HTML", want: "a-b a.label=string(<b>{</b>)", text: "graph { a [label=<<b>{</b>>] /* { */ a -- b }"},
		{name: "DOT, Latin-1", want: "a-é", text: "graph { charset=latin1; a -- \"\xe9\" }"},
		{name: "DOT, wrong operator", want: "!->", text: "digraph { a -- b }"},
		{name: "DOT, cut", want: "!cut short", text: "digraph { a -> b"},

		{name: "SIF", want: "a-b#pp a-c#pp", text: "a pp b  c\nd\n", options: sif},
		{name: "SIF with tabs", want: "a 1-b#binds to", text: "source\tinteraction\ttarget\na 1\tbinds to\tb\n", options: sif},
		{name: "SIF with scores", want: "!--type-column 2", text: "a pp b 0.5\n", options: sif},

		{name: "N-Quads", want: "_:b.ba13ea10bc89>x:é#x:p x:a.x:n=int64(5) x:a.x:t=string(\"hi\") x:a>_:b.ba13ea10bc89#x:p", text: "# c\n<x:a> <x:p> _:b <x:g> .\n_:b <x:p> <x:\\u00e9> . # c\n" +
			`<x:a> <x:t> "\"hi\""@en .` + "\n" + `<x:a> <x:n> "5"^^<http://www.w3.org/2001/XMLSchema#integer> .` + "\n"},
		{name: "N-Triples, broken", want: "!line 2", text: "<x:a> <x:p> <x:b> .\n<x:a> <x:p>\n"},
		{name: "Turtle", want: "!Turtle", text: "@prefix x: <x:> .\nx:a x:p x:b .\n"},

		{name: "D3", want: "a-b:3", text: `{"links":[{"source":0,"target":1,"value":3}],"nodes":[{"name":"a"},{"name":"b"}]}`},
		{name: "D3 by name", want: "b-a", text: `{"nodes":[{"name":"a"},{"name":"b"}],"links":[{"source":"b","target":"a"}]}`},
		{name: "networkx 1", want: "a>b", text: `{"graph":[],"nodes":[{"id":"a"},{"id":"b"}],"links":[{"source":0,"target":1}],"directed":true}`},
		{name: "ids or positions", want: "!by position", text: `{"nodes":[{"id":1},{"id":2}],"links":[{"source":0,"target":1}]}`},
		{name: "tuples", want: "[0,0]-[0,1]", text: `{"nodes":[{"id":[0,0]}],"edges":[{"source":[0, 0],"target":[0,1]}]}`},
		{name: "Cytoscape", want: "a-b#pp", text: "{\n\"elements\":{\"nodes\":[{\"data\":{\"id\":\"a\"}}],\"edges\":[{\"data\":{\"source\":\"a\",\"target\":\"b\",\"interaction\":\"pp\"}}]}}"},
		{name: "graphology", want: "a>b:2", text: `{"options":{"type":"directed"},"nodes":[{"key":"a"}],"edges":[{"source":"a","target":"b","attributes":{"weight":2}}]}`},
		{name: "JSON Graph Format", want: "a.n=int64(1) a>b#r", text: `{"graph":{"directed":true,"nodes":{"a":{"metadata":{"n":1}}},"edges":[{"source":"a","target":"b","relation":"r"}]}}`},
		{name: "1 and \"1\"", want: "!two nodes", text: `{"nodes":[{"id":1},{"id":"1"}],"edges":[]}`},
		{name: "two documents", want: "!more follows", text: "{\n\"edges\":[]}\n{}"},
		{name: "other JSON", want: "!orient='records'", text: "{\n\"a\": {\"0\": 1}\n}"},
		{name: "records", want: "a-b:2", text: "[\n {\n  \"from\": \"a\",\n  \"to\": \"b\", \"weight\": 2\n }\n]\n"},
		{name: "pairs with data", want: "a-b:2 b-c", text: `[["a","b",{"weight":2}],["b","c",{}]]`},
		{name: "a bad record", want: "!row 2", text: `[["a","b"],["c",null]]`},
		{name: "a list cut short", want: "!cut short", text: `[["a","b"],["c","d"]`},
		{name: "rows of sources and targets", want: "!sources above targets", text: `[[0,1,2],[1,2,3]]`},
		{name: "a matrix in JSON", want: "!matrix", text: `[[0,1,1],[1,0,0],[1,0,0]]`},
		{name: "JSON Lines with lists", want: "a-b", text: `{"edges":[1],"source":"a","target":"b"}`},

		{name: "METIS", want: "!METIS", text: "% c\n4 3\n2 3\n1 3\n1 2\n\n"},
		{name: "METIS with weights", want: "!METIS", text: "3 2 011\n5 2 7\n6 1 7 3 9\n1 2 9\n"},
		{name: "long METIS", want: "!METIS", text: metisRing(30000)},
		{name: "not METIS", want: "1-2 2-3 3-1 3-2", text: "3 2\n1 2\n2 3\n3 1\n"},
		{name: "LGL", want: "!LGL", text: "# 1\n2 5\n3 2\n# 2\n3 4\n"},
		{name: "not LGL", want: "1-2 2-3", text: "# first\n1 2\n# second\n2 3\n"},
		{name: "DL", want: "!DL", text: "DL n=3\nformat = edgelist1\ndata:\n1 2\n"},
		{name: "MATLAB", want: "!MATLAB", text: "MATLAB 5.0 MAT-file\x00"},
		{name: "tar", want: "!tar archive", text: zipped("a.csv" + strings.Repeat("\x00", 252) + "ustar\x0000")},
		{name: "a node called graph", want: "graph-b:2", text: "graph b {'weight': 2}\n"},
	}
)

func metisRing(nodes int) string {
	var text strings.Builder
	fmt.Fprintln(&text, nodes, nodes)
	for i := range nodes {
		fmt.Fprintln(&text, (i+nodes-1)%nodes+1, (i+1)%nodes+1)
	}
	return text.String()
}

func TestDocuments(t *testing.T) { checkTranscripts(t, ReadEdges, documentCases) }

// repeating yields its text for ever.
type repeating struct {
	text string
	read int
}

func (r *repeating) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = r.text[(r.read+i)%len(r.text)]
	}
	r.read += len(p)
	return len(p), nil
}

func TestEndlessDocumentsAreRefused(t *testing.T) {
	for _, c := range []struct{ start, repeated, want string }{
		{"<graphml><graph>", `<node id="a"><graph>`, "nested"},
		{"<gexf>", "<a>", "nested"},
		{`<graphml><graph><node id="`, "a", "longer"},
		{"graph [", " a [", "nested"},
		{`graph [ a "`, "a", "longer"},
		{`{"edges":[],"a":`, "[", "nested"},
		{`{"edges":[`, "[", "nested"},
		{"[", "[", "nested"},
		{"digraph {", " ", "larger"},
		{"*Vertices 1\n", "1", "longer"},
	} {
		r := io.MultiReader(strings.NewReader(c.start), &repeating{text: c.repeated})
		fileCase{name: c.start, want: "!" + c.want + "…limit"}.check(t, ReadEdges, r)
	}
	var side strings.Builder
	for i := range 3000 {
		fmt.Fprint(&side, i, " ")
	}
	checkTranscripts(t, ReadEdges, []fileCase{
		{name: "deep DOT", text: "graph " + strings.Repeat("{", 1e5), want: "!nested"},
		{name: "square DOT", text: "graph { {" + side.String() + "} -- {" + side.String() + "} }", want: "!expands"},
	})
}

func TestGraphMLReadsBack(t *testing.T) {
	odd := " a<&>\"\r\n\t'é "
	imported(t, func(l *query.Loader) error {
		err := errors.Join(l.SetKind(odd, "user"), l.AddLabel(odd, "x|y"), l.AddLabel(odd, "[z"), l.AddLabel("b", "1"), l.SetSplit("b", "test"), l.AddNode("lone"),
			l.AddEdge("b", odd, 0.1), l.SetProperty(odd, "n", "text"),
			l.AddTypedEdge(query.TypedEdge{Source: "b", Target: odd, Weight: 2, Type: "buys", Directed: true, Time: time.UnixMilli(1234)}))
		for name, value := range map[string]any{"n": 1, "f": 5.0, "no": false, "zip": "007", "kind": "k", "property.label": "l", "x": 3, "empty": ""} {
			err = errors.Join(err, l.SetProperty("b", name, value))
		}
		return err
	}, func(original *query.Snapshot) {
		var file, placed bytes.Buffer
		err := errors.Join(WriteGraphML(t.Context(), &file, original, GraphMLOptions{}),
			WriteGraphML(t.Context(), &placed, original, GraphMLOptions{Clusters: map[string]int{"b": 0}, Coordinates: map[string][2]float64{"b": {0.5, -2}}}))
		if err != nil {
			t.Fatal(err)
		}
		load := func(file io.Reader) func(*query.Loader) error {
			return func(l *query.Loader) error {
				_, err := ReadEdges(t.Context(), file, l, Options{})
				return err
			}
		}
		imported(t, load(&file), func(back *query.Snapshot) {
			if diff := cmp.Diff(spell(original), spell(back)); diff != "" {
				t.Error(diff)
			}
		})
		imported(t, load(&placed), func(back *query.Snapshot) {
			if p := back.Properties("b"); p["cluster"] != int64(0) || p["x"] != 0.5 || p["y"] != -2.0 || p["property.x"] != int64(3) || back.Properties("lone") != nil {
				t.Errorf("got %v", p)
			}
		})
	})
	imported(t, func(l *query.Loader) error { return l.AddNode("bell\a") }, func(graph *query.Snapshot) {
		fileCase{name: "a control character", want: "!cannot hold…jsonl"}.compare(t, "", WriteGraphML(t.Context(), io.Discard, graph, GraphMLOptions{}))
	})
}

// FuzzDocuments covers the recognition of formats too.
func FuzzDocuments(f *testing.F) { fuzzDocument(f, "") }
func FuzzGraphML(f *testing.F)   { fuzzDocument(f, GraphML) }
func FuzzGEXF(f *testing.F)      { fuzzDocument(f, GEXF) }
func FuzzGML(f *testing.F)       { fuzzDocument(f, GML) }
func FuzzPajek(f *testing.F)     { fuzzDocument(f, Pajek) }
func FuzzDOT(f *testing.F)       { fuzzDocument(f, DOT) }
func FuzzSIF(f *testing.F)       { fuzzDocument(f, SIF) }
func FuzzNQuads(f *testing.F)    { fuzzDocument(f, NQuads) }
func FuzzJSON(f *testing.F)      { fuzzDocument(f, JSON) }

// manyVertices matches a count of Pajek's that may be legal, but takes seconds to add.
var manyVertices = regexp.MustCompile(`(?i)\*vertices[\s"+]+0*\d{5,7}\b`)

// fuzzDocument starts from the samples that read in this format, and wants any failure to be an *Error.
func fuzzDocument(f *testing.F, format Format) {
	read := func(text string) error {
		_, err := ReadEdges(f.Context(), strings.NewReader(text), transcript{items: map[string]bool{}}, Options{Format: format})
		return err
	}
	samples := slices.Collect(maps.Values(libraryFiles(f)))
	for _, c := range documentCases {
		samples = append(samples, c.text)
	}
	for _, text := range slices.Sorted(slices.Values(samples)) {
		if len(text) < 4096 && (format == "" || read(text) == nil) {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if manyVertices.MatchString(text) {
			t.Skip()
		}
		_, err := ReadEdges(t.Context(), strings.NewReader(text), transcript{items: map[string]bool{}}, Options{Format: format})
		if _, placed := errors.AsType[*Error](err); err != nil && !placed {
			t.Errorf("got %v", err)
		}
	})
}

// BenchmarkReadDocuments reads rings of two sizes. The time for an edge should be about the same in both.
func BenchmarkReadDocuments(b *testing.B) {
	for _, c := range []struct {
		format          Format
		start, row, end string
	}{
		{GraphML, "<graphml><graph>", `<node id="%[1]d"/><edge source="%[1]d" target="%d"/>`, "</graph></graphml>"},
		{GEXF, "<gexf><graph><edges>", `<edge source="%d" target="%d" weight="2"/>`, "</edges></graph></gexf>"},
		{GML, "graph [", `node [ id %[1]d label "n%[1]d" ] edge [ source %[1]d target %d ]`, "]"},
		{Pajek, "*Vertices N\n*Edges\n", "%d %d 2", ""},
		{DOT, "graph {", "%d -- %d [weight=2]", "}"},
		{SIF, "", "%d pp %d", ""},
		{NQuads, "", "<x:%d> <x:p> <x:%d> .", ""},
		{JSON, `{"edges":[`, `{"source":%d,"target":%d},`, "[1,2]]}"},
	} {
		for _, edges := range []int{20_000, 200_000} {
			b.Run(fmt.Sprint(c.format, "/", edges), func(b *testing.B) {
				file := []byte(strings.Replace(c.start, "N", fmt.Sprint(edges), 1))
				for i := range edges {
					file = fmt.Appendf(file, c.row+"\n", i+1, (i+1)%edges+1)
				}
				file = append(file, c.end...)
				for b.Loop() {
					if _, err := ReadEdges(b.Context(), bytes.NewReader(file), new(query.Loader), Options{Format: c.format}); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*edges), "ns/edge")
			})
		}
	}
}

func TestTooManyTokensOfDOTAreRefusedBeforeParsing(t *testing.T) {
	fileCase{name: "lone nodes", want: "!limit…ids and values"}.check(t, ReadEdges, strings.NewReader("graph {"+strings.Repeat("a;", 1<<22)+"}"))
}
