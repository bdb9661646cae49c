package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/internal/natscluster"
	"github.com/gelsumm/gelsumm/query"
)

var restarts = flag.Int("restarts", 2, "how many times TestARollingRestartFailsNoRequest restarts a copy")

func TestMain(m *testing.M) {
	natscluster.Main()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A balancer sends a request to one copy, and if that fails to the other.
type balancer struct {
	addresses     [2]atomic.Pointer[string] // nil while a copy is down
	sent, retried atomic.Int64
}

func (b *balancer) send(method, path, body string) (answer string, err error) {
	first := b.sent.Add(1)
	answer, err = b.sendTo(int(first%2), method, path, body)
	if err == nil {
		return answer, nil
	}
	b.retried.Add(1)
	answer, again := b.sendTo(int((first+1)%2), method, path, body)
	if again != nil {
		return "", fmt.Errorf("%s %s: %w", method, path, errors.Join(err, again))
	}
	return answer, nil
}

func (b *balancer) sendTo(i int, method, path, body string) (string, error) {
	address := b.addresses[i].Load()
	if address == nil {
		return "", errors.New("the copy is down")
	}
	request, err := http.NewRequestWithContext(context.Background(), method, "http://"+*address+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, answer)
	}
	return string(answer), err
}

func TestARollingRestartFailsNoRequest(t *testing.T) {
	c, err := startCluster(t.Context(), t.TempDir(), os.Stderr)
	must(t, err)
	defer c.Close()
	var b balancer
	var stops [2]func()
	start := func(i int) {
		ctx, stop := context.WithCancel(t.Context())
		running, err := c.startCopy(ctx, fmt.Sprint(i), "-listen", "127.0.0.1:0", "-deadline", "25s")
		stops[i] = sync.OnceFunc(func() {
			stop()
			if err == nil && !running.wait().Success() {
				t.Errorf("copy %d ended with %v", i, running.wait())
			}
			b.addresses[i].Store(nil)
		})
		t.Cleanup(stops[i])
		must(t, err)
		b.addresses[i].Store(&running.address)
		_, err = b.sendTo(i, "GET", "/ready", "")
		must(t, err)
	}
	start(0)
	start(1)

	clients := []func(n int64) (string, error){
		func(n int64) (string, error) {
			event := fmt.Sprintf(`{"offset": %d, "user": "u%d", "action": "bought", "item": "i%d", "time": "2024-01-31T09:30:00Z"}`, n, n%7, n%11)
			return b.send("POST", "/events", event)
		},
		func(n int64) (string, error) {
			return b.send("PUT", fmt.Sprint("/items/i", n%11), fmt.Sprintf(`{"title": "%d"}`, n))
		},
		func(n int64) (string, error) { return b.send("GET", fmt.Sprintf("/users/u%d/for-you", n%7), "") },
		func(n int64) (string, error) { return b.send("GET", fmt.Sprintf("/items/i%d/also-bought", n%11), "") },
	}
	done := make([]atomic.Int64, len(clients))
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	for i, request := range clients {
		running.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
				if _, err := request(done[i].Load() + 1); err != nil {
					t.Error(err)
				}
				done[i].Add(1)
			}
		})
	}
	awaitProgress := func() {
		for i := range done {
			for goal := done[i].Load() + 5; done[i].Load() < goal; {
				time.Sleep(10 * time.Millisecond)
			}
		}
	}
	for round := range *restarts {
		awaitProgress()
		stops[round%2]()
		awaitProgress()
		start(round % 2)
	}
	awaitProgress()
	stop()
	running.Wait()

	for i := range stops {
		_, err := b.sendTo(i, "PUT", "/items/last", "{}") // after which that copy has every earlier write
		must(t, err)
		stops[i]()
		if stored := purchases(t, filepath.Join(c.dir, fmt.Sprint(i))); stored != float64(done[0].Load()) {
			t.Errorf("copy %d has %v purchases of %d", i, stored, done[0].Load())
		}
	}
	t.Logf("%d restarts, %d requests, of which %d went to the other copy", *restarts, b.sent.Load(), b.retried.Load())
}

func purchases(t *testing.T, dir string) (sum float64) {
	db, err := query.Open(dir, &query.Options{ReadOnly: true})
	must(t, err)
	defer db.Close()
	must(t, db.View(t.Context(), func(s *query.Snapshot) error {
		for e := range s.TypedEdges("bought") {
			sum += e.Weight
		}
		return nil
	}))
	return sum
}
