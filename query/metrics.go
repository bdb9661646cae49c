package query

import (
	"context"
	"math"
	"time"

	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// Metrics are what a service can publish about its database. The counts cover all its graphs and run from Open.
// A connected handle gets those of the serving program, which include its own calls.
type Metrics struct {
	// These time whole calls, with any wait for a training or for other writers.
	Vectors         Timing `json:"vectors"`         // Vector and Vectors
	Searches        Timing `json:"searches"`        // Similar and its variants
	Recommendations Timing `json:"recommendations"` // Recommend, its variants and LinkScores
	Views           Timing `json:"views"`
	Updates         Timing `json:"updates"`
	Imports         Timing `json:"imports"`

	Trainings Timing `json:"trainings"` // of models, whatever started them
	Fits      Timing `json:"fits"`      // of the recommender

	Commits      uint64        `json:"commits"` // transactions that share one count once
	CommitTime   time.Duration `json:"commit_ns"`
	WrittenBytes uint64        `json:"written_bytes"` // given to Badger

	// The cache holds memberships and supernode rows.
	CacheHits   uint64 `json:"cache_hits"`
	CacheMisses uint64 `json:"cache_misses"`
	CacheResets uint64 `json:"cache_resets"` // times that it was emptied for being full
	CacheBytes  int    `json:"cache_bytes"`  // in use now, roughly, with the writers' lists and the searches' IVF indexes

	// Drift has the present drift of each of this graph's stored models by name, and of its "recommender".
	Drift map[string]float64 `json:"drift"`

	// Replica is nil unless package replica opened the database.
	Replica *ReplicaMetrics `json:"replica,omitempty"`
}

// ReplicaMetrics say how a replica follows its log.
type ReplicaMetrics struct {
	Position uint64 `json:"position"` // of the last message that it has applied
	Behind   uint64 `json:"behind"`   // messages that it knows of and has not applied
	// Lag is the age of the messages that it is applying. While the log is out of reach, it is the time since the last contact.
	Lag time.Duration `json:"lag_ns"`

	Skipped   uint64 `json:"skipped"`   // messages that were invalid
	Conflicts uint64 `json:"conflicts"` // transactions whose reads were out of date
	Repeats   uint64 `json:"repeats"`   // writes whose key had been applied

	Checkpoints uint64 `json:"checkpoints"`     // that this replica has made
	Error       string `json:"error,omitempty"` // why it is not following
}

// A Timing counts calls by how long they took.
type Timing struct {
	Count  uint64        `json:"count"`
	Failed uint64        `json:"failed"` // those that returned any error
	Total  time.Duration `json:"total_ns"`
	// Buckets[i] counts the calls that took under 2^i microseconds and are in no earlier bucket. The last has all the rest.
	Buckets [32]uint64 `json:"buckets"`
}

// Quantile returns a time within which this share of the calls ended, such as 0.99, or 0 if there were none.
// It is the end of a bucket, and so up to twice the true figure.
func (t Timing) Quantile(share float64) time.Duration {
	wanted, seen := max(math.Ceil(min(share, 1)*float64(t.Count)), 1), uint64(0)
	for i, count := range t.Buckets {
		seen += count
		if float64(seen) >= wanted {
			return time.Microsecond << i
		}
	}
	return 0
}

// meters time the calls on a database.
type meters struct{ vectors, searches, recommendations, views, updates, imports, fits meter.Meter }

// Metrics returns the database's counters and timings. It reads a few records, and trains nothing.
// If they cannot be read, as after Close, it returns all but Drift with the error.
func (db *DB) Metrics() (Metrics, error) {
	return metricsCall.On(context.Background(), db.handle, none{})
}

var metricsCall = backend.Declare(calls, "Metrics", backend.Reads, (*localGraph).metrics)

func (g *localGraph) metrics(_ context.Context, _ none) (Metrics, error) {
	read := func(m *meter.Meter) Timing { return Timing(m.Read()) }
	timed, stored := &g.meters, g.store.Activity()
	metrics := Metrics{
		Vectors: read(&timed.vectors), Searches: read(&timed.searches), Recommendations: read(&timed.recommendations),
		Views: read(&timed.views), Updates: read(&timed.updates), Imports: read(&timed.imports),
		Trainings: read(&g.env.Trainings), Fits: read(&timed.fits),
		Commits: stored.Commits, CommitTime: stored.CommitTime, WrittenBytes: stored.WrittenBytes,
		CacheHits: stored.CacheHits, CacheMisses: stored.CacheMisses, CacheResets: stored.CacheResets, CacheBytes: stored.CacheBytes,
		Drift: map[string]float64{},
	}
	if g.options.log != nil {
		metrics.Replica = new(ReplicaMetrics(g.options.log.Metrics()))
	}
	err := g.view(func(v *store.View) error {
		for _, m := range model.Read(v).Models {
			metrics.Drift[m.Settings.Model] = m.Drift(v.Head())
		}
		if state := g.recommender.State(v); state.Exists {
			metrics.Drift["recommender"] = state.Drift
		}
		return nil
	})
	return metrics, err
}
