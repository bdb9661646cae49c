// Package boost fits gradient-boosted trees to labelled rows.
//
// One tree serves all classes. Its splits follow a random projection of the classes' gradients, and each leaf takes a
// Newton step for each class (Iosipoi and Vakhrushev, SketchBoost, 2022).
package boost

import (
	"context"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

const (
	// Trees are added a batch at a time, until patience batches have not lowered the held-out loss by minGain of it.
	batchTrees, maxBatches, patience, minGain = 10, 30, 2, 0.001

	maxBins = 64
)

// Samples are what trees are fitted to.
type Samples struct {
	Inputs     dense.Matrix
	Labels     [][]uint32 // by row; each is below Classes
	Classes    int
	MultiLabel bool
	Folds      []int // by row: the fold that holds it out, or -1
}

// A Forest is the trees of one fold. It is safe for concurrent use.
type Forest struct {
	link  tensor.Link
	base  []float32 // the logits before any tree
	trees []tree
}

// Probabilities sets the probability of each class for a row of inputs.
func (f *Forest) Probabilities(dst, inputs []float32) {
	logits := slices.Clone(f.base)
	for i := range f.trees {
		f.trees[i].add(logits, inputs)
	}
	f.link.Probabilities(dst, logits)
}

// AddGains adds, for each input, how much the splits on it lowered the loss of the held-out rows. That may be below 0.
func (f *Forest) AddGains(gains []float64) {
	for _, t := range f.trees {
		for _, s := range t.splits {
			gains[s.input] += float64(s.gain)
		}
	}
}

// Fit returns a forest for each fold, fitted to the rows outside it. All have the number of trees that does best on
// the rows that they hold out. The result does not depend on the threads.
func Fit(ctx context.Context, s Samples, threads int) ([]*Forest, error) {
	data := newBinned(s)
	fits := make([]*fit, slices.Max(s.Folds)+1)
	for fold := range fits {
		fits[fold] = newFit(data, fold)
	}
	best, least, losses := 0, math.Inf(1), make([]float64, len(fits))
	for batch := 1; batch <= min(best+patience, maxBatches); batch++ {
		err := parallel.For(ctx, threads, len(fits), 1, func(_, fold, _ int) {
			for range batchTrees {
				fits[fold].addTree()
			}
			losses[fold] = fits[fold].heldLoss()
		})
		if err != nil {
			return nil, err
		}
		loss := 0.0
		for _, part := range losses {
			loss += part
		}
		if loss < least*(1-minGain) {
			best, least = batch, loss
		}
	}
	forests := make([]*Forest, len(fits))
	for fold, f := range fits {
		forests[fold] = &Forest{f.link, f.base, slices.Clone(f.trees[:best*batchTrees])}
	}
	return forests, nil
}

// binned is samples with each input cut at its quantiles.
type binned struct {
	Samples
	cuts   [][]float32 // by input, ascending; bin b holds the values up to cuts[b]
	bins   [][]uint8   // by input and row
	varied []int       // the inputs that are not constant
}

func newBinned(s Samples) *binned {
	rows, inputs := s.Inputs.Rows, s.Inputs.Cols
	d := &binned{Samples: s, cuts: make([][]float32, inputs), bins: make([][]uint8, inputs)}
	values, count := make([]float32, rows), min(max(rows/16, 8), maxBins)
	for input := range inputs {
		for row := range values {
			values[row] = s.Inputs.Data[row*inputs+input]
		}
		slices.Sort(values)
		var cuts []float32
		// Each cut takes its share of the rows that are left, so a common value does not use up the bins.
		for at := 0; len(cuts) < count-1; {
			at += max((rows-at)/(count-len(cuts)), 1)
			for at < rows && values[at] == values[at-1] {
				at++
			}
			if at >= rows {
				break
			}
			cuts = append(cuts, between(values[at-1], values[at]))
		}
		if cuts == nil && values[0] < values[rows-1] {
			last, _ := slices.BinarySearch(values, values[rows-1])
			cuts = append(cuts, between(values[last-1], values[last]))
		}
		if cuts == nil {
			continue
		}
		d.cuts[input], d.bins[input], d.varied = cuts, make([]uint8, rows), append(d.varied, input)
		for row := range rows {
			bin, _ := slices.BinarySearch(cuts, s.Inputs.Data[row*inputs+input])
			d.bins[input][row] = uint8(bin)
		}
	}
	return d
}

// between returns a cut from low on, and below high.
func between(low, high float32) float32 {
	if middle := low/2 + high/2; low <= middle && middle < high {
		return middle
	}
	return low
}

// A fit is a forest being grown.
type fit struct {
	Forest
	*binned
	learned, held []int32 // rows
	random        sample.Random

	logits        dense.Matrix
	probabilities dense.Matrix // of the rows that the present tree learns from or is judged on
	sums          []sums       // by row: its sketched gradient and its curvature
	rows, inputs  []int32      // that the present tree learns from
	spare         [][]sums     // histograms
}

func newFit(data *binned, fold int) *fit {
	rows, classes := data.Inputs.Rows, data.Classes
	f := &fit{binned: data, random: sample.New(1, uint64(fold)), logits: dense.New(rows, classes), probabilities: dense.New(rows, classes), sums: make([]sums, rows)}
	f.link, f.base = tensor.Softmax, make([]float32, classes)
	for row, own := range data.Folds {
		if own == fold {
			f.held = append(f.held, int32(row))
			continue
		}
		f.learned = append(f.learned, int32(row))
		for _, class := range data.Labels[row] {
			f.base[class]++
		}
	}
	for class, count := range f.base {
		share := (float64(count) + 0.5) / float64(len(f.learned)+1)
		if data.MultiLabel {
			f.link, share = tensor.Logistic, share/(1-share)
		}
		f.base[class] = float32(math.Log(share))
	}
	for row := range rows {
		copy(f.logits.Row(row), f.base)
	}
	return f
}

func (f *fit) addTree() {
	t := f.grow()
	for row := range f.logits.Rows {
		t.add(f.logits.Row(row), f.Inputs.Row(row))
	}
	f.trees = append(f.trees, t)
}

func (f *fit) heldLoss() (loss float64) {
	p := make([]float32, f.Classes)
	for _, row := range f.held {
		f.link.Probabilities(p, f.logits.Row(int(row)))
		for class, chance := range p {
			if slices.Contains(f.Labels[row], uint32(class)) {
				loss -= math.Log(float64(chance) + 1e-7)
			} else if f.MultiLabel {
				loss -= math.Log(float64(1-chance) + 1e-7)
			}
		}
	}
	return loss
}
