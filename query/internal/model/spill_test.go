package model

import (
	"errors"
	"testing"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/store"
)

// failEachFile runs work on a disk with room for 0 files, then for 1, and so on until the work succeeds.
// Each run before that must end with the error of a full disk, and free its files.
func failEachFile(t *testing.T, work func(*spill.Area) error) {
	t.Helper()
	folders := []string{t.TempDir()}
	for room := 0; ; room++ {
		files := 0
		area := spill.New(spill.Place{Folders: folders, Room: func(int) error {
			files++
			if files > room {
				return spill.ErrDiskFull
			}
			return nil
		}})
		area.Start(true)
		err := work(area)
		area.Close()
		switch {
		case spill.Bytes() > 0:
			t.Fatalf("%d bytes of files are left after %v", spill.Bytes(), err)
		case files > room && !errors.Is(err, spill.ErrDiskFull), files <= room && err != nil, files == 0:
			t.Fatalf("got %v after %d files, with room for %d", err, files, room)
		case err == nil:
			return
		}
	}
}

func TestAFailureToSpillEndsATrainingWithAnError(t *testing.T) {
	env, g := newFixture(t).manager.Env, testgraphs.Planted(1, plantedNodes, 3, 4, true)
	for _, settings := range []embed.Settings{
		{Ratio: 0.3, Whiten: 1}, {Ratio: 0.3, Summarizer: "graclus", Samples: 20}, {Model: "deepwalk", Walks: 1}, {Model: "line", Samples: 5},
	} {
		settings.Dim = 8
		settings, err := settings.Resolved()
		if err != nil {
			t.Fatal(err)
		}
		failEachFile(t, func(area *spill.Area) error {
			in := MemoryGraph{Data: &embed.Data{IDs: make([]string, g.Order()), Graph: g}, Area: area, Move: func() error { return nil }}
			_, err := TrainInMemory(t.Context(), env, in, settings)
			return err
		})
	}
}

func TestAFailureToSpillIsNotDamage(t *testing.T) {
	k := newFixture(t)
	k.train(embed.Settings{Dim: 8, Ratio: 0.3})
	failEachFile(t, func(area *spill.Area) error {
		return WithView(k.manager.Graph, func(v *store.View) error {
			found, err := Examine(t.Context(), area, v)
			if found.Err != nil {
				t.Errorf("found %v", found.Err)
			}
			return err
		})
	})
}
