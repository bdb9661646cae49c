package predict

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

const (
	floor = 1e-3 // is added to a probability, so that no part can veto a class

	sweeps        = 25      // of coordinate descent on the weights
	maxPoolValues = 100_000 // bounds the held-out nodes × classes that they are fitted to
	minShare      = 0.03    // a part that contributes less is dropped
	topInputs     = 10
)

// pull is the penalty on the squared distance of a weight from its default, which decides where few nodes are held out.
const pull = 10.0

// A pool weighs the log odds that its parts give. A single part answers as it is.
type pool struct {
	parts  []part
	link   tensor.Link
	offset []float32 // by class; it keeps the classes' frequencies from counting once for each part
}

type part struct {
	learner
	name   string
	weight float64
	share  float64   // of the pooled log odds
	held   *outcomes // until the training ends
}

func logOdds(link tensor.Link, probabilities []float32) []float32 {
	odds := make([]float32, len(probabilities))
	for class, p := range probabilities {
		p += floor
		if link == tensor.Logistic {
			p /= 1 + 2*floor - min(p, 1+floor)
		}
		odds[class] = float32(math.Log(float64(p)))
	}
	return odds
}

func (p *pool) combine(of func(*part) []float32) []float32 {
	if len(p.parts) == 1 {
		return of(&p.parts[0])
	}
	logits, probabilities := slices.Clone(p.offset), make([]float32, len(p.offset))
	for i := range p.parts {
		simd.Axpy(float32(p.parts[i].weight), logOdds(p.link, of(&p.parts[i])), logits)
	}
	p.link.Probabilities(probabilities, logits)
	return probabilities
}

func (p *pool) probabilities(s *subject) []float32 {
	return p.combine(func(part *part) []float32 { return part.probabilities(s) })
}

// held returns the pool's outcomes on the held-out nodes.
func (p *pool) held() *outcomes {
	pooled := *p.parts[0].held
	pooled.probabilities = nil
	for row := range pooled.classes {
		pooled.probabilities = append(pooled.probabilities, p.combine(func(part *part) []float32 { return part.held.probabilities[row] }))
	}
	return &pooled
}

// newPool weighs parts, which come with their default weights, and drops those that do not matter.
func (t *task) newPool(ctx context.Context, parts []part) pool {
	p := pool{parts: slices.Clone(parts), link: t.link()}
	if len(parts) == 1 {
		p.parts[0].share = 1
		return p
	}
	p.fit(ctx, logOdds(p.link, t.frequencies()))
	weakest := 0
	for i, part := range p.parts {
		if part.share < p.parts[weakest].share {
			weakest = i
		}
	}
	if p.parts[weakest].share < minShare {
		return t.newPool(ctx, slices.Delete(slices.Clone(parts), weakest, weakest+1))
	}
	return p
}

// fit minimizes the held-out log loss over weights that are not negative. Each part's log odds are taken
// relative to the prior.
func (p *pool) fit(ctx context.Context, prior []float32) {
	classes, truth := len(prior), p.parts[0].held.classes
	rows := min(len(truth), maxPoolValues/classes)
	logits, odds, defaults := slices.Repeat(prior, rows), make([][]float32, len(p.parts)), make([]float64, len(p.parts))
	for i, part := range p.parts {
		for _, probabilities := range part.held.probabilities[:rows] {
			odds[i] = append(odds[i], logOdds(p.link, probabilities)...)
		}
		simd.Axpy(-1, slices.Repeat(prior, rows), odds[i])
		simd.Axpy(float32(part.weight), odds[i], logits)
		defaults[i] = part.weight
	}
	chances := make([]float32, classes)
	for sweep := 0; sweep < sweeps*len(p.parts) && ctx.Err() == nil; sweep++ {
		i := sweep % len(p.parts)
		part := &p.parts[i]
		slope, curvature := pull*(part.weight-defaults[i]), pull
		for row := range rows {
			x := odds[i][row*classes:][:classes]
			p.link.Probabilities(chances, logits[row*classes:][:classes])
			mean := simd.Dot(chances, x)
			slope += float64(mean)
			for _, class := range truth[row] {
				slope -= float64(x[class])
			}
			for class, chance := range chances {
				if p.link == tensor.Logistic {
					curvature += float64(chance * (1 - chance) * x[class] * x[class])
				} else {
					curvature += float64(chance * (x[class] - mean) * (x[class] - mean))
				}
			}
		}
		const maxStep = 0.25 // a full Newton step can overshoot
		step := max(min(-slope/curvature, maxStep), -maxStep, -part.weight)
		part.weight += step
		simd.Axpy(float32(step), odds[i], logits)
	}
	p.offset = slices.Clone(prior)
	total := 0.0
	for i := range p.parts {
		part := &p.parts[i]
		simd.Axpy(float32(-part.weight), prior, p.offset)
		part.share = part.weight * math.Sqrt(1e-9+spread(odds[i], classes))
		total += part.share
	}
	for i := range p.parts {
		p.parts[i].share /= cmp.Or(total, 1)
	}
}

// spread returns the sum of the squared deviations of the columns of a matrix from their means.
func spread(values []float32, columns int) (sum float64) {
	means := make([]float64, columns)
	for i, x := range values {
		means[i%columns] += float64(x) / float64(len(values)/columns)
	}
	for i, x := range values {
		sum += (float64(x) - means[i%columns]) * (float64(x) - means[i%columns])
	}
	return sum
}

// addShares divides total among some names, in proportion to their amounts that are above 0.
func addShares(to, amounts map[string]float64, total float64) {
	sum := 0.0
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		sum += max(amounts[name], 0)
	}
	for name, amount := range amounts {
		if amount > 0 {
			to[name] += total * amount / sum
		}
	}
}

// importantInputs returns the inputs that matter most to the pool.
func (p *pool) importantInputs() (inputs []Share) {
	shares := map[string]float64{}
	for _, part := range p.parts {
		addShares(shares, part.importance(), part.share)
	}
	for name, share := range shares {
		inputs = append(inputs, Share{name, share})
	}
	slices.SortFunc(inputs, func(a, b Share) int { return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.Name, b.Name)) })
	return slices.Clone(inputs[:min(len(inputs), topInputs)])
}
