package query

import (
	"context"
	"errors"
	"fmt"

	"github.com/gelsumm/gelsumm/query/internal/traverse"
	"github.com/gelsumm/gelsumm/store"
)

// A Path is a way from one node to another.
type Path struct {
	Nodes []string `json:"nodes"` // both ends included
	Cost  float64  `json:"cost"`  // its hops, unless ByWeight or ByInverseWeight says otherwise
}

// ByWeight makes Path take an edge's own weight as its cost, as for a distance. Of several edges between two nodes,
// the cheapest counts.
func ByWeight() ReadOption { return func(o *readOptions) { o.Cost = traverse.Weights } }

// ByInverseWeight makes Path take 1 over the weight between two nodes as the cost of that step, so it prefers strong ties.
func ByInverseWeight() ReadOption { return func(o *readOptions) { o.Cost = traverse.Inverse } }

// Path returns a shortest path between two nodes, or ErrNoPath. It follows edges as Expand does, and the filters say
// which nodes may lie between the two ends.
func (db *DB) Path(ctx context.Context, from, to string, options ...ReadOption) (Path, error) {
	o, err := db.traversalOptions("Path", 1, options, "ByWeight", "ByInverseWeight")
	if err != nil {
		return Path{}, err
	}
	return pathCall.on(ctx, db, o, [2]string{from, to})
}

var pathCall = declareRead("Path", (*localGraph).path)

func (g *localGraph) path(ctx context.Context, o *readOptions, ends [2]string) (path Path, err error) {
	err = g.traverse(ctx, o, func(v *store.View, rules traverse.Rules) error {
		from, noSource := numberOf(v, ends[0])
		to, noTarget := numberOf(v, ends[1])
		err := errors.Join(noSource, noTarget)
		if err != nil {
			return err
		}
		path.Nodes, path.Cost, err = traverse.New(ctx, v, rules).Path(from, to)
		if errors.Is(err, ErrNoPath) {
			err = fmt.Errorf("%w from %.200q to %.200q", err, ends[0], ends[1])
		}
		nodes := make([]Hit, len(path.Nodes))
		for i, id := range path.Nodes {
			nodes[i].ID = id
		}
		reportProperties(v, o, [][]Hit{nodes})
		return g.explained(ctx, v, o, len(path.Nodes) > 2, err)
	})
	if err != nil {
		return Path{}, err
	}
	return path, nil
}
