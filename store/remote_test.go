package store

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/internal/wire"
)

// connectTo serves s, and returns a store that reads through the socket.
func connectTo(t *testing.T, s *Store) (*Store, *Graph) {
	t.Helper()
	dir, causes := t.TempDir(), []error{ErrClosed}
	stop, err := wire.Serve(dir, causes, func(ctx context.Context, c *wire.Conn) { _ = s.Serve(ctx, c) })
	must(t, err)
	t.Cleanup(stop)
	return openTest(t, "", Options{Dial: func() (*wire.Conn, error) { return wire.Dial(dir, causes) }})
}

// addNoise adds nodes whose ids do not compress, about 2 KB each.
func addNoise(seed byte, nodes int) func(*Writer) error {
	return func(w *Writer) error {
		random, id := rand.NewChaCha8([32]byte{seed}), make([]byte, 1000)
		for range nodes {
			_, _ = random.Read(id)
			w.AddNode(fmt.Sprintf("%x", id))
		}
		return nil
	}
}

type writerFunc func(p []byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAnIdleClientLosesItsSnapshotAndIsToldWhy(t *testing.T) {
	clients := map[string]func(s *Store, g *Graph, idle func()) error{
		"view": func(_ *Store, g *Graph, idle func()) error {
			v, err := g.View()
			if err != nil {
				return err
			}
			defer v.Close()
			idle()
			v.Number("hub")
			return v.Err()
		},
		"backup": func(s *Store, _ *Graph, idle func()) error {
			first := true
			return s.Backup(context.Background(), writerFunc(func(p []byte) (int, error) {
				if first {
					first = false
					idle()
				}
				return len(p), nil
			}))
		},
	}
	for name, client := range clients {
		for _, limit := range []struct {
			reason string
			bytes  int64
			time   time.Duration
		}{{"were written", 1 << 20, time.Hour}, {"idle for 100ms", 1 << 40, 100 * time.Millisecond}} {
			t.Run(name+" "+limit.reason, func(t *testing.T) {
				bytesBefore, timeBefore := idleBytes, idleTime
				t.Cleanup(func() { idleBytes, idleTime = bytesBefore, timeBefore })
				idleBytes, idleTime = limit.bytes, limit.time
				s, g := openTest(t, "", Options{InMemory: true})
				must(t, g.Write(t.Context(), addNoise(0, 1500))) // more than a socket buffers
				connected, graph := connectTo(t, s)
				err := client(connected, graph, func() {
					epoch := s.db.NextEpoch()
					must(t, g.Write(t.Context(), addStar(1)))
					if limit.time == time.Hour && !s.db.PinnedBefore(epoch, "g") {
						t.Error("one small write ended the snapshot")
					}
					for round := byte(1); round == 1 || s.db.PinnedBefore(epoch, "g"); round++ {
						if round == 100 {
							t.Fatal("the snapshot is still held")
						}
						must(t, g.Write(t.Context(), addNoise(round, 100)))
						time.Sleep(idleCheck)
					}
				})
				wantError(t, err, ErrClosed)
				if !strings.Contains(err.Error(), limit.reason) {
					t.Errorf("the reason given is %q", err)
				}
			})
		}
	}
}

func TestAClientThatKeepsReadingKeepsItsSnapshot(t *testing.T) {
	before := idleBytes
	t.Cleanup(func() { idleBytes = before })
	idleBytes = 1 << 20
	s, g := openTest(t, "", Options{InMemory: true})
	connected, graph := connectTo(t, s)
	v, err := graph.View()
	must(t, err)
	defer v.Close()
	for round := range byte(6) {
		must(t, g.Write(t.Context(), addNoise(round, 100)))
		time.Sleep(idleCheck)
		v.Number(fmt.Sprint(round))
	}
	must(t, v.Err())
	if s.db.Written() < idleBytes {
		t.Errorf("only %d bytes were committed", s.db.Written())
	}
	must(t, connected.Backup(t.Context(), io.Discard))
}
