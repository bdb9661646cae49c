package gnn_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

// filesWith counts the files of a database that hold the text. Its tables are not compressed.
func filesWith(t *testing.T, dir, text string) (count int) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			continue
		}
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if !errors.Is(err, os.ErrNotExist) {
			check(t, err)
		}
		if bytes.Contains(content, []byte(text)) {
			count++
		}
	}
	return count
}

// The test is here because only a neural model stores the names of labels, and query's tests link none.
func TestPurgeLeavesNoByteOfWhatWasRemoved(t *testing.T) {
	t.Parallel()
	const users, items, every, batch = 3000, 40, 100, 250
	// Badger leaves out the start that a key shares with the one before it, so the tag comes last.
	tagged := func(tag string, i int) string { return fmt.Sprintf("%x%s", sha256.Sum256(fmt.Append(nil, i)), tag) }
	user := func(i int) string {
		if i%every == 0 {
			return tagged("SECRET id", i)
		}
		return tagged("user", i)
	}
	const feature = "\x11SE\x3f\x22CR\x3f" // two float32s
	features := []float32{math.Float32frombits(binary.LittleEndian.Uint32([]byte(feature))), math.Float32frombits(binary.LittleEndian.Uint32([]byte(feature[4:])))}
	dir, padding := t.TempDir(), strings.Repeat("x", 4000)
	openDB := func(options query.Options) *query.DB {
		options.NoSync, options.Refresh = true, query.RefreshOnRequest
		db, err := query.Open(dir, &options)
		check(t, err)
		t.Cleanup(func() { check(t, db.Close()) })
		return db
	}

	db := openDB(query.Options{})
	_, err := db.SetExpiry(ctx, "viewed", 24*time.Hour)
	check(t, err)
	for first := 0; first < users; first += batch { // these commits go through the journal
		check(t, db.Update(ctx, func(tx *query.Tx) (err error) {
			for i := first; i < first+batch; i++ {
				id, label, kind, mail, values := user(i), fmt.Sprint("topic ", i%2), "user", "kept", []float32{1, float32(i % 2)}
				if i%every == 0 {
					label, kind, mail, values = "SECRET label", "SECRET kind", "SECRET mail", features
				}
				err = errors.Join(err, tx.SetLabels(id, label), tx.SetKind(id, kind), tx.SetSplit(id, "train"), tx.SetDenseFeatures(id, values),
					tx.SetProperty(id, "mail", mail), tx.SetProperty(id, "a", padding), tx.SetProperty(id, "b", padding), tx.SetProperty(id, "c", padding),
					tx.SetTypedEdge(query.TypedEdge{Source: id, Target: fmt.Sprint("item ", i%items), Type: "viewed", Weight: 1, Time: time.Unix(int64(1e9+i), 0)}))
			}
			return err
		}))
	}
	var longest []string // near the limit of a value, so that a value log would take it
	for i := range 240 {
		longest = append(longest, padding+tagged("SECRET long", i))
	}
	dropped, err := db.Graph("SECRET graph")
	check(t, err)
	check(t, dropped.Update(ctx, func(tx *query.Tx) error { return tx.SetLabels("SECRET member", longest...) }))
	check(t, db.Update(ctx, func(tx *query.Tx) error {
		return errors.Join(tx.SetValue("token", "SECRET value"), tx.SetValue(tagged("SECRET name", 0), "1"), tx.SetProperty(user(1), "mail", "SECRET old mail"))
	}))
	check(t, db.Train(ctx, query.Settings{Model: "gcn", Dim: 4, Ratio: 0.05, Epochs: 2}))
	check(t, errors.Join(db.PrepareRecommender(ctx), db.Close()))
	if tables, _ := filepath.Glob(filepath.Join(dir, "*.sst")); len(tables) < 8 {
		t.Fatalf("the database has only %d tables", len(tables))
	}

	db = openDB(query.Options{Serve: true})
	check(t, db.Update(ctx, func(tx *query.Tx) (err error) {
		for i := 0; i < users; i += every {
			err = errors.Join(err, tx.RemoveNode(user(i)))
		}
		return errors.Join(err, tx.SetValue("token", "new"), tx.SetValue(tagged("SECRET name", 0), ""), tx.SetProperty(user(1), "mail", "new"))
	}))
	secrets := []string{"SECRET id", "SECRET label", "SECRET kind", "SECRET mail", "SECRET old mail", "SECRET value", "SECRET name", "SECRET long", feature}
	for _, secret := range secrets {
		if filesWith(t, dir, secret) == 0 {
			t.Fatalf("the scan does not find %q before the purge", secret)
		}
	}
	check(t, db.DropGraph(ctx, "SECRET graph"))

	if err := openDB(query.Options{Connect: true, ReadOnly: true}).Purge(ctx); !errors.Is(err, query.ErrReadOnly) {
		t.Errorf("a reader's purge gives %v", err)
	}
	check(t, openDB(query.Options{Connect: true}).Purge(ctx))
	for _, secret := range append(secrets, "SECRET") {
		if files := filesWith(t, dir, secret); files > 0 {
			t.Errorf("%q is still in %d files", secret, files)
		}
	}
	check(t, db.Check(ctx))
	_, predicting := db.Predict(ctx, []string{user(2)}, query.NoTrain())
	_, recommending := db.Recommend(ctx, user(2), 3, query.NoTrain())
	stats, err := db.Stats()
	if err := errors.Join(err, predicting, recommending); err != nil || stats.Edges != users-users/every {
		t.Errorf("%d edges are left, with error %v", stats.Edges, err)
	}
}
