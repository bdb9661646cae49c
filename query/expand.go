package query

import (
	"context"
	"fmt"

	"github.com/gelsumm/gelsumm/query/internal/traverse"
	"github.com/gelsumm/gelsumm/store"
)

// A Neighbor is a node near another, with the fewest steps between them.
type Neighbor struct {
	ID   string `json:"node"`
	Hops int    `json:"hops"`
}

func (n Neighbor) node() string { return n.ID }

// Expand returns all other nodes within this many hops of one, nearest first and then by id.
//
// Like the other graph queries it reads one snapshot, trains nothing, and follows edges both ways unless InDirection
// says otherwise. It takes no step that a Hide or a Dislike rules out, and avoids the nodes that they keep from this one.
// It takes the filters, Within, OfType, OfTypes, MaxWork and WithProperties.
func (db *DB) Expand(ctx context.Context, id string, hops int, options ...ReadOption) ([]Neighbor, error) {
	if hops < 1 {
		return nil, fmt.Errorf("%w: hops is %d; it must be at least 1", ErrBadSetting, hops)
	}
	o, err := db.traversalOptions("Expand", 1, options)
	if err != nil {
		return nil, err
	}
	return expandCall.on(ctx, db, o, tuple[string, int]{id, hops})
}

var expandCall = declareRead("Expand", (*localGraph).expand)

func (g *localGraph) expand(ctx context.Context, o *readOptions, in tuple[string, int]) (found []Neighbor, err error) {
	err = g.traverse(ctx, o, func(v *store.View, rules traverse.Rules) error {
		from, err := numberOf(v, in.A)
		if err != nil {
			return err
		}
		reached, err := traverse.New(ctx, v, rules).Expand(from, in.B)
		for _, r := range reached {
			found = append(found, Neighbor(r))
		}
		reportProperties(v, o, [][]Neighbor{found})
		return g.explained(ctx, v, o, len(found) > 0, err)
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}
