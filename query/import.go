package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/bulk"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store"
)

// ImportOptions change how an import treats its input.
type ImportOptions struct {
	// SumDuplicates adds up the weights of a repeated edge, a stored one included, instead of
	// keeping the greatest. A sum above 1e100 fails the import with ErrInvalid.
	SumDuplicates bool
}

// Import adds to the graph whatever load puts in the Loader, all or nothing, at any size that fits
// in memory. Self loops and zero weights are dropped and counted. Reads go on meanwhile, and writes
// wait from when load returns. options may be nil.
func (db *DB) Import(ctx context.Context, load func(*Loader) error, options *ImportOptions) (ImportReport, error) {
	if db.store.ReadOnly() {
		return ImportReport{}, ErrReadOnly
	}
	in, err := db.options.gather(ctx, load, options, func(in size) error { return db.options.admitImport(in, size{}) })
	if err != nil {
		return ImportReport{}, err
	}
	if db.connectedTo != "" {
		edits, err := in.asEdits()
		if err != nil {
			return ImportReport{}, err
		}
		return ImportReport(in.Report), db.forwardOnly(ctx, request{Verb: "import", Edits: edits, Sum: in.sum})
	}
	if err := db.add(ctx, in); err != nil {
		return ImportReport{}, err
	}
	return ImportReport(in.Report), nil
}

// add stores an import: as a transaction if it is small beside the graph, and else as a new edition.
func (db *DB) add(ctx context.Context, in *input) error {
	small := false
	err := db.view(ctx, func(v *store.View) error {
		// An edge costs some 16 times as much in a transaction as in a new edition of the graph.
		small = in.Report.Placed == 0 && 16*in.Report.Edges+2*in.Report.Nodes < v.Head().Edges+v.Head().Nodes
		if small {
			return nil
		}
		return db.options.admitImport(size(in.Size), db.options.measuredSize(ctx, v))
	})
	switch {
	case err != nil:
		return err
	case small:
		return db.write(ctx, in.apply)
	}
	err = db.exclusively(ctx, false, func(ctx context.Context) error { return db.rewrite(ctx, in) })
	if err == nil {
		db.refreshStale()
	}
	return err
}

// input is all that an import adds.
type input struct {
	bulk.Batch
	sum bool
}

// gather runs load, and stops it as soon as admit refuses what it has given.
func (o *Options) gather(ctx context.Context, load func(*Loader) error, options *ImportOptions, admit func(size) error) (*input, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	sum := options != nil && options.SumDuplicates
	var loader Loader
	loader.bulk.Admit = func(given bulk.Size) error {
		given.Weighted = given.Weighted || sum
		return admit(size(given))
	}
	if err := cmp.Or(load(&loader), ctx.Err(), loader.bulk.Admit(loader.bulk.Size())); err != nil {
		return nil, err
	}
	in := &input{loader.bulk.Finish(sum, o.Threads), sum}
	if err := in.checkSums(func(_, _ uint32) float64 { return 0 }); err != nil {
		return nil, err
	}
	return in, nil
}

// checkSums refuses the first imported edge that would pass the limit when added to its stored
// weight. stored takes the imported nodes' own numbers.
func (in *input) checkSums(stored func(u, v uint32) float64) error {
	if !in.sum {
		return nil
	}
	for u := range uint32(len(in.IDs)) {
		targets, weights := in.Graph.Neighbors(u)
		for i, v := range targets {
			if u > v {
				continue
			}
			if err := limits.Sum(in.IDs[u], in.IDs[v], stored(u, v)+csr.Weight(weights, i)); err != nil {
				return err
			}
		}
	}
	return nil
}

// combine returns the weight of an edge that is stored with one weight and imported with another.
func (in *input) combine(stored, imported float64) float64 {
	if in.sum {
		return stored + imported
	}
	return max(stored, imported)
}

// partition returns the imported partition, extended to every node of a graph in which the imported
// nodes have these numbers.
func (in *input) partition(edges store.Lists, numbers []uint32) csr.Partition {
	p := csr.Partition{Supernode: slices.Repeat([]uint32{csr.None}, edges.Order()), Count: in.Partition.Count}
	for i, supernode := range in.Partition.Supernode {
		p.Supernode[numbers[i]] = supernode
	}
	return index.Extend(edges, p, false)
}

// edges calls visit once for each imported edge, with its nodes renumbered.
func (in *input) edges(numbers []uint32, visit func(u, v uint32, weight float64)) {
	for u := range uint32(len(in.IDs)) {
		targets, weights := in.Graph.Neighbors(u)
		for i, v := range targets {
			if u < v {
				visit(numbers[u], numbers[v], csr.Weight(weights, i))
			}
		}
	}
}

// described returns a node with the imported attributes in place of its own.
func described(node store.Node, a *bulk.Attributes) store.Node {
	if a == nil {
		return node
	}
	node.Kind, node.Split = cmp.Or(a.Kind, node.Kind), cmp.Or(a.Split, node.Split)
	if a.Labels != nil {
		node.Labels = labelSet(a.Labels)
	}
	return node
}

// apply makes a small import as an ordinary transaction.
func (in *input) apply(w *store.Writer) error {
	numbers := make([]uint32, len(in.IDs))
	for i, id := range in.IDs {
		numbers[i] = w.AddNode(id)
		if a := in.Attributes[uint32(i)]; a != nil {
			w.SetNode(numbers[i], described(w.Node(numbers[i]), a))
			if a.Indices != nil {
				w.SetFeatures(numbers[i], store.Features{Indices: a.Indices, Values: a.Values})
			}
		}
	}
	if err := in.checkSums(func(u, v uint32) float64 { return w.Weight(numbers[u], numbers[v]) }); err != nil {
		return err
	}
	in.edges(numbers, func(u, v uint32, weight float64) { w.SetEdge(u, v, in.combine(w.Weight(u, v), weight)) })
	return nil
}
