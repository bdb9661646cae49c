package compat

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gelsumm/gelsumm/query"
)

// formatOf reads a database's format version from its backup.
func formatOf(t *testing.T, db *query.DB) byte {
	var backup bytes.Buffer
	must(t, db.Backup(t.Context(), &backup))
	unpacked, err := gzip.NewReader(&backup)
	must(t, err)
	header := make([]byte, len("gelsumm backup\n")+4)
	_, err = io.ReadFull(unpacked, header)
	must(t, err)
	return header[len(header)-1]
}

// verifyFirstTypedEdge stores a block, which hides its ends from each other. All else must read as it did.
func verifyFirstTypedEdge(t *testing.T, db *query.DB) {
	similar := func(k int) []query.Hit {
		hits, err := db.Similar(t.Context(), "n1", k, query.NoTrain())
		must(t, err)
		return hits
	}
	before, hits := contentOf(t, db), slices.DeleteFunc(similar(11), func(hit query.Hit) bool { return hit.ID == "n4" })
	must(t, db.SetFactor(t.Context(), "blocked", 0))
	must(t, db.Update(t.Context(), func(tx *query.Tx) error {
		return tx.SetTypedEdge(query.TypedEdge{Source: "n1", Target: "n4", Type: "blocked", Directed: true, Weight: 1, Time: time.Unix(1e9, 0)})
	}))
	after := contentOf(t, db)
	if len(after.Typed) == 0 || formatOf(t, db) != newestFormat {
		t.Errorf("the database is at format %d, with %v", formatOf(t, db), after.Typed)
	}
	after.Typed = before.Typed
	if diff := cmp.Diff(before, after) + cmp.Diff(hits[:10], similar(10)); diff != "" {
		t.Error(diff)
	}
	must(t, db.Check(t.Context()))
}

// typedContent describes what format 2 brought. It is empty for a graph that uses none of it.
func typedContent(s *query.Snapshot, types []query.EdgeType) (lines []string) {
	for _, t := range types {
		lines = append(lines, fmt.Sprintln(t.Name, t.Used, t.Directed, t.Factor, t.Keep, t.Edges, t.Timed))
		if t.Meaning == query.Dislike { // from format 3
			lines = append(lines, fmt.Sprintln(t.Name, t.Meaning))
		}
	}
	for e := range s.TypedEdges() {
		if types != nil {
			lines = append(lines, fmt.Sprintln(e.Source, e.Target, e.Type, e.Directed, e.Weight, e.Time.UnixMilli()))
		}
	}
	for node := range s.Nodes() {
		if properties := s.Properties(node.ID); properties != nil {
			lines = append(lines, fmt.Sprintf("%s %#v", node.ID, map[string]any(properties)))
		}
	}
	for name, value := range s.Values() {
		lines = append(lines, name+"="+value)
	}
	return lines
}

const typedName = "typed"

// fillTyped uses every table of format 2: a hub of several chunks, full and open blocks, and each sort of property.
func fillTyped(t *testing.T, db *query.DB) {
	const nodes = 150
	must(t, errors.Join(db.SetKeep(t.Context(), "viewed", 140*time.Hour), db.SetFactor(t.Context(), "viewed", 0.25), db.SetFactor(t.Context(), "blocked", 0)))
	must(t, db.Update(t.Context(), func(tx *query.Tx) (err error) {
		for i := range nodes {
			at := time.Unix(1e9, 0).Add(time.Duration(i)*time.Hour + time.Duration(i%2)*time.Millisecond)
			err = errors.Join(err, tx.SetEdge(id(i), id((i+3)%nodes), 2),
				tx.SetTypedEdge(query.TypedEdge{Source: id(i), Target: "hub", Type: "viewed", Directed: true, Weight: float64(1 + i%3), Time: at}),
				tx.SetTypedEdge(query.TypedEdge{Source: id(i), Target: id((i + 3 + i%2) % nodes), Type: []string{"knows", "blocked", ""}[i%3], Weight: 0.1, Time: at}),
				tx.SetDenseFeatures(id(i), []float32{float32(i), 0, -0.5}))
		}
		return errors.Join(err, tx.SetValue("offset", "150"), tx.SetProperty("hub", "title", "东京"),
			tx.SetProperty("hub", "stock", -3), tx.SetProperty("hub", "price", 9.5), tx.SetProperty("hub", "new", true))
	}))
	must(t, errors.Join(db.Expire(t.Context()), db.Train(t.Context(), query.Settings{Dim: 4})))
}

// verifyExpiry shortens the life of fillTyped's views, which only the stored blocks can then find.
func verifyExpiry(t *testing.T, db *query.DB) {
	must(t, errors.Join(db.Check(t.Context()), db.SetKeep(t.Context(), "viewed", time.Minute), db.Expire(t.Context())))
	must(t, db.View(t.Context(), func(s *query.Snapshot) error {
		if left := slices.Collect(s.TypedEdges("viewed")); len(left) != 1 {
			t.Errorf("%d views are left, want the newest", len(left))
		}
		return nil
	}))
}
