package ranker

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/query/internal/recommend/perceptron"
)

// A Scorer turns a pair's features into its score.
type Scorer struct {
	Inputs   []Input             `msgpack:"inputs"`   // after the prior, which is the first
	Contexts []Context           `msgpack:"contexts"` // each has a bias of its own in the network
	Network  *perceptron.Network `msgpack:"network"`  // nil if there was too little to learn from
	// Dislikes gives the log odds that an edge between a pair would be a dislike. It is nil if too few were held out.
	Dislikes *perceptron.Network `msgpack:"dislikes"`
}

// An Input says how a feature is normalized for the network.
type Input struct {
	Feature     int     `msgpack:"Term"`
	Gain        float32 // the feature becomes log(1 + Gain · feature), unless Gain is 0
	Min         float32 `msgpack:"Least"` // it is then clamped to about the range that training saw
	Max         float32 `msgpack:"Most"`
	Mean, Scale float32
}

// A Context says what sort of pair is scored.
type Context struct {
	Role  Role // that is asked for
	Kind  int  // of the pair's first end
	Known bool // its link would be a repeat
	New   bool // the candidate has terms, and no links
}

// score returns the score of a pair. inputs and scratch are reusable buffers.
func (s *Scorer) score(t *features, c Context, inputs, scratch *[]float32) float32 {
	if s.Network == nil {
		return prior(t)
	}
	*inputs = s.encode((*inputs)[:0], t)
	context := slices.Index(s.Contexts, c)
	score := s.Network.Apply(*inputs, context, scratch)
	if s.Dislikes == nil || t[dislikesFeatures] == 0 {
		return score
	}
	(*inputs)[0] = dislikePrior(t)
	return score - dislikePenalty(s.Dislikes.Apply(*inputs, context, scratch), t[dislikesFeatures])
}

func (in *Input) compress(feature float32) float32 {
	if in.Gain == 0 {
		return feature
	}
	return fastLog(1 + in.Gain*feature)
}

// priorScale brings the prior to about the scale of the other inputs.
const priorScale = 0.25

// encode appends the network's inputs for a pair.
func (s *Scorer) encode(inputs []float32, t *features) []float32 {
	inputs = append(inputs, priorScale*prior(t))
	for i := range s.Inputs {
		in := &s.Inputs[i]
		x := in.compress(t[in.Feature])
		if x < in.Min {
			x = in.Min
		} else if x > in.Max {
			x = in.Max
		}
		inputs = append(inputs, (x-in.Mean)*in.Scale)
	}
	return inputs
}

// Below its median divided by belowMedian, a feature's log transform is close to linear.
const belowMedian = 8

// chooseInputs returns an input for each feature that varies in a sample.
func chooseInputs(sample []*features) (inputs []Input) {
	var positive []float32
	for feature := range featureCount {
		in := Input{Feature: feature, Min: math.MaxFloat32, Max: -math.MaxFloat32}
		positive = positive[:0]
		for _, t := range sample {
			if t[feature] > 0 {
				positive = append(positive, t[feature])
			}
		}
		slices.Sort(positive)
		if len(positive) > 0 && !linear(feature) {
			in.Gain = belowMedian / max(positive[len(positive)/2], 1e-12)
		}
		var sum, squares float64
		for _, t := range sample {
			x := in.compress(t[feature])
			in.Min, in.Max = min(in.Min, x), max(in.Max, x)
			sum, squares = sum+float64(x), squares+float64(x)*float64(x)
		}
		spread := in.Max - in.Min
		if spread < 1e-4 {
			continue
		}
		mean := sum / float64(len(sample))
		deviation := float32(math.Sqrt(max(squares/float64(len(sample))-mean*mean, 0)))
		const widest = 10 // the most standard deviations that a rarely set feature may span
		in.Mean, in.Scale = float32(mean), 1/max(deviation, spread/widest)
		in.Min, in.Max = in.Min-spread/4, in.Max+spread/4
		inputs = append(inputs, in)
	}
	return inputs
}

// linear reports whether a feature is used without the log transform.
func linear(feature int) bool {
	if feature < 2*endFeatures {
		return feature%endFeatures == neighborDegreeFeature || feature%endFeatures == growthFeature
	}
	if feature >= dislikesFeatures {
		return feature == dislikeShareFeatures || feature == dislikeShareFeatures+1 || feature == peerDislikeShareFeature
	}
	if feature >= termsFeature {
		return feature >= alikeDegreeFeature && feature < classFeatures
	}
	return feature >= cosineFeatures && feature < cosineFeatures+bands
}
