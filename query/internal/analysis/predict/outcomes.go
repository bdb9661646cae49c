package predict

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/roc"
)

const (
	// A fold holds out 1/5 of the training nodes. Candidates are judged on as many folds as hold out enoughHeldOut
	// nodes, which measures the difference between two to about half a percentage point.
	maxFolds      = 5
	enoughHeldOut = 4000

	// A candidate must beat the best so far by this many standard errors. The margin is larger with fewHeldOut nodes
	// or fewer, where a candidate can easily win by chance.
	fewHeldOut, marginOfFew, marginOfMany = 500, 2, 0.5

	// A threshold is a multiple of 1/thresholdSteps. With noThreshold no node gets a second label.
	thresholdSteps, noThreshold = 50, 2
)

// A fold is the training nodes without some of them.
type fold struct {
	held  []uint32
	known [][]uint32
}

// makeFolds never holds out a class's first node, so each class is learned in every fold.
func (t *task) makeFolds() (folds []fold) {
	var spare []uint32
	seen := make([]bool, len(t.classes))
	for _, node := range t.training {
		if len(spare) < maxFolds*enoughHeldOut && !slices.ContainsFunc(t.known[node], func(class uint32) bool { return !seen[class] }) {
			spare = append(spare, node)
		}
		for _, class := range t.known[node] {
			seen[class] = true
		}
	}
	for held := range slices.Chunk(spare, max((len(spare)+maxFolds-1)/maxFolds, 1)) {
		f := fold{held, slices.Clone(t.known)}
		for _, node := range held {
			f.known[node] = nil
		}
		folds = append(folds, f)
	}
	return folds
}

// foldsHolding returns the first folds, as far as they are needed to hold out so many nodes.
func foldsHolding(folds []fold, nodes int) []fold {
	for i, f := range folds {
		nodes -= len(f.held)
		if nodes <= 0 {
			return folds[:i+1]
		}
	}
	return folds
}

func (t *task) judging() []fold { return foldsHolding(t.folds, enoughHeldOut) }

// outcomes are a classifier's results on nodes that it was not trained on.
type outcomes struct {
	probabilities [][]float32
	classes       [][]uint32 // the true ones
	labels        int        // the true ones, those of no class included
	binary        bool
}

// outcomesOf collects the outcomes of the nodes that some folds hold out. row counts those nodes.
func (t *task) outcomesOf(folds []fold, probabilities func(fold, row int, node uint32) []float32) *outcomes {
	o := &outcomes{binary: t.binary()}
	for i, f := range folds {
		for _, node := range f.held {
			o.add(probabilities(i, len(o.classes), node), t.known[node], len(t.known[node]))
		}
	}
	return o
}

func (o *outcomes) add(probabilities []float32, classes []uint32, labels int) {
	o.probabilities, o.classes, o.labels = append(o.probabilities, probabilities), append(o.classes, classes), o.labels+labels
}

// right counts the true classes of node i among the predicted ones.
func (o *outcomes) right(i int, predicted []uint32) (count int) {
	for _, class := range predicted {
		if slices.Contains(o.classes[i], class) {
			count++
		}
	}
	return count
}

// curve measures how well the probability of a class ranks its nodes, and counts those.
func (o *outcomes) curve(class uint32) (_ roc.Curve, members int) {
	scores, positive := make([]float32, len(o.classes)), make([]bool, len(o.classes))
	for i, classes := range o.classes {
		scores[i], positive[i] = o.probabilities[i][class], slices.Contains(classes, class)
		if positive[i] {
			members++
		}
	}
	return roc.Of(scores, positive), members
}

// merits returns how many of each node's k classes are among its k best. For two classes, where one may be too rare
// ever to be best, it returns each node's part in the ROC AUC (DeLong et al., 1988).
func (o *outcomes) merits() []float64 {
	merits := make([]float64, len(o.classes))
	if o.binary {
		curve, members := o.curve(1)
		sizes := [2]int{len(merits) - members, members}
		for i, classes := range o.classes {
			merits[i] = curve.Placements[i] / float64(2*sizes[classes[0]])
		}
		return merits
	}
	for i, classes := range o.classes {
		merits[i] = float64(o.right(i, topClasses(o.probabilities[i], len(classes), noThreshold)))
	}
	return merits
}

// beats reports whether o is clearly better than other, on the same nodes.
func (o *outcomes) beats(other *outcomes) bool {
	gain, squares, margin, others := 0.0, 0.0, marginOfMany, other.merits()
	for i, merit := range o.merits() {
		d := merit - others[i]
		gain, squares = gain+d, squares+d*d
	}
	if o.binary { // each class's parts add up to half of the AUC, and the two halves are always equal
		squares *= 4
	}
	if len(o.classes) <= fewHeldOut {
		margin = marginOfFew
	}
	return gain > margin*math.Sqrt(squares)
}

// loss returns the log loss.
func (o *outcomes) loss(multiLabel bool) (loss float64) {
	for i, probabilities := range o.probabilities {
		for class, p := range probabilities {
			if slices.Contains(o.classes[i], uint32(class)) {
				loss -= math.Log(float64(p) + 1e-7)
			} else if multiLabel {
				loss -= math.Log(float64(1-p) + 1e-7)
			}
		}
	}
	return loss
}

// microF1 is, for single labels, the share that are right.
func (o *outcomes) microF1(threshold float32) float64 {
	right, total := 0, 0
	for i, probabilities := range o.probabilities {
		predicted := topClasses(probabilities, 0, threshold)
		right, total = right+o.right(i, predicted), total+len(predicted)
	}
	return 2 * float64(right) / float64(max(total+o.labels, 1))
}

// bestThreshold returns the one with the best micro-F1, which in theory is never above a half.
func (o *outcomes) bestThreshold() float32 {
	best, bestScore := float32(0.5), o.microF1(0.5)
	for step := thresholdSteps/2 - 1; step > 0; step-- {
		threshold := float32(step) / thresholdSteps
		if score := o.microF1(threshold); score > bestScore {
			best, bestScore = threshold, score
		}
	}
	return best
}
