package replica

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/internal/natscluster"
	"github.com/gelsumm/gelsumm/query"
)

var kills = flag.Int("kills", 6, "how many times TestKills kills a replica or a server")

const writerVariable = "GELSUMM_TEST_WRITER"

// writerMain is a replica that writes until it is killed. It prints "try ID" before each write and "ack ID" after.
// Its arguments are the ids of writes that a killed replica left in doubt.
func writerMain() {
	settings := strings.Split(os.Getenv(writerVariable), "\n")
	if len(settings) != 3 {
		return
	}
	fail := func(err error) {
		fmt.Println("fail", strings.ReplaceAll(err.Error(), "\n", "; "))
		os.Exit(1)
	}
	go func() {
		_, _ = os.Stdin.Read(make([]byte, 1)) // until the parent dies
		os.Exit(1)
	}()
	conn, err := dial(settings[0])
	if err != nil {
		fail(err)
	}
	again := make(chan string, len(os.Args)+4)
	for _, id := range os.Args[1:] {
		again <- id
	}
	for {
		options := &Options{Stream: settings[1], CheckpointEvery: 2 * time.Second, Database: query.Options{Logger: quiet}}
		r, err := Open(context.Background(), settings[2], conn, options)
		if err != nil {
			fail(err)
		}
		var writers sync.WaitGroup
		for range 4 {
			writers.Go(func() {
				if err := keepWriting(r, again); !errors.Is(err, ErrBehind) {
					fail(err)
				}
			})
		}
		writers.Wait()
		if err := r.Close(); err != nil {
			fail(err)
		}
	}
}

func keepWriting(r *Replica, again chan string) error {
	for {
		id := rand.Text()
		select {
		case id = <-again:
		default:
		}
		fmt.Println("try", id)
		err := r.Update(WithKey(context.Background(), id), func(tx *query.Tx) error { return writeEvent(tx, id) })
		if err == nil {
			fmt.Println("ack", id)
			time.Sleep(10 * time.Millisecond) // leaves the processor to the servers
			continue
		}
		again <- id
		if !errors.Is(err, query.ErrInDoubt) && !errors.Is(err, ErrUnavailable) {
			return err
		}
	}
}

// counts reports whether a write also reads and increments a value.
func counts(id string) bool { return id[0] < 'C' }

// writeEvent adds to an edge of its own, and to one of few that expire, with a time that may be ahead of the clock.
func writeEvent(tx *query.Tx, id string) error {
	if counts(id) {
		if err := increment(tx); err != nil {
			return err
		}
	}
	when := time.Now().Add(mathrand.N(600*time.Millisecond) - 400*time.Millisecond)
	return errors.Join(
		tx.AddWeight(query.TypedEdge{Source: id, Target: "all", Type: "once", Weight: 1}),
		tx.AddWeight(query.TypedEdge{Source: "u" + id[1:2], Target: "i" + id[2:3], Type: "brief", Weight: 1, Time: when}),
	)
}

// A writer is the process of one replica.
type writer struct {
	dir     string
	process *exec.Cmd
	ended   chan struct{}

	mu      sync.Mutex // guards the rest
	pending map[string]bool
	acked   []string
	failure string
}

func (w *writer) start(s *site, url string, again []string) {
	w.process, w.ended, w.pending = exec.Command(os.Args[0], again...), make(chan struct{}), map[string]bool{}
	for _, id := range again {
		w.pending[id] = true
	}
	w.process.Env, w.process.Stderr = append(os.Environ(), writerVariable+"="+url+"\n"+s.options.Stream+"\n"+w.dir), os.Stderr
	_, noInput := w.process.StdinPipe()
	output, noOutput := w.process.StdoutPipe()
	must(s, errors.Join(noInput, noOutput, w.process.Start()))
	go func() {
		defer close(w.ended)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			w.mu.Lock()
			switch verb, rest, _ := strings.Cut(lines.Text(), " "); verb {
			case "try":
				w.pending[rest] = true
			case "ack":
				delete(w.pending, rest)
				w.acked = append(w.acked, rest)
			default:
				w.failure = rest
			}
			w.mu.Unlock()
		}
	}()
}

// kill returns the writes that are left in doubt.
func (w *writer) kill() []string {
	_ = w.process.Process.Kill() // it may be dead already
	<-w.ended
	_ = w.process.Wait() // which reports the kill
	return slices.Collect(maps.Keys(w.pending))
}

func (w *writer) count(t *testing.T) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure != "" {
		t.Fatal(w.failure)
	}
	return len(w.acked)
}

// awaitProgress waits until each writer has had more writes acknowledged.
func awaitProgress(t *testing.T, writers ...*writer) {
	t.Helper()
	for _, w := range writers {
		goal := w.count(t) + 10 + mathrand.N(30)
		eventually(t, func() error {
			if w.count(t) < goal {
				return errors.New("a replica's writes have stopped")
			}
			return nil
		})
	}
}

func leaderOf(s *site, cluster *natscluster.Cluster) (leader *natscluster.Server) {
	eventually(s, func() error {
		ctx, cancel := context.WithTimeout(s.Context(), 2*time.Second)
		defer cancel()
		found, err := s.js.Stream(ctx, s.options.Stream)
		for _, server := range cluster.Servers {
			if err == nil && server.Name() == found.CachedInfo().Cluster.Leader {
				leader = server
				return nil
			}
		}
		return cmp.Or(err, errors.New("the stream has no leader"))
	})
	return leader
}

func TestKills(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 3)
	s := siteOn(t, cluster)
	first := s.open(t.TempDir())
	must(t, errors.Join(first.SetKeep(t.Context(), "brief", 500*time.Millisecond), first.Close()))
	writers := []*writer{{dir: t.TempDir()}, {dir: t.TempDir()}, {dir: t.TempDir()}}
	for _, w := range writers {
		w.start(s, cluster.URL(), nil)
		defer w.kill()
	}
	awaitProgress(t, writers...)
	for i := range *kills {
		if i%3 != 2 || i == 5 {
			w := writers[mathrand.N(3)]
			again := w.kill()
			awaitProgress(t, writers[(slices.Index(writers, w)+1)%3])
			if i%4 == 3 { // the machine is lost
				w.dir = t.TempDir()
			}
			w.start(s, cluster.URL(), again)
			awaitProgress(t, w)
			continue
		}
		servers := []*natscluster.Server{leaderOf(s, cluster)}
		switch i % 4 {
		case 0:
			servers = cluster.Servers
		case 1:
			servers[0] = cluster.Servers[mathrand.N(3)]
		}
		for _, server := range servers {
			server.Kill()
		}
		if len(servers) == 1 {
			awaitProgress(t, writers...)
		}
		for _, server := range servers {
			must(t, server.Start())
		}
		awaitProgress(t, writers...)
	}

	var acked []string
	var replicas []*Replica
	for _, w := range writers {
		w.kill()
		acked = append(acked, w.acked...)
	}
	for _, w := range writers {
		replicas = append(replicas, s.open(w.dir))
	}
	must(t, replicas[0].Expire(t.Context()))
	exported := wantEqual(t, replicas...)
	for _, r := range replicas {
		wantEachOnce(t, r, acked, exported)
	}
	t.Logf("%d kills, %d writes acknowledged, %d messages", *kills, len(acked), metrics(t, replicas[0]).Position)
}

func wantEachOnce(t *testing.T, r *Replica, acked []string, exported string) {
	must(t, r.View(t.Context(), func(s *query.Snapshot) error {
		stored, counted, brief := map[string]bool{}, 0, 0.0
		for e := range s.EdgesOf("all", query.In) {
			stored[e.Source] = true
			if counts(e.Source) {
				counted++
			}
			if e.Weight != 1 {
				t.Errorf("%s counts %v times", e.Source, e.Weight)
			}
		}
		for _, id := range acked {
			if !stored[id] {
				t.Errorf("%s is lost", id)
			}
		}
		for e := range s.TypedEdges("brief") {
			brief += e.Weight
		}
		if !strings.Contains(exported, fmt.Sprintln("count", counted)) || brief == 0 || int(brief) >= len(stored) {
			t.Errorf("the count is %s of %d, and %v of %d events have not expired", s.Value("count"), counted, brief, len(stored))
		}
		return nil
	}))
}
