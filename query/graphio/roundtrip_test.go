package graphio

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
)

// oddIDs puts each troublesome piece alone, and at the start, middle and end of an id.
func oddIDs() (ids []string) {
	for _, piece := range []string{
		"\r", "\n", "\r\n", "\t", " ", "\x00", "\x1a", "\x1f", "\ufeff", "\u00a0", "\u0085", "\u2028", `"`, `""`, `"q"`, "'", "''",
		"=", "'=", "''@", " +", "' +", "-", "-1", "'-1", "#", "# ", "%", ",", ",,", ";", "|", "::", ":", "1:2", "//", "---", `\`,
		"{", "{}", `{"`, "[", "[,]", "(", ")", "<?xml", "source", "id", "NA", "null", "007", "2", "2024-01-01", "\n\n#", "\n,;\t",
	} {
		ids = append(ids, piece, piece+"a", "a"+piece+"b", "a"+piece)
	}
	return ids
}

// checkRoundTrip wants ids to come back as they are, or else a refusal that names another format.
func checkRoundTrip(t *testing.T, format Format, ids []string, file *bytes.Buffer, written error, read reader) {
	t.Helper()
	if written != nil {
		if format == JSONLines || format == Parquet || !strings.Contains(written.Error(), "jsonl or parquet") {
			t.Errorf("%q as %s: %v", ids, format, written)
		}
		return
	}
	var loader plainLoader
	_, err := read(t.Context(), file, &loader, Options{})
	batch, _ := loader.Finish(1)
	if got := batch.IDs; err != nil || !slices.Equal(got, ids) {
		t.Errorf("%q came back from %s as %q, %v", ids, format, got, err)
	}
}

func TestEveryIDComesBackOrIsRefused(t *testing.T) {
	for _, id := range oddIDs() {
		for _, ids := range [][]string{{id, "x", "y"}, {"10", "11", id}, {id, "x" + id, id + "y" + id}} {
			for _, format := range formats.Edges {
				var file bytes.Buffer
				edges := []query.Edge{{A: ids[0], B: ids[1], Weight: 1}, {A: ids[2], B: ids[0], Weight: 0.5}}
				err := WriteSuperedges(t.Context(), &file, format, slices.Values(edges))
				checkRoundTrip(t, format, ids, &file, err, ReadEdges)
			}
			for _, format := range []Format{Word2Vec, TSV, CSV, JSONLines, Parquet} {
				var file bytes.Buffer
				err := WriteVectors(t.Context(), &file, format, matrix{ids, []float32{1, 2, 3, 4, 5, 6}})
				checkRoundTrip(t, format, ids, &file, err, ReadFeatures)
			}
		}
	}
}

func TestTheFormulaGuardKeepsLikeIDsApart(t *testing.T) {
	for format, ids := range map[Format][]string{CSV: {"=a", "'=a", "''=a", "a\nb"}, TSV: {"=a", "'=a", "''=a", " @b "}} {
		var file bytes.Buffer
		if err := WriteSuperedges(t.Context(), &file, format, slices.Values([]query.Edge{{A: ids[0], B: ids[1], Weight: 1}, {A: ids[2], B: ids[3], Weight: 1}})); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(file.String(), "\n'=a") {
			t.Errorf("%s has no guard: %q", format, &file)
		}
		checkRoundTrip(t, format, ids, &file, nil, ReadEdges)
	}
}

func TestOtherFilesUnderOurHeaders(t *testing.T) {
	checkSaved(t, ReadEdges, []fileCase{
		{name: "another header", text: "from,to\n'=a,b\n", want: "'=a-b"},
		{name: "no guard", text: "source,target,weight\n=a,'=a,1\n", want: "'=a-=a"},
		{name: "tabs and no guard", text: "source\ttarget\tweight\n@a\t'@a\t1\n", want: "'@a-@a"},
		{name: "half a guard", text: "source,target,weight\n'=a,b,1\n=a,b,1\n", want: "!line 3…no apostrophe"},
		{name: "commas and spaces", text: "# source target weight\na, b, 2\nb, c, 3\n", want: "a-b:2|b-c:3"},
	})
}
