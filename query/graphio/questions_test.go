package graphio

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gelsumm/gelsumm/query"
)

// questions are files that are refused. Each wants the transcript that the first flags offered give.
var questions = []fileCase{
	{name: "spans", text: "caller,callee,start,end\na,b,10,16\nb,c,20,23\n", want: "a-b b-c"},
	{name: "dates from and to", text: "who,whom,from,to\na,b,2020-01-01,2020-02-01\n", want: "a-b@1577836800"},
	{name: "a time first", text: "1700000020 51 52\n1700000040 53 54\n", want: "51-52@1700000020 53-54@1700000040"},
	{name: "a date and a clock first", text: "2020-01-01 09:30:00 a b 2\n", want: "a-b:2@1577836800"},
	{name: "seconds first", text: "20 51 52 A B\n20 52 53 B B\n40 53 51 B A\n", want: "51-52 52-53 53-51"},
	{name: "a time between", text: "7\t2010-10-19T23:55:27Z\t30.2\t-97.7\t22\n", want: "7-22@1287532527"},
	{name: "a relation between numbers", text: "11 r 12\n12 r 13\n13 s 11\n", want: "11-12#r 12-13#r 13-11#s"},
	{name: "a relation between padded numbers", text: "0011 r 0012\n0013 s 0014\n", want: "0011-0012#r 0013-0014#s"},
	{name: "a relation between words", text: "a r b\nb s c\n", want: "a-b#r b-c#s"},
	{name: "a type first", text: "feedback_type,user_id,item_id\nstar,u1,i1\n", want: "item:i1/item user:u1-item:i1#star user:u1/user"},
	{name: "a record first", text: "review_id,user_id,shop_id\nr1,1,1\nr2,1,2\n", want: "shop:1/shop shop:2/shop user:1-shop:1 user:1-shop:2 user:1/user"},
	{name: "names in a comment", text: "#Record\tPartner A\tPartner B\n103\t1\t2\n117\t3\t4\n", want: "1-2 3-4"},
	{name: "a wide table", text: "p,q,r,s,t,w1,x,y,z\nk,l,1,2,3,4,5,6,m\n", want: "k-l"},
	{name: "JSON keys", text: `{"at":5,"payer_id":"a","shop_id":"b"}` + "\n", want: "payer:a-shop:b payer:a/payer shop:b/shop"},
	{name: "an unnamed time", text: "1 2 1700000000\n", want: "1-2@1700000000"},
	{name: "lists", text: "u1\ti1 i2\nu2\t\nu3\ti2\n", want: "u1-i1 u1-i2 u3-i2"},
	{name: "lists with bars", text: "movie,tags\nUp,fun|sad\nJaws,sad\n", want: "Jaws-sad Up-fun Up-sad"},
	{name: "Python's lists", text: "user,items\nann,\"['i1', 'i2']\"\n", want: "items:i1/items items:i2/items user:ann-items:i1 user:ann-items:i2 user:ann/user"},
	{name: "JSON's lists", text: `{"src":"a","dst":["b","c"]}` + "\n", want: "a-b a-c"},
	{name: "lists of another kind", text: "0 0 1\n1 0\n2\n", want: "item:0/item item:1/item user:0-item:0 user:0-item:1 user:0/user user:1-item:0 user:1/user user:2/user"},
	{name: "lists of words", text: "p\ta b c\nq\tb a\nr\tc\n", want: "p-a p-b p-c q-a q-b r-c"},
	{name: "an unusual header", text: "buyer,seller\nu1,u2\nu2,u3\nu3,u4\n", want: "u1-u2 u2-u3 u3-u4"},
	{name: "an unusual header over a type", text: "state,buyer,seller\nok,a,b\nok,b,c\nok,c,d\n", want: "a-b b-c c-d"},
	{name: "an unnamed type first", text: "buy,m1,p1\nbuy,m2,p2\n", want: "m1-p1#buy m2-p2#buy"},
	{name: "clock times", text: "host,guest,start,end\na,b,9:30,11:00\n", want: "a-b"},
	{name: "a source that is no node", text: "user,item,source,target\nu,i,web,1\n", want: "item:i/item user:u-item:i user:u/user"},
	{name: "seconds before small ids", text: "20 1 2\n40 2 3\n60 3 4\n", want: "1-2 2-3 3-4"},
	{name: "a numbered relation", text: "101 0 102\n102 1 103\n103 0 104\n", want: "101-102#0 102-103#1 103-104#0"},
	{name: "names that only count", text: "c1,c2,c3\n1700000000,a,b\n1700000060,b,c\n", want: "a-b@1700000000 b-c@1700000060"},
	{name: "a narrow incidence matrix", text: "name,math,art\nann,1,1\nbob,0,1\n", want: "ann-art ann-math bob-art"},
	{name: "a matrix with gaps", text: "user,x,y,z\nann,5,,3\nbob,,4,\n", want: "ann-x:5 ann-z:3 bob-y:4"},
	{name: "a square matrix", text: "0.0 2.0 0.0\n2.0 0.0 0.0\n0.0 0.0 0.0\n", want: "0-1:2 1-0:2"},
	{name: "a matrix under names", text: "a,b,c\n0,1,0\n1,0,0\n0,0,0\n", want: "a-b b-a"},
	{name: "an incidence matrix", text: ",e,f,g\np,1,1,0\nq,0,,1\n", want: "p-e p-f q-g"},
	{name: "a numbered incidence matrix", text: "1 0 0 0\n0 0 0 1\n",
		want: "column:0/column column:1/column column:2/column column:3/column row:0-column:0 row:0/row row:1-column:3 row:1/row"},
	{name: "KONECT's two kinds", text: "% bip unweighted\n1 1\n", want: "left:1-right:1 left:1/left right:1/right"},
}

var firstFlags = regexp.MustCompile(`(?m)(?:^  if .*?: +|use |apart with )(--.*)$`)

func parseFlags(t *testing.T, base Options, text string) (o Options, sums bool) {
	s, known := settings(nil).with(text)
	if !known {
		t.Errorf("%q has an unknown flag", text)
	}
	return s.apply(base)
}

func TestOfferedFlagsGiveTheGraph(t *testing.T) {
	for _, c := range questions {
		got, err := load(ReadEdges, strings.NewReader(c.text), Options{})
		offered := firstFlags.FindStringSubmatch(fmt.Sprint(err))
		if offered == nil {
			t.Errorf("%s: got %q, %v; want a question", c.name, got, err)
			continue
		}
		c.options, _ = parseFlags(t, Options{}, offered[1])
		checkTranscripts(t, ReadEdges, []fileCase{c})
	}
}

func TestAQuestionShowsTheRows(t *testing.T) {
	_, err := load(ReadEdges, strings.NewReader("caller,callee,start,end\nann,b\x1bb,10,16\n"), Options{})
	const want = `
    1       2       3      4
    caller  callee  start  end
    ann     b\x1bb  10     16
  if the ends are "caller" and "callee":  --source caller --target callee
  for any other reading, give the column of each end (--source, --target)`
	if err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}

func TestClearTablesAreNotQuestioned(t *testing.T) {
	checkTranscripts(t, ReadEdges, []fileCase{
		{name: "roads", text: "start,end,road,town\n1,2,x,p\n2,3,y,q\n", want: "1-2 2-3"},
		{name: "ids like times", text: "1100000001 1100000002 3\n", want: "1100000001-1100000002:3"},
		{name: "Spark's names", text: "_c0,_c1,_c2\n1,2,3\n4,5,6\n", want: "1-2 4-5"},
		{name: "a matrix under a title", text: "Trade,,\n,a,b\na,0,2\nb,0,0\n", want: "a>b:2"},
		{name: "a comment above JSON", text: "//x\n[]\n", want: "!not JSON", options: Options{Name: "g.json"}},
		{name: "ratings", text: "10 1 3\n10 2 2\n11 3 5\n", want: "10-1:3 10-2:2 11-3:5"},
		{name: "Neo4j's two kinds", text: ":START_ID(A),:END_ID(B),:TYPE\n1,1,R\n", want: "A:1-B:1#R A:1/A B:1/B"},
		{name: "the ends' classes", text: "drug,gene,class1,class2\nd,g,x,x\ne,h,y,y\n", want: "d-g e-h"},
		{name: "names with spaces", text: "u1\tSan Jose\nu2\tSan Diego\nu3\tReno\n", want: "u1-San Jose u2-San Diego u3-Reno"},
		{name: "two kinds with their own ids", text: "% bip unweighted\n1 3\n2 3\n", want: "1-3 2-3"},
		{name: "a table of nodes", text: "Id,Label,group\n0,Ann,x\n1,Bob,y\n", want: "!--nodes"},
		{name: "kinds name the columns", text: "event,item_id,user_id\nx,1,2\n", want: "item:1/item user:2-item:1 user:2/user", options: Options{Kinds: []string{"user", "item"}}},
		{name: "JSON's order", text: `{"who":"a","whom":"b"}` + "\n" + `{"whom":"c","who":"a"}` + "\n", want: "a>b a>c", options: Options{Directed: true}},
		{name: "JSON's order is not the alphabet's", text: `{"z":"a","y":"b"}` + "\n", want: "a>b", options: Options{Directed: true}},
		{name: "whole numbers", text: "1,2.0\n2,1e+05\n2.5,1.10\n", want: "1-2 2-100000 2.5-1.10", options: Options{IntegerIDs: true}},
	})
}

func TestWarningsAboutIDs(t *testing.T) {
	for _, c := range []struct {
		edges, labels, nodes, want string
		stored                     bool
	}{
		{edges: "a,b\nb,c\n", labels: "a,x\n"},
		{edges: "Oak\u00a0Hill,b\nb,Oak Hill\n", want: `"Oak Hill" and "Oak\u00a0Hill"`},
		{edges: "Oak\u00a0Hill,b\nb,c\n"},
		{edges: "0,1\n", labels: "00,x\n1,y\n", want: `1 of the 2 nodes with labels have no edge, such as "00"`},
		{edges: "0,1\n", labels: "00,x\n1,y\n", stored: true},
		{edges: "item:7,b\n", nodes: "id,n\n7,1\n9,1\n", want: `such as "7"; if the edges spell ids otherwise`},
		{edges: "item:7,b\n", nodes: "id,n\n7,1\n9,1\n", stored: true},
		{edges: "9,b\n", nodes: "id,n\n7,1\n9,1\n"},
	} {
		var warnings []string
		files := Files{
			Edges: []string{c.edges}, Labels: []string{c.labels}, Nodes: []string{c.nodes},
			Open: func(text string, read func(io.Reader) error) error { return read(strings.NewReader(text)) },
			Report: func(r Report) {
				warnings = append(warnings, slices.DeleteFunc(r.Notes, func(note string) bool { return !strings.HasPrefix(note, "warning") })...)
			},
		}
		err := files.load(t.Context(), new(query.Loader), func(string) bool { return c.stored })
		if got := strings.Join(warnings, "\n"); err != nil || !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%.30q: got %q, %v; want %q", c.edges, got, err, c.want)
		}
	}
}
