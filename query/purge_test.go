package query

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// holdsText reports whether any file of a database has the text. Its tables are not compressed.
func holdsText(t *testing.T, dir, text string) bool {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			continue
		}
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if !errors.Is(err, os.ErrNotExist) {
			must(t, err)
		}
		if bytes.Contains(content, []byte(text)) {
			return true
		}
	}
	return false
}

func TestPurgeThroughTheSocketErasesWhatModelsName(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := open(t, dir, Options{Serve: true, NoSync: true, Refresh: RefreshOnRequest})
	const nodes = 40
	must(t, server.Update(t.Context(), func(tx *Tx) (err error) {
		for i := range uint32(nodes) {
			err = errors.Join(err, tx.SetEdge(name(i), name((i+2)%nodes), 1), tx.SetLabels(name(i), fmt.Sprint("topic ", i%2)),
				tx.SetDenseFeatures(name(i), []float32{1, float32(i % 2)}))
		}
		return errors.Join(err, tx.SetEdge("SECRET id", "0", 1), tx.SetLabels("SECRET id", "SECRET label"),
			tx.SetKind("SECRET id", "SECRET kind"), tx.SetSplit("SECRET id", "train"), tx.SetProperty("SECRET id", "mail", "SECRET mail"),
			tx.SetSplit("0", "train"), tx.SetSplit("1", "train"))
	}))
	must(t, server.Train(t.Context(), Settings{Model: "gcn", Dim: 4, Ratio: 0.5, Epochs: 2}))
	must(t, server.PrepareRecommender(t.Context()))
	must(t, server.Update(t.Context(), func(tx *Tx) error { return tx.RemoveNode("SECRET id") }))
	must(t, server.store.Purge(t.Context()))
	if holdsText(t, dir, "SECRET id") || !holdsText(t, dir, "SECRET label") || !holdsText(t, dir, "SECRET kind") {
		t.Fatal("the store alone should erase the id, and leave what the models name")
	}

	wantError(t, open(t, dir, Options{Connect: true, ReadOnly: true}).Purge(t.Context()), ErrReadOnly)
	must(t, open(t, dir, Options{Connect: true}).Purge(t.Context()))
	if holdsText(t, dir, "SECRET") {
		t.Error("removed data is still in the files")
	}
	must(t, server.Check(t.Context()))
	if _, err := server.Predict(t.Context(), []string{"2"}, NoTrain()); err != nil {
		t.Errorf("the model is lost: %v", err)
	}
}
