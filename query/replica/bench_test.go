package replica

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

var edgeFile = flag.String("edges", "", "the file of users and items that BenchmarkReady imports")

// durableSite is three servers, and replicas that sync.
func durableSite(b *testing.B) *site {
	s := siteOn(b, startCluster(b, 3))
	s.options.Database.NoSync = false
	return s
}

func randomEvents(n int) []query.TypedEdge {
	events, random := make([]query.TypedEdge, n), rand.New(rand.NewPCG(1, 2))
	for i := range events {
		events[i] = query.TypedEdge{
			Source: fmt.Sprint("user:", random.IntN(n/10)), Target: fmt.Sprint("item:", int(random.ExpFloat64()*float64(n/50))),
			Type: "viewed", Weight: 1, Time: time.Unix(1_700_000_000+int64(i), 0),
		}
	}
	return events
}

// BenchmarkCatchUp gives a new replica's rate, from Open on, as a share of the event stream's on the same events.
func BenchmarkCatchUp(b *testing.B) {
	events := randomEvents(60_000)
	lines := make([]string, len(events))
	for i, e := range events {
		lines[i] = fmt.Sprintf(`{"source": %q, "target": %q, "type": "viewed", "add": 1, "time": %d}`, e.Source, e.Target, e.Time.Unix())
	}
	cluster := startCluster(b, 3)
	for _, c := range []struct {
		from string
		size int
	}{{"json", 1}, {"json", 100}, {"go", 100}} {
		s := siteOn(b, cluster)
		writer := s.open(b.TempDir())
		for at := 0; at < len(events) && c.from == "go"; at += c.size {
			must(b, writer.Update(b.Context(), func(tx *query.Tx) (err error) {
				for _, e := range events[at : at+c.size] {
					err = errors.Join(err, tx.AddWeight(e))
				}
				return err
			}))
		}
		must(b, writer.Close())
		for at := 0; at < len(events) && c.from == "json"; at += c.size {
			_, err := s.js.PublishAsync(s.options.Stream+"."+changesSubject, []byte(strings.Join(lines[at:at+c.size], "\n")))
			must(b, err)
			if s.js.PublishAsyncPending() >= 2000 {
				<-s.js.PublishAsyncComplete()
			}
		}
		<-s.js.PublishAsyncComplete()
		s.options.Database.NoSync = false
		b.Run(fmt.Sprintf("%s/%d_per_message", c.from, c.size), func(b *testing.B) {
			var update, replica time.Duration
			for b.Loop() {
				began := time.Now()
				db, err := query.Open(b.TempDir(), nil)
				must(b, err)
				must(b, graphio.NewChangeStream(strings.NewReader(strings.Join(lines, "\n")), "events").Apply(b.Context(), db))
				update += time.Since(began)
				began = time.Now()
				r := s.open(b.TempDir())
				replica += time.Since(began)
				if export(b, r.DB) != export(b, db) {
					b.Fatal("the graphs differ")
				}
				must(b, errors.Join(db.Close(), r.Close()))
			}
			b.ReportMetric(float64(b.N*len(events))/replica.Seconds(), "events/s")
			b.ReportMetric(update.Seconds()/replica.Seconds(), "of-update")
		})
	}
}

// BenchmarkLag times a write of one edge, from its start until it returns, and until another replica reads it.
func BenchmarkLag(b *testing.B) {
	s := durableSite(b)
	here, there := s.open(b.TempDir()), s.open(b.TempDir())
	times := map[string][]time.Duration{}
	for b.Loop() {
		for _, e := range randomEvents(1000) {
			began, next, written := time.Now(), metrics(b, there).Position+1, make(chan time.Duration)
			go func() {
				if err := add(b.Context(), here.DB, e.Source, e.Target); err != nil {
					b.Error(err)
				}
				written <- time.Since(began)
			}()
			must(b, there.log.await(b.Context(), func() (bool, error) { return there.log.last.Position >= next, nil }))
			if weight(b, there.DB, e.Source, e.Target) == 0 {
				b.Fatal("the edge is missing")
			}
			times["lag"] = append(times["lag"], time.Since(began))
			times["write"] = append(times["write"], <-written)
		}
	}
	for name, all := range times {
		slices.Sort(all)
		b.ReportMetric(all[len(all)/2].Seconds()*1000, name+"-p50-ms")
		b.ReportMetric(all[len(all)*99/100].Seconds()*1000, name+"-p99-ms")
	}
}

// BenchmarkReady times a new replica from an empty folder until it is ready, and until its first recommendation.
func BenchmarkReady(b *testing.B) {
	if *edgeFile == "" {
		b.Skip("it needs -edges")
	}
	s, ctx := durableSite(b), b.Context()
	first, began := s.open(b.TempDir()), time.Now()
	_, err := graphio.Files{Edges: []string{*edgeFile}, Options: graphio.Options{Kinds: []string{"user", "item"}}}.Import(ctx, first.DB, nil)
	must(b, err)
	imported := time.Since(began)
	must(b, errors.Join(first.PrepareRecommender(ctx), first.Checkpoint(ctx)))
	made, err := first.log.checkpoints(ctx, first.log.machine.State().Mark.Log)
	must(b, err)
	var node string
	must(b, first.View(ctx, func(s *query.Snapshot) error {
		for e := range s.TypedEdges() {
			node = e.Source
			break
		}
		return nil
	}))
	var ready, recommending time.Duration
	for b.Loop() {
		began := time.Now()
		r := s.open(b.TempDir())
		must(b, r.Ready())
		ready += time.Since(began)
		_, err := r.Recommend(ctx, node, 20, query.NoTrain())
		recommending += time.Since(began)
		must(b, errors.Join(err, r.Close()))
	}
	b.ReportMetric(imported.Seconds(), "import-s")
	b.ReportMetric(float64(made[len(made)-1].Size)/1e6, "checkpoint-MB")
	b.ReportMetric(ready.Seconds()/float64(b.N), "ready-s")
	b.ReportMetric(recommending.Seconds()/float64(b.N), "first-list-s")
}
