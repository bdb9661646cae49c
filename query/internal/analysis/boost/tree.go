package boost

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/simd"
)

const (
	rate     = 0.1
	rowShare = 0.7 // of the rows, that one tree learns from
	// A tree may split on this share of the inputs, but on no more than maxInputs and no fewer than minInputs.
	inputShare, minInputs, maxInputs = 0.4, 8, 48

	binaryLeaves, otherLeaves = 16, 24
	// A leaf has 1/rowsPerMinLeaf of the rows, within these bounds.
	rowsPerMinLeaf, leastMinLeaf, mostMinLeaf = 50, 3, 20
	penalty                                   = 2 // on the square of a leaf's step

	sketch = 4 // the gradients that splits follow
)

// sums are, over some rows, the sketched gradients, the curvature and the count.
type sums struct {
	gradient         [sketch]float32
	curvature, count float32
}

func (s *sums) add(other *sums, sign float32) {
	s.gradient[0] += sign * other.gradient[0]
	s.gradient[1] += sign * other.gradient[1]
	s.gradient[2] += sign * other.gradient[2]
	s.gradient[3] += sign * other.gradient[3]
	s.curvature += sign * other.curvature
	s.count += sign * other.count
}

// merit is how much a Newton step on these rows lowers the loss, up to a factor.
func (s *sums) merit() float32 {
	g := &s.gradient
	return (g[0]*g[0] + g[1]*g[1] + g[2]*g[2] + g[3]*g[3]) / (s.curvature + penalty)
}

// confirmedMerit is how much that step lowers the loss of other rows, to first order. For noise it is 0 on average,
// whereas merit is never below 0.
func (s *sums) confirmedMerit(other *sums) (merit float32) {
	for i, g := range &s.gradient {
		merit += g * other.gradient[i]
	}
	return merit / (s.curvature + penalty)
}

// A split sends a row to next[0] if its input is at most the cut, and else to next[1]. Leaf i is numbered ^i.
type split struct {
	input     int32
	cut, gain float32 // the gain is that of the held-out rows
	next      [2]int32
}

type tree struct {
	splits []split   // the first is the root; there is none if the tree is one leaf
	steps  []float32 // by leaf and class
}

func (t *tree) add(logits, inputs []float32) {
	at := int32(min(len(t.splits), 1) - 1)
	for at >= 0 {
		s, side := &t.splits[at], 0
		if inputs[s.input] > s.cut {
			side = 1
		}
		at = s.next[side]
	}
	steps := t.steps[int(^at)*len(logits):][:len(logits)]
	if len(steps) >= 8 { // fewer do not repay the call
		simd.Axpy(1, steps, logits)
		return
	}
	for class, step := range steps {
		logits[class] += step
	}
}

// A leaf is the rows that reach one end of a growing tree, with their best split.
type leaf struct {
	rows, held []int32
	histogram  []sums // by sampled input and bin
	from       *int32 // what refers to it; nil for the root

	confirmed  float32 // its merit on the held-out rows
	gain       float32
	input, bin int32
}

func (f *fit) binary() bool { return f.Classes == 2 && !f.MultiLabel }

// grow splits the leaf that gains most, again and again.
func (f *fit) grow() (t tree) {
	f.sample()
	most := otherLeaves
	if f.binary() {
		most = binaryLeaves
	}
	t.splits = make([]split, 0, most-1)
	leaves := []*leaf{{rows: f.rows, held: slices.Clone(f.held), histogram: f.histogram(f.rows)}}
	f.findSplit(leaves[0])
	for len(leaves) < most {
		best := slices.MaxFunc(leaves, func(a, b *leaf) int { return int(math.Copysign(1, float64(a.gain-b.gain))) })
		if best.gain <= 0 {
			break
		}
		if best.from != nil {
			*best.from = int32(len(t.splits))
		}
		t.splits = append(t.splits, split{input: best.input, cut: f.cuts[best.input][best.bin]})
		leaves = append(leaves, f.divide(best, &t.splits[len(t.splits)-1]))
	}
	for i, l := range leaves {
		if l.from != nil {
			*l.from = ^int32(i)
		}
		t.steps, f.spare = f.appendSteps(t.steps, l.rows), append(f.spare, l.histogram)
	}
	return t
}

// sample draws the rows and the inputs of the next tree, and computes the rows' gradients.
func (f *fit) sample() {
	f.inputs = f.inputs[:0]
	wanted := min(max(int(inputShare*float64(len(f.varied))), minInputs), maxInputs)
	for i, input := range f.varied {
		if f.random.IntN(len(f.varied)-i) < wanted-len(f.inputs) {
			f.inputs = append(f.inputs, int32(input))
		}
	}
	projection := make([][sketch]float32, f.Classes)
	for class := range projection {
		switch {
		case f.binary():
			projection[1][0] = 1
		case f.Classes <= sketch:
			projection[class][class] = 1
		default:
			for i := range sketch {
				projection[class][i] = float32(f.random.IntN(2)) - 0.5
			}
		}
	}
	sumsOf := func(row int32) sums {
		p, s := f.probabilities.Row(int(row)), sums{count: 1}
		f.link.Probabilities(p, f.logits.Row(int(row)))
		for class, chance := range p {
			s.curvature += chance * (1 - chance) / float32(f.Classes)
			for i, weight := range &projection[class] {
				s.gradient[i] -= weight * chance
			}
		}
		for _, class := range f.Labels[row] {
			for i, weight := range &projection[class] {
				s.gradient[i] += weight
			}
		}
		return s
	}
	f.rows = f.rows[:0]
	for _, row := range f.learned {
		if f.random.Float32() < rowShare {
			f.rows, f.sums[row] = append(f.rows, row), sumsOf(row)
		}
	}
	for _, row := range f.held {
		f.sums[row] = sumsOf(row)
	}
}

func (f *fit) histogram(rows []int32) (histogram []sums) {
	if last := len(f.spare) - 1; last >= 0 {
		histogram, f.spare = f.spare[last], f.spare[:last]
		clear(histogram)
	} else {
		histogram = make([]sums, len(f.inputs)*maxBins)
	}
	for i, input := range f.inputs {
		own, bins, all := (*[maxBins]sums)(histogram[i*maxBins:]), f.bins[input], f.sums
		if f.binary() {
			for _, row := range rows {
				to, s := &own[bins[row]%maxBins], &all[row]
				to.gradient[0], to.curvature, to.count = to.gradient[0]+s.gradient[0], to.curvature+s.curvature, to.count+1
			}
			continue
		}
		for _, row := range rows {
			own[bins[row]%maxBins].add(&all[row], 1)
		}
	}
	return histogram
}

func (f *fit) total(rows []int32) (total sums) {
	for _, row := range rows {
		total.add(&f.sums[row], 1)
	}
	return total
}

func (f *fit) findSplit(l *leaf) {
	total, held := f.total(l.rows), f.total(l.held)
	l.gain, l.confirmed = 0, total.confirmedMerit(&held)
	least := float32(min(max(len(f.learned)/rowsPerMinLeaf, leastMinLeaf), mostMinLeaf))
	if float32(len(l.rows)) < 2*least {
		return
	}
	whole := total.merit()
	for i, input := range f.inputs {
		left, right := sums{}, total
		for bin := range f.cuts[input] {
			s := &l.histogram[i*maxBins+bin]
			if s.count == 0 {
				continue
			}
			left.add(s, 1)
			right.add(s, -1)
			if right.count < least {
				break
			}
			if gain := left.merit() + right.merit() - whole; gain > l.gain && left.count >= least {
				l.gain, l.input, l.bin = gain, input, int32(bin)
			}
		}
	}
}

// sides reorders rows, and returns those on each side of l's split.
func (f *fit) sides(l *leaf, rows []int32) [2][]int32 {
	bins, left := f.bins[l.input], 0
	for i, row := range rows {
		if int32(bins[row]) <= l.bin {
			rows[i], rows[left] = rows[left], row
			left++
		}
	}
	return [2][]int32{rows[:left], rows[left:]}
}

// divide leaves the greater part of l's rows in it, and returns a leaf of the rest.
func (f *fit) divide(l *leaf, s *split) *leaf {
	parts, held, before, small := f.sides(l, l.rows), f.sides(l, l.held), l.confirmed, 0
	if len(parts[1]) < len(parts[0]) {
		small = 1
	}
	other := &leaf{rows: parts[small], held: held[small], histogram: f.histogram(parts[small]), from: &s.next[small]}
	l.rows, l.held, l.from = parts[1-small], held[1-small], &s.next[1-small]
	for i := range other.histogram {
		if part := &other.histogram[i]; part.count > 0 {
			l.histogram[i].add(part, -1)
		}
	}
	f.findSplit(l)
	f.findSplit(other)
	s.gain = l.confirmed + other.confirmed - before
	return other
}

// appendSteps appends a leaf's damped Newton step for each class.
func (f *fit) appendSteps(steps []float32, rows []int32) []float32 {
	gradients, curvatures := make([]float32, f.Classes), make([]float32, f.Classes)
	for _, row := range rows {
		for class, chance := range f.probabilities.Row(int(row)) {
			gradients[class] -= chance
			curvatures[class] += chance * (1 - chance)
		}
		for _, class := range f.Labels[row] {
			gradients[class]++
		}
	}
	damping := float32(rate)
	if f.binary() { // the two logits move apart, which doubles the step
		damping /= 2
	}
	for class, gradient := range gradients {
		steps = append(steps, damping*gradient/(curvatures[class]+penalty))
	}
	return steps
}
