package graphio_test

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

func propertiesIn(t *testing.T, file []byte, options graphio.Options) (found query.Properties) {
	t.Helper()
	db := openDB(t, "", &query.Options{InMemory: true})
	_, err := db.Import(t.Context(), func(l *query.Loader) error {
		_, err := graphio.ReadNodes(t.Context(), bytes.NewReader(file), l, options)
		return err
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	inSnapshot(t, db, func(s *query.Snapshot) { found = s.Properties("dune") })
	return found
}

func TestListsAndTimesComeFromTheStreamAndSurviveAnExport(t *testing.T) {
	t.Parallel()
	db, day := openDB(t, "", &query.Options{InMemory: true}), time.Date(1965, 8, 1, 0, 0, 0, 0, time.UTC)
	_, err := applyLines(t, db,
		`{"node":"new","properties":{"tags":["sci-fi","a|b"],"codes":["7",7,7.0,{"time":"1965-08-01"}],"none":[],"out":{"time":"1965-08-01"}}}`,
		`{"node":"new","merge_into":"dune"}`, `+ bare`)
	if err != nil {
		t.Fatal(err)
	}
	want := query.Properties{"tags": []any{"sci-fi", "a|b"}, "codes": []any{"7", int64(7), 7.0, day}, "none": []any{}, "out": day}
	for _, format := range []graphio.Format{graphio.CSV, graphio.TSV, graphio.JSONLines, graphio.Parquet} {
		var file bytes.Buffer
		inSnapshot(t, db, func(s *query.Snapshot) { err = graphio.WriteNodes(t.Context(), &file, format, s) })
		if err != nil {
			t.Fatal(err)
		}
		if got := propertiesIn(t, file.Bytes(), graphio.Options{Format: format, Properties: []string{"all"}}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v", format, got)
		}
	}
	for _, bad := range []string{`{"time":"soon"}`, `[[1]]`, `{"a":1}`, `[null]`} {
		if _, err := applyLines(t, db, `{"node":"x","properties":{"bad":`+bad+`}}`); err == nil || !strings.Contains(err.Error(), `"bad"`) {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}

func TestACatalogueHasListsAndTimes(t *testing.T) {
	t.Parallel()
	want := query.Properties{"tags": []any{"sci-fi", "1960"}, "out": time.Date(1965, 1, 1, 0, 0, 0, 0, time.UTC)}
	for file, properties := range map[string][]string{
		"id,tags,out\ndune,sci-fi | 1960,1965\n":                                     {"tags:list", "out:time"},
		`{"id":"dune","tags":["sci-fi","1960"],"out":"1965-01-01","vector":[0.5,1]}`: {"all", "out:date"},
	} {
		if got := propertiesIn(t, []byte(file), graphio.Options{Properties: properties}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v", file, got)
		}
	}
}
