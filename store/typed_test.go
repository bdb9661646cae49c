package store

import (
	"errors"
	"fmt"
	"testing"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// addTypedStar gives node 0 edges that expire, in several chunks.
func addTypedStar(w *Writer) error {
	number, err := w.DeclareType("viewed", true)
	err = errors.Join(err, w.SetKeep("viewed", 1e6), w.SetProperties(w.AddNode("hub"), map[string]any{"price": 2.5}))
	for i := range 300 {
		w.SetTypedEdge(TypedEdge{Source: 0, Target: w.AddNode(fmt.Sprint(i)), Type: number, Weight: 1, Time: int64(i)})
	}
	w.SetValue("offset", "7")
	return err
}

func TestCheckFindsDamageToTheTablesOfFormat2(t *testing.T) {
	key := func(w *Writer, letter byte, number uint32) []byte {
		return w.graph.keys.Numbered(w.table(letter), number)
	}
	setLeaf := func(w *Writer, e TypedEdge) { w.set(key(w, typedTable, 1), codec.EncodeEdges(1, []TypedEdge{e})) }
	for name, damage := range map[string]func(*Writer){
		"nothing":          func(*Writer) {},
		"an end is lost":   func(w *Writer) { w.set(key(w, typedTable, 1), nil) },
		"a time differs":   func(w *Writer) { setLeaf(w, TypedEdge{Source: 0, Target: 1, Type: 1, Weight: 1, Time: 5}) },
		"an end is turned": func(w *Writer) { setLeaf(w, TypedEdge{Source: 1, Target: 0, Type: 1, Weight: 1, Time: 0}) },
		"an unknown type":  func(w *Writer) { setLeaf(w, TypedEdge{Source: 0, Target: 1, Type: 9, Weight: 1, Time: 0}) },
		"a lost chunk":     func(w *Writer) { w.set(w.graph.keys.Chunk(w.table(typedTable), 0, 0), nil) },
		"a lost directory": func(w *Writer) { w.set(key(w, typedTable, 0), nil) },
		"a wrong directory": func(w *Writer) {
			w.set(key(w, typedTable, 0), codec.EncodeBounds(append(w.typedChunkOf(0, 1).bounds, 299)))
		},
		"the lists differ":   func(w *Writer) { w.setWeight(0, 1, 2) },
		"a count":            func(w *Writer) { w.editTypes().List[1].Timed++ },
		"a factor":           func(w *Writer) { w.editTypes().List[1].Factor = 2 },
		"a repeated name":    func(w *Writer) { w.editTypes().List[1].Name = "" },
		"no types":           func(w *Writer) { *w.editTypes() = Types{} },
		"a lost block":       func(w *Writer) { w.set(w.blockKey(1, w.Types().At(1).Past.Open), nil) },
		"a broken block":     func(w *Writer) { w.set(w.blockKey(1, 1), []byte{0x80}) },
		"broken properties":  func(w *Writer) { w.set(key(w, propertiesTable, 0), []byte{0xc1}) },
		"a nested property":  func(w *Writer) { w.fail(w.SetProperties(0, map[string]any{"a": []int{1}})) },
		"broken features":    func(w *Writer) { w.set(key(w, featuresTable, 0), []byte{0, 1, 2, 3, 4, 5}) },
		"a value is emptied": func(w *Writer) { w.set(w.graph.keys.Text(w.table(valuesTable), "offset"), []byte{}) },
	} {
		t.Run(name, func(t *testing.T) {
			_, g := openTest(t, "", Options{Badger: tinyBadger(t)})
			must(t, g.Write(t.Context(), addTypedStar))
			must(t, g.Write(t.Context(), func(w *Writer) error { damage(w); return nil }))
			v, err := g.View()
			must(t, err)
			defer v.Close()
			v.CheckGraph(t.Context(), nil)
			if name == "nothing" {
				must(t, v.Err())
			} else {
				wantError(t, v.Err(), ErrDamaged)
			}
		})
	}
}

func TestSmallTransactionsShareExpiryBlocks(t *testing.T) {
	s, g := openTest(t, "", Options{Badger: tinyBadger(t)})
	must(t, g.Write(t.Context(), addTypedStar))
	var prefix []byte
	for i := range uint32(100) {
		must(t, g.Write(t.Context(), func(w *Writer) error {
			w.SetTypedEdge(TypedEdge{Source: i + 1, Target: 0, Type: 1, Weight: 1, Time: int64(i * 37 % 100)})
			prefix = g.keys.Table(w.table(expiryTable))
			return nil
		}))
	}
	if blocks := countKeys(t, s, prefix); blocks != 400/blockEntries+1 || checkedEdges(t, g) != 300 {
		t.Errorf("400 entries are in %d blocks", blocks)
	}
}

func TestTheExpiryTableGrowsWithEdgesNotEvents(t *testing.T) {
	t.Parallel()
	for name, removing := range map[string]bool{"repeats": false, "removals between": true} {
		s, g := openTest(t, "", Options{Badger: tinyBadger(t)})
		must(t, g.Write(t.Context(), addTypedStar))
		var prefix []byte
		for round := range int64(40) {
			must(t, g.Write(t.Context(), func(w *Writer) error {
				for leaf := range uint32(300) {
					if removing {
						w.SetTypedEdge(TypedEdge{Source: 0, Target: leaf + 1, Type: 1})
					}
					w.SetTypedEdge(TypedEdge{Source: 0, Target: leaf + 1, Type: 1, Weight: 1, Time: 1000 + round})
				}
				prefix = g.keys.Table(w.table(expiryTable))
				return nil
			}))
			for range 2 {
				must(t, g.WriteAlone(t.Context(), func(w *Writer) error { w.Expire(t.Context(), 2000, 1000); return nil }))
			}
		}
		if blocks := countKeys(t, s, prefix); blocks > 3*300/blockEntries+1 || checkedEdges(t, g) != 300 {
			t.Errorf("%s: 300 edges take %d blocks", name, blocks)
		}
	}
}
