package compat

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gelsumm/gelsumm/query"
)

// recordContents writes what a database holds into a new fixture.
func recordContents(t *testing.T, db *query.DB, fixture string) {
	text, err := json.Marshal(contents(t, db))
	must(t, errors.Join(err, os.WriteFile(filepath.Join(fixture, "content.json"), text, 0o666)))
}

// openWhole opens a database, and fails unless it holds what the fixture has recorded.
func openWhole(t *testing.T, dir, fixture string, readOnly bool) *query.DB {
	var want map[string]content
	text, err := os.ReadFile(filepath.Join(fixture, "content.json"))
	must(t, errors.Join(err, json.Unmarshal(text, &want)))
	db, err := query.Open(dir, &query.Options{MustExist: true, ReadOnly: readOnly, Refresh: query.RefreshOnRequest})
	must(t, err)
	must(t, db.Check(t.Context()))
	if diff := cmp.Diff(want, contents(t, db), cmpopts.EquateApprox(0, 1e-4), cmpopts.EquateEmpty()); diff != "" {
		t.Fatal(diff)
	}
	return db
}
