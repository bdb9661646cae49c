package bulk

import (
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/store"
)

// A rating is an edge of one of two types, by its weight. So a later rating must replace an earlier one across those types.

// DeclareRatings says that the edges of a type, and the dislikes, are the high and the low ratings of one scale.
func (l *Loader) DeclareRatings(name string) {
	if name != string(store.Dislike) && !l.Sum && !slices.Contains(l.rated, name) && l.Stored.Named(name).Meaning() == store.Interest {
		l.rated = append(l.rated, strings.Clone(name))
	}
}

// rivals returns, by the number of a type, those that hold the other ratings of its scale.
func (in *Batch) rivals(types *store.Types) map[uint32][]uint32 {
	rivals := map[uint32][]uint32{}
	low, found := types.Find(string(store.Dislike))
	for _, name := range in.rated {
		if high, ok := types.Find(name); ok && found {
			rivals[low], rivals[high] = append(rivals[low], high), []uint32{low}
		}
	}
	return rivals
}

// dropEarlierRatings removes from sorted edges each rating that a later one replaces.
func (in *Batch) dropEarlierRatings(edges []store.TypedEdge) []store.TypedEdge {
	rivals := in.rivals(&in.types)
	if len(rivals) == 0 {
		return edges
	}
	kept := edges[:0]
	var pair []store.TypedEdge
	for start := 0; start < len(edges); start += len(pair) {
		pair = pair[:0]
		for i := start; i < len(edges) && edges[i].Pair() == edges[start].Pair(); i++ {
			pair = append(pair, edges[i])
		}
		for _, e := range pair {
			replaced := slices.ContainsFunc(pair, func(r store.TypedEdge) bool {
				return r.Source == e.Source && e.Time != store.NoTime && r.Time > e.Time && slices.Contains(rivals[e.Type], r.Type)
			})
			if !replaced {
				kept = append(kept, e)
			}
		}
	}
	return kept
}

// againstStored takes edges under the graph's numbers. It returns those that no later stored rating replaces, and the
// stored ratings that they replace.
func (in *Batch) againstStored(v *store.View, types *store.Types, edges []store.TypedEdge) (kept, replaced []store.TypedEdge) {
	rivals := in.rivals(types)
	if len(rivals) == 0 {
		return edges, nil
	}
	kept = slices.DeleteFunc(edges, func(e store.TypedEdge) (earlier bool) {
		for _, rival := range rivals[e.Type] {
			if e.Time == store.NoTime || v.Types().At(rival).Timed == 0 {
				continue
			}
			stored := v.LiveEdge(types.Oriented(store.TypedEdge{Source: e.Source, Target: e.Target, Type: rival}))
			if stored.Weight > 0 && stored.Time != store.NoTime && stored.Time < e.Time {
				replaced = append(replaced, stored)
			}
			earlier = earlier || stored.Weight > 0 && stored.Time > e.Time
		}
		return earlier
	})
	return kept, replaced
}
