package infer_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

const no = infer.Absent

// head makes a table from a header, which may be empty, and rows. Commas part the cells.
func head(header string, rows ...string) table.Head {
	t := table.Head{Delimiter: ','}
	if header != "" {
		t.Names = strings.Split(header, ",")
	}
	for _, row := range rows {
		t.Sample = append(t.Sample, strings.Split(row, ","))
	}
	t.Width = len(t.Sample[0])
	return t
}

func columns(source, target, weight, edgeType, time int) infer.EdgeColumns {
	return infer.EdgeColumns{Source: source, Target: target, Weight: weight, Type: edgeType, Time: time, Directed: no, Meaning: no}
}

func TestEdgeColumns(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		head    table.Head
		choices infer.Choices
		want    infer.EdgeColumns
		note    string
	}{
		"by place":          {head: head("", "1,2,0.5", "2,3,4"), want: columns(0, 1, 2, no, no)},
		"by name":           {head: head("Weight,to,from", "2,a,b"), want: columns(2, 1, 0, no, no)},
		"by paired names":   {head: head("note,user_a,user_b", "x,p,q"), want: columns(1, 2, no, no, no), note: `ignored "note"`},
		"after row numbers": {head: head(",who,whom", "0,a,b", "1,b,c"), want: columns(1, 2, no, no, no)},
		"beside a time":     {head: head("source,target,at", "a,b,2024-01-31"), want: columns(0, 1, no, no, no), note: "--time-column at"},
		"two kinds":         {head: head("userId,movieId", "1,7", "2,9"), want: columns(0, 1, no, no, no), note: "--kinds user,movie"},
		"by their kinds":    {head: head("item_id,user_id", "1,2"), choices: infer.Choices{Kinds: []string{"user", "item"}}, want: columns(1, 0, no, no, no)},
		"as chosen": {
			head: head("p,q,r,s", "buy,a,b,20240131"), choices: infer.Choices{Source: "R", Target: "2", TypeColumn: "p", TimeColumn: "s"},
			want: columns(2, 1, no, 0, 3),
		},
	} {
		layout, err := infer.Edges(c.head, "", c.choices)
		notes := strings.Join(layout.Notes, "\n")
		if err != nil || layout.EdgeColumns != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: got %+v, %q, %v", name, layout.EdgeColumns, notes, err)
		}
	}
}

func TestAQuestionOffersChoicesThatSettleIt(t *testing.T) {
	t.Parallel()
	for flags, c := range map[string]struct {
		head    table.Head
		choices infer.Choices // what the flags stand for
	}{
		"--source caller --target callee":       {head("caller,callee,start,end", "a,b,10,16", "b,c,20,23"), infer.Choices{Source: "caller", Target: "callee"}},
		"--source 2 --target 3":                 {head("", "1700000020,51,52", "1700000040,53,54"), infer.Choices{Source: "2", Target: "3"}},
		"--time-column 3 --weight none":         {head("", "1,2,1700000000"), infer.Choices{TimeColumn: "3", Weight: "none"}},
		"--source 1 --target 3 --type-column 2": {head("", "11,r,12", "12,r,13", "13,s,11"), infer.Choices{Source: "1", Target: "3", TypeColumn: "2"}},
		"--target-separator '|'":                {head("movie,tags", "Up,fun|sad", "Jaws,sad"), infer.Choices{TargetSeparator: "|"}},
		"--format matrix":                       {head("name,math,art", "ann,1,1", "bob,0,1"), infer.Choices{Matrix: true}},
	} {
		_, err := infer.Edges(c.head, "", infer.Choices{})
		if q, asked := errors.AsType[*question.Question](err); !asked || q.Suggestions[0].Flags != flags {
			t.Errorf("got %v; want a question that first offers %s", err, flags)
		}
		if _, err := infer.Edges(c.head, "", c.choices); err != nil {
			t.Errorf("with %s: %v", flags, err)
		}
	}
}

func TestAWrongChoiceIsNoQuestion(t *testing.T) {
	t.Parallel()
	_, err := infer.Edges(head("a,b", "1,2"), "", infer.Choices{Source: "c"})
	if _, asked := errors.AsType[*question.Question](err); asked || err == nil || !strings.Contains(err.Error(), `there are "a", "b"`) {
		t.Errorf("got %v", err)
	}
}

func TestMatrixLayout(t *testing.T) {
	t.Parallel()
	layout, err := infer.Edges(head(",a,b", "a,0,2.5", "b,2.5,0"), "", infer.Choices{})
	if diff := cmp.Diff(&infer.MatrixLayout{First: 1, Targets: []string{"a", "b"}, Decimal: '.'}, layout.Matrix); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func firstFlags(err error) string {
	if q, asked := errors.AsType[*question.Question](err); asked {
		return q.Suggestions[0].Flags
	}
	return ""
}

func TestLaterRowsSettleAProblem(t *testing.T) {
	t.Parallel()
	layout, err := infer.Edges(head("", "3,2", "1,4"), "% bip unweighted\n", infer.Choices{})
	if err != nil || layout.Sides.Check("3", "2") != nil {
		t.Fatal(err)
	}
	if err := layout.Sides.Check("2", "5"); firstFlags(err) != "--kinds left,right" {
		t.Errorf("an id on both sides: %v", err)
	}
	counts := layout.CountLine.After(1, "3", "2").After(2, "1", "2").After(3, "2", "3")
	if err := counts.Check(); firstFlags(err) != "--skip 1" {
		t.Errorf("a first row that counts the others: %v", err)
	}
	if err := counts.After(4, "1", "3").Check(); err != nil {
		t.Errorf("a first row that does not: %v", err)
	}
}

func TestNodeLayout(t *testing.T) {
	t.Parallel()
	catalogue := head("title,id,type,class,price,zip", "Dune,7,book,sf,9.5,02139", "Emma,8,book,love,4,10001")
	layout, err := infer.Nodes(catalogue, infer.WantAll, infer.Choices{Properties: []string{"zip"}})
	if got := []int{layout.ID, layout.Kind, layout.Label, layout.Split}; err != nil || !slices.Equal(got, []int{1, 2, 3, no}) || !slices.Equal(layout.Features, []int{4}) {
		t.Fatalf("got %+v, %v", layout, err)
	}
	if value, err := layout.Properties[0].Parse("10001"); value != "10001" || err != nil {
		t.Errorf("a column of postcodes gave %#v, %v", value, err)
	}
	layout, err = infer.Nodes(catalogue, infer.WantLabel, infer.Choices{})
	if err != nil || layout.Label != 3 || layout.Kind != no || layout.Features != nil {
		t.Errorf("for labels: got %+v, %v", layout, err)
	}
	if _, err = infer.Nodes(head("", "a,b,c"), infer.WantLabel, infer.Choices{}); err == nil || !strings.Contains(err.Error(), "--label-column") {
		t.Errorf("two unnamed columns for one label: %v", err)
	}
}

func TestPartitionLayout(t *testing.T) {
	t.Parallel()
	if layout, err := infer.Partition(head("community,size,node", "3,9,a"), infer.Choices{}); err != nil || layout.ID != 2 || layout.Supernode != 0 {
		t.Errorf("got %+v, %v", layout, err)
	}
}

func TestInferenceChangesNoArgument(t *testing.T) {
	t.Parallel()
	build := func() (table.Head, infer.Choices) {
		rows := head("", "z,2,1", "a,1,0", "m,3,1")
		rows.Comment = []string{"who", "whom", "times"}
		return rows, infer.Choices{Kinds: []string{"b", "a"}, Properties: []string{"all"}}
	}
	rows, choices := build()
	_, _ = infer.Edges(rows, "% bip unweighted\n", choices)
	_, _ = infer.Nodes(rows, infer.WantFeatures, choices)
	_, _ = infer.Partition(rows, choices)
	wantRows, wantChoices := build()
	if diff := cmp.Diff(wantRows, rows) + cmp.Diff(wantChoices, choices); diff != "" {
		t.Error(diff)
	}
}

func TestFormats(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"a b\n": "", "<graphml>": "graphml", "digraph {a -> b}": "dot", "*Vertices 2\n": "pajek", `{"nodes": []}`: "json",
		`{"source": "a", "target": "b"}` + "\n": "jsonl", "%%MatrixMarket matrix\n": "mtx", "nodedef>name\n": "!GDF", "p sp 2 1\n": "!DIMACS",
	} {
		got, err := infer.DocumentFormat(text, "", false)
		if got == "" && err == nil {
			got, err = infer.LineFormat(text)
		}
		if name, refused := strings.CutPrefix(want, "!"); refused != (err != nil) || refused && !strings.Contains(err.Error(), name) || !refused && got != want {
			t.Errorf("%q: got %q, %v; want %s", text, got, err, want)
		}
	}
}
