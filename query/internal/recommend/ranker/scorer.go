package ranker

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/query/internal/recommend/perceptron"
)

// A Scorer turns a pair's terms into its score.
type Scorer struct {
	Inputs   []Input             `msgpack:"inputs"`   // after the prior, which is the first
	Contexts []Context           `msgpack:"contexts"` // each has a bias of its own in the network
	Network  *perceptron.Network `msgpack:"network"`  // nil if there was too little to learn from
	// Dislikes gives the log odds that an edge between a pair would be a dislike. It is nil if too few were held out.
	Dislikes *perceptron.Network `msgpack:"dislikes"`
}

// An Input says how a term is brought to the scale of the others.
type Input struct {
	Term        int
	Gain        float32 // the term becomes log(1 + Gain · term), or with 0 stays as it is
	Least, Most float32 // what the fit saw of that; the network is not asked beyond it
	Mean, Scale float32
}

// A Context is the asked role, and the kind of the pair's first end.
type Context struct {
	Role Role
	Kind int
}

func (s *Scorer) context(role Role, kind int) int {
	return slices.Index(s.Contexts, Context{role, kind})
}

func (in *Input) compress(term float32) float32 {
	if in.Gain == 0 {
		return term
	}
	return quickLog(1 + in.Gain*term)
}

// priorScale brings the prior to about the scale of the other inputs.
const priorScale = 0.25

// encode appends the network's inputs for a pair.
func (s *Scorer) encode(inputs []float32, t *terms) []float32 {
	inputs = append(inputs, priorScale*prior(t))
	for i := range s.Inputs {
		in := &s.Inputs[i]
		x := in.compress(t[in.Term])
		if x < in.Least {
			x = in.Least
		} else if x > in.Most {
			x = in.Most
		}
		inputs = append(inputs, (x-in.Mean)*in.Scale)
	}
	return inputs
}

// belowMedian is how many times smaller than its median a term is where its logarithm turns linear.
const belowMedian = 8

// chooseInputs returns an input for each term that varies in a sample.
func chooseInputs(sample []*terms) (inputs []Input) {
	var positive []float32
	for term := range termCount {
		in := Input{Term: term, Least: math.MaxFloat32, Most: -math.MaxFloat32}
		positive = positive[:0]
		for _, t := range sample {
			if t[term] > 0 {
				positive = append(positive, t[term])
			}
		}
		if slices.Sort(positive); len(positive) > 0 && !linear(term) {
			in.Gain = belowMedian / max(positive[len(positive)/2], 1e-12)
		}
		var sum, squares float64
		for _, t := range sample {
			x := in.compress(t[term])
			in.Least, in.Most = min(in.Least, x), max(in.Most, x)
			sum, squares = sum+float64(x), squares+float64(x)*float64(x)
		}
		spread := in.Most - in.Least
		if spread < 1e-4 {
			continue
		}
		mean := sum / float64(len(sample))
		deviation := float32(math.Sqrt(max(squares/float64(len(sample))-mean*mean, 0)))
		const widest = 10 // deviations that a rare term may span
		in.Mean, in.Scale = float32(mean), 1/max(deviation, spread/widest)
		in.Least, in.Most = in.Least-spread/4, in.Most+spread/4
		inputs = append(inputs, in)
	}
	return inputs
}

// linear reports whether a term needs no logarithm.
func linear(term int) bool {
	if term < 2*endTerms {
		return term%endTerms == tasteTerm || term%endTerms == growthTerm
	}
	if term >= dislikesTerms {
		return term == dislikeShareTerms || term == dislikeShareTerms+1 || term == peerDislikeShareTerm
	}
	return term >= cosineTerms && term < cosineTerms+bands || term >= recentCosineTerms && term < recentPredictedTerms
}
