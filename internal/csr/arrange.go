package csr

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/gelsumm/gelsumm/internal/huge"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/spill"
)

const (
	// bandEntries is about how many entries a band of rows holds, so that it is sorted within the processor's cache.
	bandEntries = 1 << 15
	// maxBands is how many places can be written in turn before each write misses that cache.
	maxBands = 1 << 11
	// A row's place in its band is a uint16.
	maxBandBits = 16
	// maxDigitBits keeps a radix sort's counters in the fastest cache.
	maxDigitBits = 12
)

// Graph builds the graph of these edges on order nodes. A repeated edge keeps its greatest
// weight, or with sum the total. The result is nil if the Area has failed: see Err.
//
// Writing each entry straight to its row would miss the cache every time. So the entries are distributed
// to bands of consecutive rows, and each band is then sorted by itself.
func (e *Edges) Graph(order int, sum bool) (g *Graph) {
	if e.err == nil {
		g, e.err = e.arrange(order, sum)
	}
	return g
}

func (e *Edges) arrange(order int, sum bool) (_ *Graph, err error) {
	entries, scratch := 2*e.count, e.Area.Part()
	defer scratch.Close()
	a := arrangement{Graph: &Graph{Offsets: huge.Make[int](order + 1)}, sum: sum}
	if err := a.makeEntries(e.Area, entries, e.weighted || sum); err != nil {
		return nil, err
	}
	a.places, err = spill.Make[uint16](scratch, entries)
	if err != nil {
		return nil, err
	}
	a.shift = min(bits.Len(uint(order/min(entries/bandEntries+1, maxBands))), maxBandBits)
	starts := a.distribute(e, order>>a.shift+1)
	sorters, ends := make([]bandSorter, parallel.Threads(e.Threads)), make([]int, len(starts)-1)
	_ = parallel.For(context.Background(), e.Threads, len(ends), 1, func(worker, band, _ int) { // never cancelled
		if s := &sorters[worker]; s.resize(scratch, starts[band+1]-starts[band], a.Weights != nil) {
			ends[band] = a.sortBand(s, band, starts[band], starts[band+1])
		}
	})
	for _, s := range sorters {
		if s.err != nil {
			return nil, s.err
		}
	}
	a.compact(starts, ends)
	return a.Graph, nil
}

// An arrangement is a graph that is being built. Until compact, Offsets[u+1] is the length of row u.
type arrangement struct {
	*Graph
	sum    bool
	shift  int      // a row's band is its number shifted by this
	places []uint16 // parallel to Targets: the row within the band
}

// distribute puts both directions of each edge in their bands, and returns where each band starts and the last ends.
func (a *arrangement) distribute(e *Edges, bands int) (starts []int) {
	grain := len(e.blocks)/parallel.Threads(e.Threads) + 1
	next := make([][]int, (len(e.blocks)+grain-1)/grain) // for each share of the blocks, by band
	eachShare := func(do func(share int, blocks []edgeBlock)) {
		_ = parallel.For(context.Background(), e.Threads, len(e.blocks), grain, func(_, lo, hi int) { do(lo/grain, e.blocks[lo:hi]) }) // never cancelled
	}
	shift := uint(a.shift) & 31
	eachShare(func(share int, blocks []edgeBlock) {
		counts := make([]int, bands)
		for _, b := range blocks {
			for _, ends := range b.ends {
				counts[ends[0]>>shift]++
				counts[ends[1]>>shift]++
			}
		}
		next[share] = counts
	})
	starts = make([]int, bands+1)
	for band := range bands {
		at := starts[band]
		for _, counts := range next {
			counts[band], at = at, at+counts[band]
		}
		starts[band+1] = at
	}
	eachShare(func(share int, blocks []edgeBlock) {
		next, targets, places, weights := next[share], a.Targets, a.places, a.Weights
		for _, b := range blocks {
			for i, ends := range b.ends {
				for side, u := range ends {
					at := next[u>>shift]
					next[u>>shift]++
					targets[at], places[at] = ends[1-side], uint16(u&(1<<shift-1))
					if weights != nil {
						weights[at] = Weight(b.weights, i)
					}
				}
			}
		}
	})
	return starts
}

// sortBand sorts the band that has the entries [lo, hi), merges its repeats, and returns where it then ends.
func (a *arrangement) sortBand(s *bandSorter, band, lo, hi int) (end int) {
	targetBits := bits.Len(uint(a.Order()))
	for i, target := range a.Targets[lo:hi] {
		s.keys[i] = uint64(a.places[lo+i])<<(targetBits&63) | uint64(target)
	}
	if a.Weights != nil {
		copy(s.weights, a.Weights[lo:hi])
	}
	s.sort(targetBits + a.shift)
	keys, lengths := s.keys, a.Offsets[band<<a.shift+1:]
	for i, end := 0, lo; ; end++ {
		if i == len(keys) {
			return end
		}
		key, first := keys[i], i
		for i++; i < len(keys) && keys[i] == key; {
			i++
		}
		a.Targets[end] = uint32(key & (1<<(targetBits&63) - 1))
		lengths[key>>(targetBits&63)]++
		if a.Weights != nil {
			a.Weights[end] = a.merged(s.weights[first:i])
		}
	}
}

// merged returns the weight of an edge that was given with these. A sum does not depend on their order.
func (a *arrangement) merged(weights []float64) (weight float64) {
	if !a.sum || len(weights) == 1 {
		return slices.Max(weights)
	}
	slices.Sort(weights)
	for _, w := range weights {
		weight += w
	}
	return weight
}

// compact removes the gaps that repeats have left between the bands.
func (a *arrangement) compact(starts, ends []int) {
	kept := 0
	for band, end := range ends {
		if start := starts[band]; start != kept {
			copy(a.Targets[kept:], a.Targets[start:end])
			if a.Weights != nil {
				copy(a.Weights[kept:], a.Weights[start:end])
			}
		}
		kept += end - starts[band]
	}
	a.Targets = a.Targets[:kept]
	if a.Weights != nil {
		a.Weights = a.Weights[:kept]
	}
	for u := range a.Order() {
		a.Offsets[u+1] += a.Offsets[u]
	}
}

// A bandSorter sorts keys by radix, and their weights with them if there are any.
type bandSorter struct {
	keys, spareKeys       []uint64
	weights, spareWeights []float64
	counts                []int
	err                   error
}

// resize makes room for n entries, and reports whether it could. A hub or repeated edges can make a band too long for memory.
func (s *bandSorter) resize(area *spill.Area, n int, weighted bool) bool {
	s.err = cmp.Or(s.err, resize(area, &s.keys, n), resize(area, &s.spareKeys, n))
	if weighted {
		s.err = cmp.Or(s.err, resize(area, &s.weights, n), resize(area, &s.spareWeights, n))
	}
	return s.err == nil
}

func resize[T any](area *spill.Area, s *[]T, n int) error {
	grown, err := spill.Grow(area, (*s)[:0], n)
	if err == nil {
		*s = grown[:n]
	}
	return err
}

func (s *bandSorter) sort(keyBits int) {
	passes := keyBits/maxDigitBits + 1
	digitBits := keyBits/passes + 1
	s.counts = slices.Grow(s.counts[:0], 1<<digitBits)[:1<<digitBits]
	for pass := range passes {
		s.sortDigit(uint(pass*digitBits) & 63)
		s.keys, s.spareKeys, s.weights, s.spareWeights = s.spareKeys, s.keys, s.spareWeights, s.weights
	}
}

// sortDigit copies to the spares in the order of one digit, and keeps ties as they are.
func (s *bandSorter) sortDigit(shift uint) {
	next, mask, keys, weights := s.counts, uint64(len(s.counts)-1), s.spareKeys, s.spareWeights
	clear(next)
	for _, key := range s.keys {
		next[key>>shift&mask]++
	}
	start := 0
	for digit, count := range next {
		next[digit], start = start, start+count
	}
	for i, key := range s.keys {
		at := next[key>>shift&mask]
		next[key>>shift&mask]++
		keys[at] = key
		if len(weights) > 0 {
			weights[at] = s.weights[i]
		}
	}
}
