package ivf

import (
	"context"
	"math"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/simd"
)

const (
	// samplesPerCentre and kMeansSteps are where more of either no longer raises recall.
	samplesPerCentre, kMeansSteps = 32, 5
	// A group's centre decides for many regions, so it gets more samples.
	samplesPerGroup = 4 * samplesPerCentre
	// A vector chooses its region from the groupsTried nearest groups, as one near a border may belong across it.
	groupsTried = 3
)

// visited is below any score, and marks one that has been dealt with.
const visited = -math.MaxFloat32

// centroids divide the directions into regions. Those are in groups, so that a vector finds its own without
// trying every centre.
type centroids struct {
	origins dense.Matrix // the regions' centres
	centres codes        // the same
	groups  codes
	firsts  []int // the first region of each group, and then the number of regions
}

// newCentroids makes about this many regions for a sample of the vectors, which is in random order and not empty.
func newCentroids(ctx context.Context, sample []quantized, dim, regions, threads int) (*centroids, error) {
	groups := int(math.Sqrt(float64(regions)))
	// Seen from 0, a group of unlike vectors lies toward the mean of all, and so draws a large part of them.
	few, mean, zeros := sample[:min(len(sample), samplesPerGroup*groups)], make([]float32, dim), make([]float32, dim)
	for _, p := range few {
		p.addTo(mean)
	}
	simd.Scale(1/float32(len(few)), mean)
	_, coded := kMeans(ctx, few, mean, groups)
	members := make([][]quantized, len(coded.scales))
	var scores []float32
	for _, p := range sample {
		scores = coded.score(scores, p)
		group := best(scores)
		members[group] = append(members[group], p)
	}
	origins, centres := make([]dense.Matrix, len(members)), make([]codes, len(members))
	err := parallel.For(ctx, threads, len(members), 1, func(_, group, _ int) {
		origins[group], centres[group] = kMeans(ctx, members[group], zeros, max(len(members[group])*regions/len(sample), 1))
	})
	c := &centroids{origins: dense.Matrix{Cols: dim, Data: make([]float32, 0, regions*dim)}, firsts: []int{0}}
	for group, some := range origins {
		if some.Rows > 0 {
			c.origins.Rows, c.origins.Data = c.origins.Rows+some.Rows, append(c.origins.Data, some.Data...)
			c.centres.addAll(centres[group])
			c.groups.addAll(coded.part(group, group+1))
			c.firsts = append(c.firsts, c.origins.Rows)
		}
	}
	return c, err
}

// kMeans groups points by their directions from a viewpoint, starting with the first ones. It returns at most k
// centres of length 1, and codes that score a point's offset from the viewpoint.
func kMeans(ctx context.Context, points []quantized, viewpoint []float32, k int) (centres dense.Matrix, coded codes) {
	dim := len(viewpoint)
	centres = dense.New(min(k, len(points)), dim)
	var scores []float32
	zeros, spare, sizes := make([]float32, dim), make([]float32, dim), make([]float32, centres.Rows)
	for step := 0; step <= kMeansSteps && (step == 0 || ctx.Err() == nil); step++ {
		clear(sizes)
		for i, p := range points {
			if step > 0 {
				scores = coded.score(scores, p)
				i = best(scores)
			} else if i == centres.Rows {
				break
			}
			sizes[i]++
			if sizes[i] == 1 { // a centre without points stays put
				clear(centres.Row(i))
			}
			p.addTo(centres.Row(i))
		}
		coded = codes{}
		for i, size := range sizes {
			simd.Axpy(-size, viewpoint, centres.Row(i))
			copy(spare, dense.Normalize(centres.Row(i)))
			coded.add(spare, zeros)
			coded.biases[i] -= simd.Dot(viewpoint, centres.Row(i))
		}
	}
	return centres, coded
}

// A locator finds the regions of vectors, for one goroutine.
type locator struct {
	*centroids
	quantized      quantized
	ofGroups, some []float32
}

func (c *centroids) newLocator() *locator {
	return &locator{centroids: c, quantized: make(quantized, widthOf(c.origins.Cols))}
}

func (l *locator) locate(unit []float32) (region uint32) {
	l.quantized.set(unit)
	l.ofGroups = l.groups.score(l.ofGroups, l.quantized)
	greatest := float32(visited)
	for range min(groupsTried, len(l.ofGroups)) {
		group := best(l.ofGroups)
		l.ofGroups[group] = visited
		centres := l.centres.part(l.firsts[group], l.firsts[group+1])
		l.some = centres.score(l.some, l.quantized)
		if i := best(l.some); l.some[i] > greatest {
			region, greatest = uint32(l.firsts[group]+i), l.some[i]
		}
	}
	return region
}
