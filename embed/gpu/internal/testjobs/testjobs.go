// Package testjobs makes what the tests train neural models on.
package testjobs

import (
	"strconv"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/sample"
)

// Labelled returns data in which g is its own summary. Node u has the label u % classes, and noisy
// features that hint at it.
func Labelled(g *csr.Graph, classes int) *embed.Data {
	order, random := g.Order(), sample.New(1, 0)
	d := &embed.Data{
		Graph: g, Partition: csr.Partition{Count: order}, Loop: 1, Splits: make([]string, order),
		Features: dense.Sparse{Rows: order, Cols: classes, Offsets: []int{0}},
	}
	for u := range order {
		d.Partition.Supernode = append(d.Partition.Supernode, uint32(u))
		d.IDs, d.Labels = append(d.IDs, strconv.Itoa(u)), append(d.Labels, []string{strconv.Itoa(u % classes)})
		for class := range classes {
			value := random.Float32()
			if class == u%classes {
				value += 0.7
			}
			d.Features.Indices, d.Features.Values = append(d.Features.Indices, uint32(class)), append(d.Features.Values, value)
		}
		d.Features.Offsets = append(d.Features.Offsets, len(d.Features.Values))
	}
	return d
}
