// Package summarize partitions a graph's nodes into supernodes whose members have similar neighbours.
//
// The objective is that of DPGS (Zhou et al., 2021), extended to weights: the KL error of rebuilding
// the graph from the summary and the degrees. [Summarize] finds a partition, [Score] gives the cost of one merge
// or move, and [Measure] rates the outcome. An isolated node gets no supernode, and counts in no ratio.
// The package does not touch storage. It is not a stable API: applications use package query.
package summarize

import (
	"context"
	"fmt"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/huge"
	"github.com/gelsumm/gelsumm/internal/progress"
	"github.com/gelsumm/gelsumm/internal/spill"
)

// Options configure Summarize.
type Options struct {
	Ratio    float64 // supernodes per node, in (0, 1]; 0 takes the default rule of Target
	Seed     uint64
	Threads  int // 0 uses every core
	Progress progress.Func
	Area     *spill.Area // for the arrays that grow with the edges; nil is the heap
	// MaxSupernodes, unless it is 0, lowers the target of the default rule to this many.
	MaxSupernodes int
}

// Target returns how many supernodes Summarize aims at with these options.
func (o Options) Target(nodes, edges int) int {
	if o.usesPropagation(nodes, edges) {
		return o.capped(largeTarget(nodes, edges))
	}
	return o.capped(Target(o.Ratio, nodes, edges))
}

func (o Options) usesPropagation(nodes, edges int) bool {
	return o.Ratio == 0 && edges > maxSearchedEdges && Target(0, nodes, edges) < nodes
}

func (o Options) capped(target int) int {
	if o.Ratio == 0 && o.MaxSupernodes > 0 {
		return min(target, o.MaxSupernodes)
	}
	return target
}

// Result is a partition, with facts about the search that found it.
type Result struct {
	Partition    csr.Partition // supernodes are numbered in the order of their first nodes; an isolated node has csr.None
	Target       int           // supernodes wanted
	StoppedShort bool          // more than Target are left
	Price        float64       // the median rise in Score of the last round's merges; 0 if none was made
}

// maxIdleRounds is how many rounds in a row may find nothing to merge before the search ends.
// Candidates are drawn at random, so one such round proves little.
const maxIdleRounds = 3

// Summarize merges g's nodes greedily until Target supernodes are left. It stops short where that
// would take merging across components, or would leave the large components too few supernodes.
// The partition depends on the seed but not on the number of threads.
//
// Under the default rule, a graph of over a million edges is partitioned by label propagation instead,
// and if it is dense Result.Target is below what [Target] returns.
func Summarize(ctx context.Context, g *csr.Graph, o Options) (Result, error) {
	return onLinked(ctx, g, o, greedy)
}

// onLinked runs a summarizer on the nodes that have an edge.
func onLinked(ctx context.Context, g *csr.Graph, o Options, summarizer func(context.Context, *csr.Graph, Options) (Result, error)) (Result, error) {
	scratch := o.Area.Part()
	defer scratch.Close()
	linked, numbers, err := g.Linked(scratch)
	if err != nil {
		return Result{}, err
	}
	result, err := summarizer(ctx, linked, o)
	if err == nil && numbers != nil {
		all := csr.Partition{Supernode: numbers}
		csr.Merge(&all, result.Partition)
		result.Partition = all
	}
	return result, err
}

func greedy(ctx context.Context, g *csr.Graph, o Options) (Result, error) {
	nodes := g.Order()
	if o.usesPropagation(nodes, len(g.Targets)/2) {
		return summarizeLarge(ctx, g, o)
	}
	result, goal, err := begin(ctx, g, o)
	if err != nil || result.Target == nodes {
		return result, err
	}
	scratch := o.Area.Part()
	defer scratch.Close()
	s, err := newSearch(scratch, g, result.Partition, o)
	if err != nil {
		return Result{}, err
	}
	for idle := 0; s.partition.Count > goal && idle < maxIdleRounds; {
		o.Progress.Report("summarize", nodes-s.partition.Count, nodes-goal)
		rises, err := s.mergeRound(ctx, s.partition.Count-goal)
		if err != nil {
			return Result{}, err
		}
		idle++
		if len(rises) > 0 {
			idle, result.Price = 0, rises[len(rises)/2]
		}
	}
	o.Progress.Report("summarize", nodes-goal, nodes-goal)
	result.Partition, result.StoppedShort = s.partition, s.partition.Count > result.Target
	return result, nil
}

func summarizeLarge(ctx context.Context, g *csr.Graph, o Options) (Result, error) {
	target := o.Target(g.Order(), len(g.Targets)/2)
	of, sizes := componentsFor(o.Area)(g)
	ratio := float64(target) / float64(g.Order())
	partition, err := propagateLabels(ctx, g, max(target, minSupernodes(g, sizes, ratio, target)), of, o)
	if err != nil {
		return Result{}, err
	}
	return Result{Partition: partition, Target: target, StoppedShort: partition.Count > target, Price: priceOf(g, partition, o.Seed)}, nil
}

// begin returns the partition that merges nothing, and the number of supernodes at which to stop.
func begin(ctx context.Context, g *csr.Graph, o Options) (result Result, goal int, err error) {
	if inRange := o.Ratio >= 0 && o.Ratio <= 1; !inRange {
		return result, 0, fmt.Errorf("ratio is %v; it must be above 0 and at most 1", o.Ratio)
	}
	target := Target(o.Ratio, g.Order(), len(g.Targets)/2)
	result = (Result{Partition: identity(g.Order()), Target: o.capped(target)})
	if result.Target < target {
		o.Ratio = float64(result.Target) / float64(g.Order())
	}
	goal = result.Target
	if goal < g.Order() {
		_, sizes := componentsFor(o.Area)(g)
		goal = max(goal, minSupernodes(g, sizes, o.Ratio, goal))
	}
	return result, goal, ctx.Err()
}

func identity(nodes int) csr.Partition {
	p := csr.Partition{Supernode: huge.Make[uint32](nodes), Count: nodes}
	for u := range p.Supernode {
		p.Supernode[u] = uint32(u)
	}
	return p
}
