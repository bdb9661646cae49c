package query

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/analysis/cluster"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// describedBy is the most labels, and the most typical members, that a Cluster lists.
const describedBy = 5

// A Clustering puts nodes with like vectors together. It needs no database.
type Clustering struct {
	Model    string    // the model whose vectors were clustered
	Clusters []Cluster // by number, from 0 for the largest
	LeftOut  int       // the nodes that passed the filters but have no vector

	ids     []string // by node number
	cluster []uint32 // likewise
}

// A Cluster describes one group of a Clustering.
type Cluster struct {
	Size    int          `json:"size"`
	Labels  []LabelCount `json:"labels,omitempty"` // up to five, the commonest first
	Typical []string     `json:"typical"`          // up to five members, the nearest to the centre first
}

// A LabelCount says how many of a cluster's nodes have a label.
type LabelCount struct {
	Label string `json:"label"`
	Nodes int    `json:"nodes"`
}

// All yields each clustered node with the number of its cluster, in an order that changes only with the graph.
func (c *Clustering) All() iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for node, number := range c.cluster {
			if number != csr.None && !yield(c.ids[node], int(number)) {
				return
			}
		}
	}
}

// Cluster groups the nodes into k clusters, at most 10,000, by k-means on their unit vectors. With a k of 0
// it makes one for each sizeable community of the graph. There are fewer than k only if too few vectors differ.
// Where, OfKind and WithLabel choose the nodes. It loads the whole graph for the call, and the
// same graph and generation give the same clusters.
func (db *DB) Cluster(ctx context.Context, k int, options ...ReadOption) (*Clustering, error) {
	if k < 0 || k > cluster.MaxClusters {
		return nil, fmt.Errorf("%w: k is %d; it must be from 1 to %d, or 0 to have it chosen", ErrBadSetting, k, cluster.MaxClusters)
	}
	o, err := db.readOptions("Cluster", filterOptions, options)
	if err != nil {
		return nil, err
	}
	c, err := clusterCall.on(ctx, db, o, k)
	if err != nil {
		return nil, err
	}
	return &Clustering{c.Model, c.Clusters, c.LeftOut, c.IDs, c.Cluster}, nil
}

// A clustering is a Clustering that can cross the socket.
type clustering struct {
	Model    string
	Clusters []Cluster
	LeftOut  int
	IDs      []string
	Cluster  []uint32
}

var clusterCall = declareRead("Cluster", (*localGraph).cluster)

func (g *localGraph) cluster(ctx context.Context, o *readOptions, k int) (c *clustering, err error) {
	err = g.readAll(ctx, o, func(r *model.Reader, loaded *model.Loaded) (err error) {
		wanted, count := o.wanted(ctx, r.View, loaded.IDs)
		if err := g.checkFilters(ctx, r.View, &o.filters, count > 0); err != nil {
			return err
		}
		job := &cluster.Job{
			Graph: loaded.Graph, Partition: loaded.Partition, Dim: loaded.Dim, K: k, Threads: g.env.Threads, Progress: g.env.Reporter.For(ctx),
			Vector: func(node uint32, vector []float32) bool {
				return wanted[node] && loaded.Restore(node, vector) == embed.Restored
			},
		}
		const superedgeBytes = 2 * 2 * 12 // both directions, in the summary and in its first contraction
		if err := r.CheckMemory("clustering", job.Bytes()+superedgeBytes*loaded.Summary.Superedges); err != nil {
			return err
		}
		if job.Summary, err = loaded.Summary.Load(ctx, nil, r.View); err != nil {
			return err
		}
		found, err := cluster.Find(ctx, job)
		if err != nil {
			return err
		}
		c = &clustering{Model: r.Model.Settings.Model, LeftOut: count, IDs: loaded.IDs, Cluster: found.Cluster}
		c.describe(ctx, r.View, found)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// wanted says which nodes pass the filters, by number, and how many.
func (f *filters) wanted(ctx context.Context, v *store.View, ids []string) (wanted []bool, count int) {
	wanted = make([]bool, len(ids))
	keep := f.on(v)
	for number, id := range ids {
		if id != "" && (keep == nil || !v.Stopped(ctx) && keep(uint32(number), v.Node(uint32(number)))) {
			wanted[number] = true
			count++
		}
	}
	return wanted, count
}

func (c *clustering) describe(ctx context.Context, v *store.View, found *cluster.Result) {
	labels, typical := make([]map[string]int, len(found.Sizes)), make([][]uint32, len(found.Sizes))
	for number := range labels {
		labels[number] = map[string]int{}
	}
	for node, attributes := range v.Nodes(ctx) {
		number := found.Cluster[node]
		if number == csr.None {
			continue
		}
		for _, label := range attributes.Labels {
			labels[number][label]++
		}
		typical[number] = keepFirst(typical[number], node, func(a, b uint32) int {
			return cmp.Or(cmp.Compare(found.Gaps[a], found.Gaps[b]), cmp.Compare(c.IDs[a], c.IDs[b]))
		})
	}
	for number, size := range found.Sizes {
		described := Cluster{Size: size}
		for label, nodes := range labels[number] {
			described.Labels = keepFirst(described.Labels, LabelCount{label, nodes}, func(a, b LabelCount) int {
				return cmp.Or(b.Nodes-a.Nodes, cmp.Compare(a.Label, b.Label))
			})
		}
		for _, node := range typical[number] {
			described.Typical = append(described.Typical, c.IDs[node])
		}
		c.Clusters, c.LeftOut = append(c.Clusters, described), c.LeftOut-size
	}
}

// keepFirst adds an item to a sorted list, and keeps the first describedBy.
func keepFirst[T any](list []T, item T, compare func(a, b T) int) []T {
	at, _ := slices.BinarySearchFunc(list, item, compare)
	list = slices.Insert(list, at, item)
	return list[:min(len(list), describedBy)]
}
