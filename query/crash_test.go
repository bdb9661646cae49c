package query

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/store"
)

var kills = flag.Int("kills", 5, "how many times a test kills its writing process")

// The victim takes numbered steps, each atomic, and each ending with the weight of one edge set to
// its number. Step n leaves hub n with its leaves and removes hub n-1, so that the number alone
// says what the graph must hold.
const (
	victimVariable = "GELSUMM_TEST_VICTIM"
	largeStar      = 30_000 // removing it takes a journal
)

func hubName(step int) string { return fmt.Sprint("hub", step) }

func starSize(step int, job string) int {
	if job == "import" || job == "update" && step%8 == 0 {
		return largeStar
	}
	return 20
}

func lastStep(l *lookups) int { return int(l.Weight("step", "count")) }

func takeStep(ctx context.Context, db *DB, job string, step int) error {
	size := starSize(step, job)
	star := func(add func(a, b string, weight float64) error) (err error) {
		for leaf := range size {
			err = errors.Join(err, add(hubName(step), strconv.Itoa(leaf), float64(size)))
		}
		return errors.Join(err, add("step", "count", float64(step)))
	}
	if job == "import" {
		_, err := db.Import(ctx, func(l *Loader) error { return star(l.AddEdge) }, nil)
		return err
	}
	return db.Update(ctx, func(tx *Tx) error {
		return errors.Join(tx.RemoveNode(hubName(step-1)), star(tx.SetEdge))
	})
}

// TestVictim is the process that TestKills kills. It prints each step once it is acknowledged.
func TestVictim(t *testing.T) {
	job, dir, isVictim := strings.Cut(os.Getenv(victimVariable), ":")
	if !isVictim {
		t.Skip("run by TestKills")
	}
	if job == "consume" {
		consume(t, dir)
	}
	fmt.Println(0)
	for {
		db, err := Open(dir, nil)
		must(t, err)
		for done := false; !done; done = job == "open" {
			step := 0
			must(t, db.View(t.Context(), func(s *Snapshot) error { step = lastStep(&s.lookups) + 1; return nil }))
			must(t, takeStep(t.Context(), db, job, step))
			fmt.Println(step)
			if job == "purge" {
				must(t, db.Purge(t.Context()))
			}
			if job == "train" {
				must(t, db.Train(t.Context(), Settings{Dim: 8, Ratio: 0.05, Seed: uint64(step), Samples: 10}))
			}
		}
		must(t, db.Close())
	}
}

func TestKills(t *testing.T) {
	t.Parallel()
	random, dir := rand.New(rand.NewPCG(1, 0)), ""
	for kill := range *kills {
		if kill%9 == 0 {
			dir = t.TempDir()
		}
		job := []string{"open", "update", "import", "train", "purge"}[kill%5]
		longest := map[string]float64{"open": 0.06, "update": 1, "import": 1, "train": 0.5, "purge": 1}[job]
		acknowledged := runAndKill(t, job+":"+dir, time.Duration(random.Float64()*longest*float64(time.Second)))

		db, err := Open(dir, &Options{ReadOnly: kill%3 == 1, Refresh: RefreshOnRequest})
		if errors.Is(err, ErrNoDatabase) && acknowledged == 0 {
			continue
		}
		must(t, err)
		must(t, db.Check(t.Context()))
		must(t, db.View(t.Context(), func(s *Snapshot) error {
			step := lastStep(&s.lookups)
			if step < acknowledged {
				t.Fatalf("kill %d (%s): step %d was acknowledged, and the last stored is %d", kill, job, acknowledged, step)
			}
			for hub := max(step-2, 1); hub <= step+1; hub++ {
				leaves, size := 0, 0.0
				for _, size = range s.Neighbors(hubName(hub)) {
					leaves++
				}
				if leaves != int(size) || hub == step && leaves == 0 || hub > step && leaves > 0 {
					t.Fatalf("kill %d (%s): at step %d, hub %d has %d of %v leaves", kill, job, step, hub, leaves, size)
				}
			}
			return nil
		}))
		must(t, db.Close())
	}
}

// runAndKill returns the last step that the victim acknowledged.
func runAndKill(t *testing.T, task string, after time.Duration) (acknowledged int) {
	victim := exec.Command(os.Args[0], "-test.run=^TestVictim$")
	victim.Env, victim.Stderr = append(os.Environ(), victimVariable+"="+task), os.Stderr
	output, err := victim.StdoutPipe()
	must(t, errors.Join(err, victim.Start()))
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if acknowledged, err = strconv.Atoi(lines.Text()); err != nil {
			t.Errorf("the victim said: %s", lines.Text())
		} else if acknowledged == 0 {
			time.AfterFunc(after, func() { _ = victim.Process.Kill() })
		}
	}
	_ = victim.Wait() // it was killed
	return acknowledged
}

func TestRemovingAHubIsAtomic(t *testing.T) {
	t.Parallel()
	leaves := 200_000
	if testing.Short() {
		leaves = 5000
	}
	db := open(t, t.TempDir(), Options{NoSync: true})
	_, err := db.Import(t.Context(), func(l *Loader) (err error) {
		for leaf := range leaves {
			err = errors.Join(err, l.AddEdge("hub", strconv.Itoa(leaf), 1))
		}
		return err
	}, nil)
	must(t, err)
	removed := make(chan error, 1)
	go func() { removed <- db.Update(t.Context(), func(tx *Tx) error { return tx.RemoveNode("hub") }) }()
	for left := leaves; left > 0; time.Sleep(time.Millisecond) {
		must(t, db.local().view(func(v *store.View) error {
			first, _ := v.Degree(v.Number("0"))
			last, _ := v.Degree(v.Number(strconv.Itoa(leaves - 1)))
			if left = v.Head().Edges; first*leaves != left || last != first {
				t.Fatalf("a reader sees %d edges, and leaves with %d and %d", left, first, last)
			}
			return nil
		}))
		if len(removed) > 0 {
			must(t, <-removed)
		}
	}
}
