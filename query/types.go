package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/internal/bulk"
	"github.com/gelsumm/gelsumm/query/internal/remote"
	"github.com/gelsumm/gelsumm/store"
)

// An EdgeType describes one of a graph's types of edge.
type EdgeType struct {
	Name string `json:"name"`
	// Used is false for a type that has only been given a factor or an expiry. Its first edge settles Directed.
	Used     bool          `json:"used"`
	Directed bool          `json:"directed"`
	Factor   float64       `json:"factor"` // see DB.SetFactor
	Keep     time.Duration `json:"keep"`   // see DB.SetKeep
	Edges    int           `json:"edges"`
	Timed    int           `json:"timed"` // the edges that have a time
}

// Types returns the graph's edge types, sorted by name. The unnamed one is among them if it has been used or set.
func (s *Snapshot) Types() []EdgeType {
	if s.view == nil {
		return nil
	}
	return edgeTypes(s.view)
}

func edgeTypes(v *store.View) (all []EdgeType) {
	types := v.Types()
	for number := range uint32(max(len(types.List), 1)) {
		t, edges := types.At(number), types.Count(number, v.Head())
		if used := t.Declared || edges > 0; used || number > 0 || t.Factor != 1 || t.Keep != 0 {
			all = append(all, EdgeType{t.Name, used, t.Directed, t.Factor, time.Duration(t.Keep) * time.Millisecond, edges, t.Timed})
		}
	}
	slices.SortFunc(all, func(a, b EdgeType) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// SetFactor says how much a type's edges shape the vectors: summaries and models see two nodes as
// joined by the sum of factor × weight over their edges. It is 1 at first, and 0 stores a type without
// letting it count. Changing it for a type that has edges writes the graph anew, as a large Import does.
func (db *DB) SetFactor(ctx context.Context, edgeType string, factor float64) error {
	if err := cmp.Or(limits.TypeName(edgeType), limits.Factor(factor)); err != nil {
		return err
	}
	if db.connectedTo != "" {
		return db.forwardOnly(ctx, remote.Request{Verb: remote.SetFactor, Type: edgeType, Factor: factor})
	}
	done := false
	err := db.write(ctx, func(w *store.Writer) (err error) {
		done, err = w.SetFactor(edgeType, factor)
		return err
	})
	if err != nil || done {
		return err
	}
	change := new(bulk.Loader).Finish(false, 0)
	change.Factors = map[string]float64{edgeType: factor}
	return db.rewrite(ctx, &change)
}

// SetKeep makes a type's edges expire once they are older than keep, or with 0 never. An edge
// without a time stays. Age is counted to the graph's newest time or to the clock, whichever is earlier.
// Expired edges are removed in the background; see Expire.
func (db *DB) SetKeep(ctx context.Context, edgeType string, keep time.Duration) error {
	if err := limits.TypeName(edgeType); err != nil {
		return err
	}
	if keep != 0 && keep < time.Millisecond {
		return fmt.Errorf("%w: edges cannot be kept for %v; give at least a millisecond, or 0 for ever", ErrInvalid, keep)
	}
	if db.connectedTo != "" {
		return db.forwardOnly(ctx, remote.Request{Verb: remote.SetKeep, Type: edgeType, Keep: keep})
	}
	return db.write(ctx, func(w *store.Writer) error { return w.SetKeep(edgeType, keep.Milliseconds()) })
}

// Expire returns once the edges that have expired are removed. The database removes them by itself, in
// small transactions between other writes, so only a program that is about to close, or to count, needs it.
func (db *DB) Expire(ctx context.Context) error {
	if db.connectedTo == "" {
		return db.expirer.Finish(ctx)
	}
	due := false // asked first, since a server of the first release does not know the request
	err := db.view(ctx, func(v *store.View) error {
		_, due = v.Types().NextExpiry()
		return nil
	})
	if err != nil || !due {
		return err
	}
	return db.forwardOnly(ctx, remote.Request{Verb: remote.Expire})
}
