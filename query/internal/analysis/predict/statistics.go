package predict

import (
	"math"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// missing stands for a statistic of no nodes. It is below every real one.
const missing = -math.MaxFloat32

// An inputRow collects the inputs of trees, and their names if those are wanted.
type inputRow struct {
	values []float32
	names  *[]string
}

// put adds values. The name of each is the prefix and its own name, or the last name if there are too few.
func (r *inputRow) put(prefix string, names []string, values ...float32) {
	r.values = append(r.values, values...)
	for i := 0; r.names != nil && i < len(values); i++ {
		name := prefix
		if len(names) > 0 {
			name += names[min(i, len(names)-1)]
		}
		*r.names = append(*r.names, name)
	}
}

// A signal is some numbers for each node, with their mean over its neighbours.
type signal struct {
	names     []string
	own, mean dense.Matrix
	ofNewer   func(*description) []float32 // may be nil
}

func (t *task) newSignal(own dense.Matrix, names ...string) *signal {
	s := &signal{names: names, own: own, mean: dense.New(own.Rows, own.Cols)}
	dense.SparseMul(s.mean, t.randomWalk(), own, t.threads)
	return s
}

// moments returns the weighted mean and standard deviation of a table's rows over some neighbours.
func moments(table dense.Matrix, ofNewer func(*description) []float32, group []neighbor, withSpread bool) (mean, spread []float32) {
	both, total := make([]float32, 2*table.Cols), float32(0)
	mean, spread = both[:table.Cols], both[table.Cols:]
	for _, n := range group {
		var row []float32
		switch {
		case n.newer == nil:
			row = table.Row(int(n.number))
		case ofNewer != nil:
			row = ofNewer(n.newer)
		default:
			continue
		}
		total += n.share
		simd.Axpy(n.share, row, mean)
		for i := 0; withSpread && i < len(row); i++ {
			spread[i] += n.share * row[i] * row[i]
		}
	}
	for i := range mean {
		mean[i] /= total
		spread[i] = float32(math.Sqrt(float64(max(spread[i]/total-mean[i]*mean[i], 0))))
		if total == 0 {
			mean[i], spread[i] = missing, missing
		}
	}
	return mean, spread
}

// putAround adds a signal's mean and spread over the neighbours, its mean two steps away, and its mean in each relation.
func (s *scheme) putAround(r *inputRow, sig *signal, sub *subject) {
	mean, spread := moments(sig.own, sig.ofNewer, sub.neighbors, true)
	far, _ := moments(sig.mean, nil, sub.neighbors, false)
	r.put("neighbours: ", sig.names, mean...)
	r.put("neighbours: ", sig.names, spread...)
	r.put("two steps away: ", sig.names, far...)
	for i, group := range sub.related {
		mean, _ := moments(sig.own, sig.ofNewer, group, false)
		r.put(s.relations[i].name, prefixed(r, " neighbours: ", sig.names), mean...)
	}
}

func prefixed(r *inputRow, prefix string, names []string) (all []string) {
	for i := 0; r.names != nil && i < len(names); i++ {
		all = append(all, prefix+names[i])
	}
	return all
}

// informative drops the first of two classes, which follows from the other.
func (s *scheme) informative(byClass []float32) []float32 {
	if s.binary() {
		return byClass[1:]
	}
	return byClass
}

// labelTable returns, for each node, the share of its edges that lead to each class, and last to any.
func (t *task) labelTable(known [][]uint32) dense.Matrix {
	labels := dense.New(len(known), len(t.classes)+1)
	for node, classes := range known {
		for _, class := range classes {
			labels.Row(node)[class], labels.Row(node)[len(t.classes)] = 1, 1
		}
	}
	return t.newSignal(labels).mean
}

// putLabels adds each class's share of the training nodes among the neighbours and two steps away, by any first
// step and by one in each relation.
func (s *scheme) putLabels(r *inputRow, table dense.Matrix, sub *subject) {
	classes := len(s.classes)
	put := func(prefix string, sums []float32) {
		for class := range classes {
			sums[class] /= sums[classes]
			if sums[classes] <= 0 {
				sums[class] = missing
			}
		}
		r.put(prefix, []string{": labels"}, s.informative(sums[:classes])...)
	}
	count := func(group []neighbor) []float32 {
		sums := make([]float32, classes+1)
		for _, n := range group {
			for i, class := range n.known {
				sums[class] += n.share
				if i == 0 {
					sums[classes] += n.share
				}
			}
		}
		return sums
	}
	put("neighbours", count(sub.neighbors))
	far, _ := moments(table, nil, sub.neighbors, false)
	put("two steps away", far)
	for i, group := range sub.related {
		put(s.relations[i].name+" neighbours", count(group))
		far, _ := moments(table, nil, group, false)
		put("neighbours of "+s.relations[i].name+" neighbours", far)
	}
}
