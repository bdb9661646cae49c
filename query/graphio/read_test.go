package graphio

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/internal/bulk"
)

type reader func(context.Context, io.Reader, Sink, Options) (Report, error)

// plainLoader is a Sink that drops types, directions, times and properties.
type plainLoader struct{ bulk.Loader }

func (l *plainLoader) DeclareMeaning(string, query.Meaning) error { return nil }

func (l *plainLoader) AddTypedEdge(e query.TypedEdge) error {
	return l.AddEdge(e.Source, e.Target, e.Weight)
}
func (l *plainLoader) SetProperty(id, _ string, _ any) error { return l.AddNode(id) }
func (l *plainLoader) Meaning(string) query.Meaning          { return query.Interest }

// load reads a file and spells the graph: "a-b", "a-b:weight", or a node that is isolated or has
// attributes, sorted and joined by "|".
func load(read reader, r io.Reader, options Options) (string, error) {
	var loader plainLoader
	if _, err := read(context.Background(), r, &loader, options); err != nil {
		return "", err
	}
	batch, _ := loader.Finish(0)
	g := batch.Graph
	var items []string
	for u, id := range batch.IDs {
		if a := batch.Attributes[uint32(u)]; a != nil {
			items = append(items, fmt.Sprintf("%s/%s/%s/%s/%v%v", id, a.Kind, strings.Join(a.Labels, "+"), a.Split, a.Indices, a.Values))
		} else if g.Offsets[u] == g.Offsets[u+1] {
			items = append(items, id)
		}
		for i := g.Offsets[u]; i < g.Offsets[u+1]; i++ {
			if other := batch.IDs[g.Targets[i]]; id < other {
				items = append(items, strings.TrimSuffix(fmt.Sprintf("%s-%s:%v", id, other, csr.Weight(g.Weights, i)), ":1"))
			}
		}
	}
	slices.Sort(items)
	return strings.ReplaceAll(strings.Join(items, "|"), "[][]", ""), nil
}

// A fileCase wants a graph or, after "!", an error that holds each of the parts between "…".
type fileCase struct {
	name, text, want string
	options          Options
}

func (c fileCase) check(t *testing.T, read reader, r io.Reader) {
	t.Helper()
	got, err := load(read, r, c.options)
	c.compare(t, got, err)
}

func (c fileCase) compare(t *testing.T, got string, err error) {
	t.Helper()
	parts, refused := strings.CutPrefix(c.want, "!")
	if !refused && (err != nil || got != c.want) {
		t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
	}
	for part := range strings.SplitSeq(parts, "…") {
		if refused && (err == nil || !strings.Contains(err.Error(), part)) {
			t.Errorf("%s: got %q, %v; want an error with %q", c.name, got, err, part)
		}
	}
}

// checkSaved runs each case as it is and as other systems would save it.
func checkSaved(t *testing.T, read reader, cases []fileCase) {
	for _, c := range cases {
		wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+c.text)))
		for how, text := range map[string]string{
			"plain":            c.text,
			"CRLF and BOM":     "\ufeff" + strings.ReplaceAll(c.text, "\n", "\r\n"),
			"CR":               strings.ReplaceAll(c.text, "\n", "\r"),
			"UTF-16":           string(wide),
			"gzip":             zipped(c.text),
			"no final newline": strings.TrimSuffix(c.text, "\n"),
		} {
			saved := c
			saved.name += ", " + how
			saved.check(t, read, strings.NewReader(text))
		}
	}
}

func zipped(text string) string {
	var buffer bytes.Buffer
	w, _ := gzip.NewWriterLevel(&buffer, gzip.HuffmanOnly)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return buffer.String()
}

const coordinate = "%%MatrixMarket matrix coordinate real general\n"

var edgeCases = []fileCase{
	{name: "empty"},
	{name: "only comments", text: "# nothing here\n\n"},
	{name: "only a header", text: "source,target\n"},
	{name: "aligned", text: "  10   20\n 20 \t 300  \n", want: "10-20|20-300"},
	{name: "tabs and spaces", text: "1 2\t0.5\n2 3\t4\n", want: "1-2:0.5|2-3:4"},
	{name: "ids stay text", text: "01\t1\n1.0\t1\nNA\tnull\n", want: "01-1|1-1.0|NA-null", options: Options{Verbatim: true}},
	{name: "spaces in ids", text: "San Jose,Los Gatos\nLos Gatos, Palo Alto\n", want: "Los Gatos-Palo Alto|Los Gatos-San Jose"},
	{name: "quotes", text: "from,to\n\"Ng, \"\"Al\"\"\",\"two\nlines\"\n", want: "Ng, \"Al\"-two\nlines"},
	{name: "quotes among spaces", text: "\"Ng, Al\" b\nb c\n", want: "Ng, Al-b|b-c"},
	{name: "open quote", text: "a,b\n\"c,d\ne,f\n", want: "!line 2…never closed"},
	{name: "title and empty rows", text: "Calls by office,,\n,,\nFROM,To,Weight\nx,y,2\n,,\ny,z,3\n", want: "x-y:2|y-z:3"},
	{name: "title over numbers", text: "Road network of 3 towns\n1 2\n2 3\n", want: "1-2|2-3"},
	{name: "comments", text: "% one\n#two words\n1 2 # first\n#2 9\n2 3\n", want: "1-2|2-3"},
	{name: "header in a comment", text: "# src dst time\n1 2 1500000000\n", want: "1-2"},
	{name: "hashtags", text: "ann,#go\n#go,bob\n", want: "!line 2…--comments none"},
	{name: "hashtags settled", text: "ann,#go\n#go,bob\n", want: "#go-ann|#go-bob", options: Options{Comments: "none"}},
	{name: "columns by name", text: "Weight;Kind;Target;Source\n1,5;k;b;a\n", want: "a-b:1.5"},
	{name: "unknown names over numbers", text: "caller,callee\n1,2\n2,3\n", want: "1-2|2-3"},
	{name: "wide digits are no header", text: "１ ２\n2 3\n", want: "2-3|１-２"},
	{name: "paired names", text: "protein1 protein2 combined_score\nP4 Q7 900\n", want: "P4-Q7:900"},
	{name: "ids like names", text: "node1 node2\nnode3 node4\n", want: "node1-node2|node3-node4"},
	{name: "ids like names, recurring", text: "u v\nv w\n", want: "u-v|v-w"},
	{name: "words as ids", text: "go from\nfrom to\nto go\n", want: "from-go|from-to|go-to"},
	{name: "header forced", text: "left,right\na,b\n", want: "a-b", options: Options{Header: "yes"}},
	{name: "header denied", text: "from,to\na,b\n", want: "a-b|from-to", options: Options{Header: "no"}},
	{name: "joined files", text: "src,dst\na,b\nsrc,dst\nb,c\n", want: "a-b|b-c"},
	{name: "row numbers", text: ",0,1\n0,5,6\n1,6,7\n", want: "5-6|6-7"},
	{name: "row numbers last", text: "weight,to,from,\n2,a,b,0\n3,b,c,1\n", want: "a-b:2|b-c:3"},
	{name: "R's row names", text: "\"from\" \"to\"\n\"1\" \"a\" \"b\"\n\"2\" \"b\" \"c\"\n", want: "a-b|b-c"},
	{name: "Excel's hint", text: "sep=|\na|b\n", want: "a-b"},
	{name: "columns chosen", text: "p,q,r,s\n1,2,3,4\n", want: "2-4:3", options: Options{Source: "Q", Target: "4", Weight: "r"}},
	{name: "no such column", text: "src,dst\n1,2\n", want: `!--weight cost…"src", "dst"`, options: Options{Weight: "cost"}},
	{name: "two weights", text: "src,dst,weight,Weight\n1,2,3,4\n", want: "!two columns"},
	{name: "repeats, loops and zeros", text: "a b 1\nb a 4\nc c 1\nd e 0\n", want: "a-b:4|c|d|e"},
	{name: "decimal comma among spaces", text: "a b 0,5\nb c 2\n", want: "a-b:0.5|b-c:2"},
	{name: "thousands", text: "a\tb\t1,200\nb\tc\t1,200.5\n", want: "a-b:1200|b-c:1200.5"},
	{name: "comma in doubt", text: "a\tb\t1,200\n", want: "!line 1…--decimal"},
	{name: "comma settled", text: "a\tb\t1,200\n", want: "a-b:1.2", options: Options{Decimal: "comma"}},
	{name: "bare decimal comma", text: "src,dst,weight\na,b,0,5\n", want: "!line 2…4 fields"},
	{name: "negative", text: "a b 1\nb c -2\n", want: "!line 2…-2 is negative…--weight none"},
	{name: "negative ignored", text: "a b -2\n", want: "a-b", options: Options{Weight: "none"}},
	{name: "infinite", text: "a b inf\n", want: "!line 1…not finite"},
	{name: "missing weight", text: "src,dst,weight\na,b,1\nb,c,\n", want: "!line 3…missing"},
	{name: "missing end", text: "a,b\n,c\n", want: "!line 2…no node id"},
	{name: "one field", text: "a b\nc\nd e\n", want: "!line 2…1 field"},
	{name: "one column", text: "a\nb\n", want: "!--delimiter"},
	{name: "time", text: "1 2 1700000000000\n", want: "!time…--weight none…--weight 3"},
	{name: "weight then time", text: "1 2 5 1700000000\n", want: "1-2:5"},
	{name: "date", text: "a,b,2021-03-04\n", want: "a-b"},
	{name: "triples", text: "a knows b\nb knows c\n", want: "!--target 3"},
	{name: "arrows", text: "1 -> 2\n2 -> 3\n", want: "!--target 3"},
	{name: "tuples", text: "(1, 2)\n(2, 3)\n", want: "!brackets"},
	{name: "dense matrix", text: "0 .5 0 0 .2\n.5 0 0 0 0\n", want: "!--format matrix"},
	{name: "edge types", text: "a b kin\nb c work\n", want: "a-b|b-c"},
	{name: "uneven", text: "5 6 7\n6 5\n7 5 8 9\n", want: "!--format adjlist"},
	{name: "regular adjacency", text: "1 2 3 4\n2 1 3 4\n", want: "!--format adjlist"},
	{name: "count line", text: "3\n1 2\n2 3\n", want: "!line 1…--skip"},
	{name: "count line skipped", text: "3\n1 2\n2 3\n", want: "1-2|2-3", options: Options{Skip: 1}},
	{name: "counts of nodes and edges", text: "# towns\n4 3\n1 2\n2 3\n3 4\n", want: "!line 2…--skip 2…--header no"},
	{name: "counts skipped", text: "3 2\n0 1\n1 2\n", want: "0-1|1-2", options: Options{Skip: 1}},
	{name: "counts denied", text: "3 2\n0 1\n1 2\n", want: "0-1|1-2|2-3", options: Options{Header: "no"}},
	{name: "counts over weights", text: "3 2\n0 1 5\n1 2 5\n", want: "!line 1…--skip 1"},
	{name: "counts of a matrix", text: "3 3 2\n1 2 5\n2 3 5\n", want: "!line 1…--skip 1"},
	{name: "counts of a long file", text: "2 1500\n" + strings.Repeat("1 2\n", 1500), want: "!line 1…--skip 1"},
	{name: "too few nodes for counts", text: "1 2\n2 3\n3 1\n", want: "1-2|1-3|2-3"},
	{name: "too few edges for counts", text: "3 2\n2 1\n", want: "1-2|2-3"},
	{name: "a weight for an end", text: "target,weight\na,2\n", want: "!only one end"},
	{name: "networkx", text: "a b {'tag': 'x, \\'weight\\': 9', 'weight': np.float64(0.25)}\nb c {'in': {'weight': 7}}\n", want: "a-b:0.25|b-c"},
	{name: "adjacency", text: "# made by hand\na b c\nb c\nd\n", want: "a-b|a-c|b-c|d", options: Options{Name: "g.adjlist"}},
	{name: "adjacency with colons", text: "a: b, c\nd:\n", want: "a-b|a-c|d", options: Options{Format: AdjacencyList}},
	{name: "matrix", text: coordinate + "%\n4 4 2\n1 2 .5\n3 2 2e0\n", want: "1-2:0.5|2-3:2|4"},
	{name: "matrix, not square", text: coordinate + "1 2 1\n1 1 3\n", want: "col:1-row:1:3|col:2"},
	{name: "matrix as array", text: "%%MatrixMarket matrix array real symmetric\n3 3\n0\n2\n0\n0\n5\n0\n", want: "1-2:2|2-3:5"},
	{name: "matrix cut short", text: coordinate + "4 4 2\n1 2 1\n", want: "!cut short"},
	{name: "matrix index", text: coordinate + "4 4 1\n0 2 1\n", want: "!line 3…1 to 4"},
	{name: "matrix too large", text: coordinate + "99999999999999999999 9 1\n1 2 1\n", want: "!line 2…limit"},
	{name: "matrix too empty", text: coordinate + "90000000 90000000 1\n1 2 1\n", want: "!line 2…limit"},
	{name: "JSON objects", text: `{"to":12345678901234567890,"from":"a"}` + "\n\n" + `{"from":"a","to":"b","weight":2}` + "\n", want: "12345678901234567890-a|a-b:2"},
	{name: "JSON arrays", text: "[1, 2, 0.5]\n[2, 3, 1]\n", want: "1-2:0.5|2-3"},
	{name: "JSON null", text: `{"src":"a","dst":null}` + "\n", want: `!line 1…"dst"`},
	{name: "JSON document", text: `[{"src":"a","dst":"b"}]` + "\n", want: "a-b"},
	{name: "double colons", text: "7::20::4::1000000000\n7::31::2::1000000009\n", want: "20-7:4|31-7:2"},
	{name: "double colons in ids", text: "std::map std::pair\n", want: "std::map-std::pair"},
	{name: "a quotation starts an id", text: "from\tto\n\"Hey\" Jude\t\"a \"\"b\"\" c\"\n", want: `"Hey" Jude-a "b" c`},
	{name: "Markdown", text: "| from | to |\n|:---|---|\n| a | b |\n", want: "a-b"},
	{name: "SQL shell", text: " src | dst\n-----+-----\n a   | b\n", want: "a-b"},
	{name: "slashes", text: "// three towns\n// roads\n1 2\n2 3\n", want: "1-2|2-3"},
	{name: "DIMACS", text: "c roads\np sp 2 1\na 1 2 80\n", want: "!DIMACS…--source 2"},
	{name: "typed names", text: "a:START_ID(P),role,b:END_ID(P),weight:float\nx,r,y,2\n", want: "P:x-P:y:2|P:x/P///|P:y/P///"},
	{name: "colons in ids", text: "user:1 item:2\nuser:3 item:4\n", want: "item:2-user:1|item:4-user:3"},
	{name: "ends by prefix", text: "tx,start_time,end_time,from_address,to_address\nt,1,2,p,q\n", want: "p-q"},
	{name: "ends by suffix", text: "tx,user_to,user_from\nt,p,q\n", want: "p-q"},
	{name: "a time comes first", text: "date,caller,callee\n2021-03-04,p,q\n2021-03-05,q,r\n", want: "p-q|q-r"},
	{name: "edges have ids", text: "id,user_id,friend_id\n40,1,2\n47,2,3\n", want: "1-2|2-3"},
	{name: "edges are counted", text: "call,user,target\n0,5,6\n1,6,7\n", want: "5-6|6-7"},
	{name: "an id is an end", text: "id,parent_id,name\n1,7,x\n2,7,y\n", want: "1-7|2-7"},
	{name: "default names", text: "V1,V2\na,b\n", want: "a-b"},
	{name: "ids like default names", text: "V1,V2\nV3,V4\n", want: "V1-V2|V3-V4"},
	{name: "row numbers with gaps", text: ",0,1\n3,5,6\n9,6,7\n", want: "5-6|6-7"},
	{name: "row names or ends", text: ",pal,note\na,b,x\nc,d,y\n", want: "!no name…--source"},
	{name: "first end missing", text: ",b,2\na,c,3\n", want: "!line 1…no node id"},
	{name: "KONECT's weight and time", text: "% asym positive\n1 2 3 0\n2 3 1 20\n", want: "1-2:3|2-3"},
	{name: "seconds from the start", text: countedRows("1 2 %d00\n"), want: "!time…--weight none"},
	{name: "named matrix", text: ";a;b;c\na;0;0,5;0\nb;0,5;0;0\nc;0;;0\n", want: "a-b:0.5|c"},
	{name: "numbered matrix", text: ",0,1,2\n0,0.0,1.0,0.0\n1,1.0,0.0,2.0\n2,0.0,2.0,0.0\n", want: "0-1|1-2:2"},
	{name: "matrix with a corner", text: "name,a,b\na,0,-1\nb,-1,0\n", want: "!line 2…negative…--weight none"},
	{name: "edges like a matrix", text: "1 2 3\n2 5 1\n3 4 2\n", want: "1-2:3|2-5|3-4:2"},
	{name: "adjacency on several lines", text: "a 1\nb {'weight': 4}\n", want: "!line 2…attributes", options: Options{Format: AdjacencyList}},
	{name: "a type comes between", text: "shopper,event,sku\n1,view,20\n", want: "1-20"},
	{name: "matrix without names", text: "0 1 0 0 0\n1 0 0 0 0\n" + strings.Repeat("0 0 0 0 0\n", 3), want: "!--format matrix"},
	{name: "unnamed row numbers", text: countedRows("%d,7,8\n"), want: "!--source 2 --target 3"},
	{name: "unnamed row numbers settled", text: countedRows("%d,7,8\n"), want: "7-8", options: Options{Source: "2", Target: "3"}},
	{name: "JSON graph", text: `{"directed":false,"nodes":[{"id":1}],"links":[{"source":1,"target":1}]}` + "\n", want: "1"},
	{name: "too small for a float", text: "a b 0e5\nb c 1e-400\n", want: "!line 2…too small"},
	{name: "a name among addresses", text: "router,10.0.0.2\n10.0.0.3,10.0.0.4\n", want: "10.0.0.2-router|10.0.0.3-10.0.0.4"},
	{name: "GraphML", text: "<?xml version=\"1.0\"?>\n<graphml>\n", want: "!cut short"},
}

// countedRows formats the numbers from 0, often enough to make a pattern.
func countedRows(format string) string {
	var text []byte
	for i := range 40 {
		text = fmt.Appendf(text, format, i)
	}
	return string(text)
}

func TestEdgeFiles(t *testing.T) { checkSaved(t, ReadEdges, edgeCases) }

var nodeCases = []fileCase{
	{name: "ids", text: "7\n007\n", want: "007|7"},
	{name: "ids with spaces", text: "id\nSan Jose\nLos Gatos\n", want: "Los Gatos|San Jose"},
	{name: "ids with double colons", text: "std::map\nstd::pair\n", want: "std::map|std::pair"},
	{name: "an id that starts with a number", text: "12 Monkeys\nAlien\n", want: "12 Monkeys|Alien"},
	{name: "table", text: "Label,ID,type,split,age,bio,tall\nx,a,user,Validation,3,hi,true\n,b,item,,,,false\n", want: "a/user/x/val/[0 1][3 1]|b/item///"},
	{name: "lists", text: `{"id":1,"labels":["x","y"],"features":[0,2.5]}` + "\n", want: "1//x+y//[1][2.5]"},
	{name: "an id before a name", text: "user_id,name\n1,Ann\n", want: "1"},
	{name: "a shared id before a name", text: "team_id,name\nt,Ann\nt,Bob\n", want: "Ann|Bob"},
	{name: "Neo4j's roles", text: "name,movie:ID(M),:LABEL\nUp,m1,Film\n", want: "M:m1/M/Film//"},
	{name: "a header over one column", text: "node_name\nn1\nn2\n", want: "n1|n2"},
	{name: "another id is no feature", text: "id,page_id\na,77\nb,78\n", want: "a|b"},
	{name: "no header", text: "1,x\n2,y\n", want: "!header"},
	{name: "a Markdown fence", text: "```csv\nid,label\na,x\n```\n", want: "a//x//"},
	{name: "no values", text: "[null, null]\n", want: "!no values"},
	{name: "bad split", text: "id,split\na,later\n", want: "!line 2…later"},
	{name: "stray word", text: "id,f\na,1\nb,2\nc,three\n", want: "!line 4…three"},
}

var featureCases = []fileCase{
	{name: "sparse", text: "a\nb 4:1 0:0.5 2:0\n", want: "a////|b////[0 4][0.5 1]"},
	{name: "dense", text: "a 0 2\nb 1 0\n", want: "a////[1][2]|b////[0][1]"},
	{name: "numbered columns", text: "id,0,1\n5,0,2\n", want: "5////[1][2]"},
	{name: "pandas's index", text: ",0,1\nann,0,2\nbob,1,0\n", want: "ann////[1][2]|bob////[0][1]"},
	{name: "word2vec", text: "2 2\na 0 2\nb 1 0\n", want: "a////[1][2]|b////[0][1]"},
	{name: "fractions for ids", text: "-0.5,2\n0.25,0\n", want: "!line 1…--id-column none"},
	{name: "bits for ids", text: "0,1,0\n1,0,0\n0,0,1\n", want: "!line 3…--id-column none"},
	{name: "labels for ids", text: "1 3:1\n1 4:1\n", want: "!line 2…LIBSVM"},
	{name: "no ids", text: "-0.5,2\n0.25,0\n", want: "0////[0 1][-0.5 2]|1////[0][0.25]", options: Options{ID: "none"}},
	{name: "rows named", text: "0,2\n", want: "a////[1][2]", options: Options{ID: "none", RowIDs: []string{"a"}}},
	{name: "too many rows", text: "0,2\n1,0\n", want: "!line 2…more rows", options: Options{ID: "none", RowIDs: []string{"a"}}},
	{name: "too few rows", text: "0,2\n", want: "!2 nodes", options: Options{ID: "none", RowIDs: []string{"a", "b"}}},
	{name: "repeated index", text: "a 1:1 1:2\n", want: "!line 1…index 1"},
	{name: "huge index", text: "a 0:1\nb 99999999999:1\n", want: "!line 2…limit"},
	{name: "not finite", text: "a 0:1e99\n", want: "!not finite"},
	{name: "no node", text: "0:1 3:1\n", want: "!not a node"},
}

func TestNodeFiles(t *testing.T) {
	checkSaved(t, ReadNodes, nodeCases)
	checkSaved(t, ReadFeatures, featureCases)
	checkSaved(t, ReadLabels, []fileCase{
		{name: "several", text: "1\t3\n1\t4\n2\t3\n", want: "1//3+4//|2//3//"},
		{name: "header", text: "node,class\nann,red\n", want: "ann//red//"},
		{name: "a word among numbered nodes", text: "root,x\n1,x\n", want: "1//x//|root//x//"},
		{name: "first id missing", text: ",red\nbob,blue\n", want: "!line 1…no node id"},
		{name: "all empty", text: "node\tlabel\nOak Hill\t\nOak Park\t\n", want: "Oak Hill|Oak Park"},
		{name: "groups", text: "user,community\nann,red\n", want: "ann//red//"},
		{name: "labels alone", text: "4\n5\n", want: "!--id-column none"},
		{name: "no ids", text: "4\n5\n", want: "0//4//|1//5//", options: Options{ID: "none"}},
		{name: "in doubt", text: "id,p,q\n1,2,3\n", want: "!--label-column"},
		{name: "chosen", text: "id,p,q\n1,2,3\n", want: "1//3//", options: Options{Label: "q"}},
	})
	checkSaved(t, ReadSplit, []fileCase{{name: "split", text: "1 train\n2 TEST\n", want: "1///train/|2///test/"}})
}

func TestNotes(t *testing.T) {
	for _, c := range []struct {
		read       reader
		text, want string
	}{
		{ReadEdges, "source,target\n", "the file has no edges"},
		{ReadEdges, "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 3\n", "directed, since it is not symmetric"},
		{ReadEdges, ",a,b\na,0,1\nb,2,0\n", "directed, since it is not symmetric"},
		{ReadEdges, "userId,filmId\n1,2\n", "--kinds user,film"},
		{ReadEdges, "1 2 5 900000000\n", "--kinds user,item"},
		{ReadEdges, "1 2 5 900000000\n", "--time-column 4 keeps"},
		{ReadEdges, "src,dst,edge type\na,b,kin\n", "--type-column 'edge type' keeps"},
		{ReadEdges, "# Directed graph\n1 2\n", "--directed keeps"},
		{ReadEdges, "Source,Target,Type\na,b,Directed\n", `directed "Type"`},
		{ReadNodes, "id,title\na,Up\n", "--properties keeps"},
		{ReadNodes, "id,page_id\na,77\n", `took "page_id" for ids`},
		{ReadNodes, "id,page_id,age\na,77,3\n", `took "page_id" as features`},
		{ReadNodes, "id,uid\na,77\n", `took "uid" as the only feature`},
		{ReadNodes, "stop\ns1\ns2\n", "--header yes"},
	} {
		report, err := c.read(t.Context(), strings.NewReader(c.text), new(query.Loader), Options{})
		if err != nil || !strings.Contains(report.String(), c.want) {
			t.Errorf("%q: got %q, %v; want a note with %q", c.text, report, err, c.want)
		}
	}
}

func npyFile(dtype, fortran, shape string, order binary.ByteOrder, data any) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", dtype, fortran, shape)
	file, _ := binary.Append(fmt.Appendf(nil, "\x93NUMPY\x01\x00%c\x00%s", len(header), header), order, data)
	return string(file)
}

var npyCases = []fileCase{
	{name: "rows", text: npyFile("<f4", "False", "2, 2", binary.LittleEndian, []float32{0, 1.5, 2, 0}), want: "0////[1][1.5]|1////[0][2]"},
	{name: "columns", text: npyFile(">i2", "True", "2, 2", binary.BigEndian, []int16{0, -1, 2, 0}), want: "a////[1][2]|b////[0][-1]", options: Options{RowIDs: []string{"a", "b"}}},
	{name: "too few ids", text: npyFile("|u1", "False", "2,", binary.BigEndian, []byte{1, 2}), want: "!2 rows", options: Options{RowIDs: []string{"a"}}},
	{name: "cut short", text: npyFile("<f8", "True", "100000000, 1000000", binary.LittleEndian, []float64{1}), want: "!cut short"},
	{name: "too wide", text: npyFile("<f8", "False", "1, 99999999999", binary.LittleEndian, []float64{1}), want: "!limit"},
	{name: "pickle", text: npyFile("|O", "False", "1,", binary.LittleEndian, []byte{1}), want: "!not a plain number"},
	{name: "damaged", text: "\x93NUMPY\x01\x00\x04\x00{{{{", want: "!damaged"},
}

func TestNPY(t *testing.T) {
	for _, c := range npyCases {
		c.check(t, ReadFeatures, strings.NewReader(c.text))
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestFaults(t *testing.T) {
	whole := zipped(strings.Repeat("1 2\n", 1000))
	for want, r := range map[string]io.Reader{
		"!line 2…not UTF-8":       strings.NewReader("a b\nb caf\xe9\n"),
		"!zero byte":              strings.NewReader("a\x00 \x00b\x00\n\x00"),
		"!line 1…limit is 4096":   strings.NewReader("a " + strings.Repeat("b", limits.MaxText+1)),
		"!line 1…longer…limit":    endless('x'),
		"!columns":                strings.NewReader(strings.Repeat("a,", 2*limits.MaxColumns)),
		"!line 1…131072 columns":  strings.NewReader("[" + strings.Repeat("1,", limits.MaxColumns) + "1]"),
		"!cut short":              strings.NewReader(whole[:len(whole)-9]),
		"!spreadsheet":            strings.NewReader("PK\x03\x04"),
		"!Feather":                strings.NewReader("ARROW1\x00\x00"),
		"!Parquet":                strings.NewReader("PAR1\x15 and no more"),
		"!line 2…the disk failed": io.MultiReader(strings.NewReader("a b\n"+strings.Repeat(" ", 99)), iotest.ErrReader(errors.New("the disk failed"))),
	} {
		fileCase{name: want, want: want}.check(t, ReadEdges, r)
	}
}

func TestErrorValues(t *testing.T) {
	_, err := load(ReadEdges, strings.NewReader("a b 1\nb c -1\n"), Options{Name: "g.txt"})
	if fault := (*Error)(nil); !errors.As(err, &fault) || fault.Name != "g.txt" || fault.Line != 2 || !errors.Is(err, limits.ErrInvalid) {
		t.Errorf("got %#v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ReadEdges(ctx, endless('\n'), new(query.Loader), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

// counter is a Sink that keeps nothing.
type counter struct {
	Sink
	edges int
}

func (c *counter) AddTypedEdge(query.TypedEdge) error { c.edges++; return nil }

func edgeList(rows int) []byte {
	var text []byte
	for i := range rows {
		text = fmt.Appendf(text, "%d\t%d\r\n", i/8, i*7919%(rows/8))
	}
	return text
}

func TestPlainRowsDoNotAllocate(t *testing.T) {
	allocations := func(rows int) float64 {
		text := edgeList(rows)
		return testing.AllocsPerRun(1, func() {
			var sink counter
			if _, err := ReadEdges(t.Context(), bytes.NewReader(text), &sink, Options{}); err != nil || sink.edges != rows {
				t.Fatalf("read %d of %d edges: %v", sink.edges, rows, err)
			}
		})
	}
	if few, many := allocations(10_000), allocations(110_000); many-few > 1000 {
		t.Errorf("100,000 more rows took %v more allocations", many-few)
	}
}

func BenchmarkReadEdges(b *testing.B) {
	for _, rows := range []int{200_000, 2_000_000} {
		text := edgeList(rows)
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := ReadEdges(b.Context(), bytes.NewReader(text), new(query.Loader), Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// fuzzReader checks that any bytes give a graph or an error that says where it arose.
func fuzzReader(f *testing.F, read reader, format Format, seeds []fileCase) {
	for _, c := range seeds {
		f.Add([]byte(c.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := read(t.Context(), bytes.NewReader(data), &smallSink{}, Options{Format: format})
		if fault := (*Error)(nil); err != nil && !errors.As(err, &fault) {
			t.Errorf("an error without a place: %v", err)
		}
	})
}

// smallSink stops a matrix that declares millions of nodes, which is legal but slow to fuzz.
type smallSink struct {
	query.Loader
	nodes int
}

func (s *smallSink) AddNode(id string) error {
	s.nodes++
	if s.nodes > 1000 {
		return errors.New("enough")
	}
	return s.Loader.AddNode(id)
}

func FuzzEdges(f *testing.F) {
	fuzzReader(f, ReadEdges, "", slices.Concat(edgeCases, questions, logCases))
}
func FuzzMatrix(f *testing.F)       { fuzzReader(f, ReadEdges, Matrix, slices.Concat(edgeCases, questions)) }
func FuzzAdjacency(f *testing.F)    { fuzzReader(f, ReadEdges, AdjacencyList, edgeCases) }
func FuzzMatrixMarket(f *testing.F) { fuzzReader(f, ReadEdges, MatrixMarket, edgeCases) }
func FuzzJSONLines(f *testing.F) {
	fuzzReader(f, ReadEdges, JSONLines, slices.Concat(edgeCases, logCases))
}
func FuzzNodes(f *testing.F)  { fuzzReader(f, ReadNodes, "", slices.Concat(nodeCases, catalogueCases)) }
func FuzzLabels(f *testing.F) { fuzzReader(f, ReadLabels, "", nodeCases) }
func FuzzFeatures(f *testing.F) {
	fuzzReader(f, ReadFeatures, "", slices.Concat(featureCases, npyCases))
}
