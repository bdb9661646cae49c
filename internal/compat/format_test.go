// Package compat tests that what each format version stored still opens, whole.
package compat

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/gelsumm/gelsumm/embed/gnn"
	"github.com/gelsumm/gelsumm/query"
)

var newFixture = flag.String("new-fixture", "", "write a fixture of the current format to this new folder")

// newestFormat is the version that the first write stamps.
const newestFormat = 3

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestStoredDatabasesOpenWhole(t *testing.T) {
	fixtures, err := filepath.Glob("testdata/format-*")
	if err != nil || len(fixtures) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture)+"/folder", func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			must(t, os.CopyFS(dir, os.DirFS(filepath.Join(fixture, "db"))))
			verify(t, dir, fixture)
		})
		t.Run(filepath.Base(fixture)+"/backup", func(t *testing.T) {
			t.Parallel()
			backup, err := os.Open(filepath.Join(fixture, "backup"))
			must(t, err)
			defer backup.Close()
			dir := t.TempDir()
			must(t, query.Restore(t.Context(), dir, backup))
			verify(t, dir, fixture)
		})
	}
}

// verify compares a database with the fixture's content, and then writes to it.
func verify(t *testing.T, dir, fixture string) {
	reader := openWhole(t, dir, fixture, true)
	format := formatOf(t, reader) // a writer may change it at once, by expiry
	must(t, reader.Close())
	db := openWhole(t, dir, fixture, false)
	defer db.Close()
	must(t, db.Update(t.Context(), func(tx *query.Tx) error { return errors.Join(tx.SetEdge("new", "n1", 1), tx.RemoveNode("hub")) }))
	_, err := db.Vector(t.Context(), "new", query.NoTrain())
	must(t, errors.Join(err, db.Check(t.Context())))
	if after := formatOf(t, db); after != newestFormat || !strings.HasPrefix(filepath.Base(fixture), fmt.Sprint("format-", format)) {
		t.Errorf("the format is %d, and after a plain write %d", format, after)
	}
	verifyFirstTypedEdge(t, db)
	names, err := db.Graphs()
	must(t, err)
	if slices.Contains(names, typedName) {
		typed, err := db.Graph(typedName)
		must(t, err)
		verifyExpiry(t, typed)
	}
	must(t, errors.Join(db.Purge(t.Context()), db.Check(t.Context())))
	if purged, err := db.Graphs(); err != nil || !slices.Equal(purged, names) {
		t.Errorf("a purge has turned the graphs %v into %v, with error %v", names, purged, err)
	}
}

// content is what a graph holds, as the API shows it.
type content struct {
	Nodes      []string
	Edges      []string
	Typed      []string `json:",omitempty"`
	Supernodes map[string]int
	Vectors    map[string][][]float32 // by model, of the nodes named sampled
	Labels     map[string]string      // by model, as predicted for them
}

var sampled = []string{"n0", "n1", "n2", "n3"}

func contents(t *testing.T, db *query.DB) map[string]content {
	names, err := db.Graphs()
	must(t, err)
	all := map[string]content{}
	for _, name := range names {
		graph, err := db.Graph(name)
		must(t, err)
		all[name] = contentOf(t, graph)
	}
	return all
}

func contentOf(t *testing.T, db *query.DB) content {
	c := content{Supernodes: map[string]int{}, Vectors: map[string][][]float32{}, Labels: map[string]string{}}
	stats, err := db.Stats()
	must(t, err)
	must(t, db.View(t.Context(), func(s *query.Snapshot) error {
		c.Typed = typedContent(s, stats.Types)
		for node := range s.Nodes() {
			indices, values := s.Features(node.ID)
			c.Nodes = append(c.Nodes, fmt.Sprint(node.ID, "|", node.Kind, "|", node.Split, "|", node.Labels, indices, values))
		}
		for edge := range s.Edges() {
			if edge.Weight > 0 { // format 2 listed the others only as typed edges, which are compared too
				c.Edges = append(c.Edges, fmt.Sprint(edge.A, "|", edge.B, "|", edge.Weight))
			}
		}
		return nil
	}))
	for _, model := range stats.Models {
		name := model.Settings.Model
		c.Supernodes[name] = model.Summary.Supernodes
		c.Vectors[name], err = db.Vectors(t.Context(), sampled, query.UseModel(name), query.NoTrain())
		must(t, err)
		if model.Settings.Supervised() {
			predictions, err := db.Predict(t.Context(), sampled, query.UseModel(name), query.NoTrain())
			must(t, err)
			for _, p := range predictions {
				c.Labels[name] += p.Label + " "
			}
		}
	}
	return c
}

// TestNewFixture is run once for each format version. A fixture never changes afterwards.
func TestNewFixture(t *testing.T) {
	if *newFixture == "" {
		t.Skip("needs -new-fixture")
	}
	must(t, os.Mkdir(*newFixture, 0o777))
	db, err := query.Open(filepath.Join(*newFixture, "db"), &query.Options{Refresh: query.RefreshOnRequest})
	must(t, err)
	fillDefault(t, db)
	other, err := db.Graph("zoë's")
	must(t, err)
	fillPartitioned(t, other)
	fillVariants(t, db)
	typed, err := db.Graph(typedName)
	must(t, err)
	fillTyped(t, typed)
	fillShop(t, db)
	recordContents(t, db, *newFixture)
	backup, err := os.Create(filepath.Join(*newFixture, "backup"))
	must(t, err)
	must(t, errors.Join(db.Backup(t.Context(), backup), backup.Close(), db.Close()))
}

func id(i int) string { return fmt.Sprint("n", i) }

// fillDefault uses every table: a list of several chunks, vacant numbers, and each kind of model.
func fillDefault(t *testing.T, db *query.DB) {
	const nodes = 300
	must(t, db.Update(t.Context(), func(tx *query.Tx) (err error) {
		for i := range nodes {
			err = errors.Join(err, tx.SetEdge("hub", id(i), 0.25), tx.SetEdge(id(i), id((i+3)%nodes), float64(1+i%2)),
				tx.SetKind(id(i), "paper"), tx.SetLabels(id(i), fmt.Sprint("topic ", i%3)),
				tx.SetSplit(id(i), []string{"train", "train", "val", "test"}[i%4]),
				tx.SetFeatures(id(i), []uint32{uint32(i % 3), 7}, []float32{1, -0.5}))
		}
		return errors.Join(err, tx.AddNode("alone 东京"))
	}))
	for _, model := range []string{"gcn", "chebnet", "sage", "deepwalk", "line", "netmf"} {
		must(t, db.Train(t.Context(), query.Settings{Model: model, Ratio: 0.2, Dim: 4}))
	}
	must(t, db.Update(t.Context(), func(tx *query.Tx) error {
		return errors.Join(tx.SetEdge("late", "n5", 1e-3), tx.RemoveNode("n100"), tx.RemoveNode("n200"))
	}))
}

func fillPartitioned(t *testing.T, db *query.DB) {
	_, err := db.Import(t.Context(), func(l *query.Loader) (err error) {
		for i := range 12 {
			err = errors.Join(err, l.AddEdge(id(i), id((i+1)%12), 1), l.SetSupernode(id(i), id(i/3)))
		}
		return errors.Join(err, l.AddLabel("n0", "a"), l.AddLabel("n0", "b"))
	}, nil)
	must(t, errors.Join(err, db.Train(t.Context(), query.Settings{Dim: 4})))
}

// variants holds, by graph, the settings that change what is stored or how it is read. A graph keeps one model of a name.
var variants = map[string][]query.Settings{
	"paper": {
		{Model: "netmf", Refine: "paper", Hops: 2},
		{Model: "deepwalk", Refine: "paper"},
		{Model: "line", Order: "first"},
		{Model: "gcn", Restoration: "copy", Scale: "rows"},
		{Model: "chebnet", ChebOrder: 3, Loss: "vote"},
		{Model: "sage", Loss: "unsupervised"},
	},
	"graclus": {
		{Model: "netmf", Summarizer: "graclus"},
		{Model: "deepwalk", Refine: "none"},
		{Model: "line", Order: "second"},
		{Model: "gcn", Summarizer: "graclus", Layers: 3, Autodiff: "gorgonia"},
		{Model: "sage", Aggregator: "pool", Scale: "columns"},
	},
	"lstm":         {{Model: "sage", Aggregator: "lstm", Scale: "none"}},
	multiLabelName: {{Model: "gcn"}, {Model: "sage", Aggregator: "gcn"}},
}

const multiLabelName = "several labels"

// fillVariants trains each variant twice, so that it is stored aligned to an earlier generation.
func fillVariants(t *testing.T, db *query.DB) {
	const nodes = 60
	for name, models := range variants {
		graph, err := db.Graph(name)
		must(t, err)
		must(t, graph.Update(t.Context(), func(tx *query.Tx) (err error) {
			for i := range nodes {
				labels := []string{fmt.Sprint("topic ", i%3)}
				if name == multiLabelName && i%2 == 0 {
					labels = append(labels, "even")
				}
				err = errors.Join(err, tx.SetEdge(id(i), id((i+3)%nodes), 2), tx.SetEdge(id(i), id((i*i+7)%(nodes-1)), 0.5),
					tx.SetLabels(id(i), labels...), tx.SetSplit(id(i), []string{"train", "train", "val", "test"}[i%4]),
					tx.SetFeatures(id(i), []uint32{uint32(i % 3), 7}, []float32{1, float32(i+1) / nodes}))
			}
			return err
		}))
		for generation := range 2 {
			for _, settings := range models {
				settings.Ratio, settings.Dim = 0.4, 4
				must(t, graph.Train(t.Context(), settings))
			}
			must(t, graph.Update(t.Context(), func(tx *query.Tx) error { return tx.SetEdge(fmt.Sprint("late ", generation), "n1", 1) }))
		}
	}
}
