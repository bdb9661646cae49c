package bulk

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/store"
)

// AddTypedEdge is AddEdge for an edge with a type, a direction or a time, which is in Unix milliseconds or store.NoTime.
func (l *Loader) AddTypedEdge(source, target string, weight float64, typed edit.Typed) error {
	if typed == (edit.Typed{Time: store.NoTime}) {
		return l.AddEdge(source, target, weight)
	}
	if err := limits.TypeName(typed.Type); err != nil {
		return err
	}
	u, v, kept, err := l.ends(source, target, weight)
	if !kept {
		return err
	}
	number, err := l.types.Declare(typed.Type, typed.Directed, &store.Head{Edges: l.edges.Len()})
	if err == nil {
		l.typed = append(l.typed, l.types.Oriented(store.TypedEdge{Source: u, Target: v, Type: number, Weight: weight, Time: typed.Time}))
	}
	return err
}

// SetProperty sets a property of a node; nil removes the stored one.
func (l *Loader) SetProperty(id, name string, value any) error {
	const entryBytes = 96 // in a map, with a boxed value
	value, err := limits.Property(name, value)
	return l.describe(id, err, func(a *Attributes) {
		if a.Properties == nil {
			a.Properties = map[string]any{}
		}
		text, _ := value.(string)
		a.Properties[l.keep(name, &l.size.Notes)] = value
		l.size.Notes, l.unchecked = l.size.Notes+len(text)+entryBytes, l.unchecked+len(text)/bytesPerNumber
	})
}

// SetDenseFeatures sets all of a node's features from index 0 on.
func (l *Loader) SetDenseFeatures(id string, values []float32) error {
	return l.SetFeatures(id, edit.DenseIndices(values), values)
}

// foldTyped makes Typed hold all of the batch's edges, each once.
func (in *Batch) foldTyped(typed []store.TypedEdge) {
	if in.Graph != nil {
		typed = spill.Grow(in.Area, typed, len(in.Graph.Targets)/2)
	}
	in.edges(nil, func(u, v uint32, weight float64) {
		typed = append(typed, store.TypedEdge{Source: u, Target: v, Weight: weight, Time: store.NoTime})
	})
	in.Typed, in.Graph = in.mergeRepeats(typed), nil
}

// mergeRepeats sorts edges, and makes one of each edge's repeats, with the latest of their times.
func (in *Batch) mergeRepeats(edges []store.TypedEdge) []store.TypedEdge {
	slices.SortFunc(edges, store.TypedEdge.Compare)
	merged := edges[:0]
	for _, e := range edges {
		if last := len(merged) - 1; last >= 0 && merged[last].Compare(e) == 0 {
			merged[last].Weight, merged[last].Time = in.combine(merged[last].Weight, e.Weight), max(merged[last].Time, e.Time)
		} else {
			merged = append(merged, e)
		}
	}
	return merged
}

func checkTypedSums(edges []store.TypedEdge, id func(uint32) string) error {
	for _, e := range edges {
		if e.Weight > limits.MaxWeight {
			return limits.Sum(id(e.Source), id(e.Target), e.Weight)
		}
	}
	return nil
}

// typedEdges returns the batch's edges under the graph's numbers for nodes, and those that declare gives to types.
func (in *Batch) typedEdges(numbers []uint32, declare func(name string, directed bool) (uint32, error)) ([]store.TypedEdge, error) {
	if in.Typed == nil {
		in.foldTyped(nil)
	}
	edges, declared := spill.Make[store.TypedEdge](in.Area, len(in.Typed)), slices.Repeat([]uint32{csr.None}, max(len(in.Types.List), 1))
	for i, e := range in.Typed {
		if t := in.Types.At(e.Type); declared[e.Type] == csr.None {
			var err error
			if declared[e.Type], err = declare(t.Name, t.Directed); err != nil {
				return nil, err
			}
		}
		e.Source, e.Target, e.Type = numbers[e.Source], numbers[e.Target], declared[e.Type]
		edges[i] = e
	}
	return edges, nil
}

// applyTyped sets the batch's edges in a transaction.
func (in *Batch) applyTyped(w *store.Writer, numbers []uint32) error {
	edges, err := in.typedEdges(numbers, w.DeclareType)
	for i := 0; i < len(edges) && err == nil; i++ {
		e := edges[i]
		e.Weight = in.combine(w.TypedEdge(e).Weight, e.Weight)
		err = checkTypedSums([]store.TypedEdge{e}, func(number uint32) string { return w.Node(number).ID })
		w.SetTypedEdge(e)
	}
	return err
}

// mergeTyped puts the stored and the imported edges in the edition's typed table, and returns the lists that they come to.
func (in *Batch) mergeTyped(ctx context.Context, old *store.View, edition *store.Edition, numbers []uint32, order int) (*csr.Graph, error) {
	types := old.Types().Clone()
	edges, err := in.typedEdges(numbers, func(name string, directed bool) (uint32, error) { return types.Declare(name, directed, old.Head()) })
	if err != nil {
		return nil, err
	}
	if in.TypeChange != nil {
		if _, err := types.Change(*in.TypeChange, old.Head()); err != nil {
			return nil, err
		}
	}
	for i, e := range edges {
		edges[i] = types.Oriented(e)
	}
	if old.Types().Total(old.Head()) > 0 {
		edges = append(spill.Grow(in.Area, old.LoadTypedEdges(ctx), len(edges)), edges...)
	}
	edges = in.mergeRepeats(edges)
	if err := cmp.Or(old.Err(), checkTypedSums(edges, func(number uint32) string { return old.Node(number).ID })); err != nil {
		return nil, err
	}
	edition.PutTypedEdges(types, edges)
	return types.GraphIn(in.Area, order, edges), nil
}

// difference returns how much two graphs differ, counted as store.Head counts changes.
func difference(before, after *csr.Graph) (changes float64) {
	kept := 0
	for u := range uint32(after.Order()) {
		targets, weights := after.Neighbors(u)
		for i, v := range targets {
			if weight := csr.Weight(weights, i); u < v {
				old := weightIn(before, u, v)
				if changes += math.Abs(weight-old) / max(weight, old); old > 0 {
					kept++
				}
			}
		}
	}
	return changes + float64(len(before.Targets)/2-kept)
}
