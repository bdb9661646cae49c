package eval

import (
	"math"

	"github.com/gelsumm/gelsumm/query/eval/internal/measure"
)

// RecommendScores say how good a method's lists are.
type RecommendScores struct {
	ListScores // over all questions
	// Cold questions are those whose node, or whose whole basket, has no edge left. Either is nil if it has no question.
	Warm, Cold *ListScores
	// Coverage is the share of the nodes that some list holds, among those of the kinds that are wanted.
	Coverage float64
}

// ListScores are means over some questions.
type ListScores struct {
	Questions int
	Recall    float64 // the share of a question's hidden edges that are in its list
	NDCG      float64 // also rewards early places; 1 if the list starts with as many hidden edges as it can hold
	MRR       float64 // 1 / the place of the first hit, or 0

	// A mean plus or minus its margin is a 95% confidence interval, for the choice of questions. With one question it is 1.
	RecallMargin, NDCGMargin, MRRMargin float64
}

// meanScores returns nil if there are no scores.
func meanScores(scores []measure.ListScore) *ListScores {
	if len(scores) == 0 {
		return nil
	}
	n := float64(len(scores))
	estimate := func(of func(measure.ListScore) float64) (mean, margin float64) {
		var squares float64
		for _, s := range scores {
			mean += of(s)
		}
		mean /= n
		for _, s := range scores {
			squares += (of(s) - mean) * (of(s) - mean)
		}
		if n == 1 {
			return mean, 1
		}
		t := 1.96 + 2.4/(n-1) + 3/((n-1)*(n-1)) // close to the quantile of Student's t
		return mean, min(t*math.Sqrt(squares/(n-1)/n), 1)
	}
	m := &ListScores{Questions: len(scores)}
	m.Recall, m.RecallMargin = estimate(func(s measure.ListScore) float64 { return s.Recall })
	m.NDCG, m.NDCGMargin = estimate(func(s measure.ListScore) float64 { return s.NDCG })
	m.MRR, m.MRRMargin = estimate(func(s measure.ListScore) float64 { return s.Reciprocal })
	return m
}

func (t *recommendTask) scores(lists [][]uint32) *RecommendScores {
	all := t.Score(lists, t.K)
	var warm, cold []measure.ListScore
	listed := make([]bool, len(t.data.ids))
	for i, score := range all {
		if t.cold[i] {
			cold = append(cold, score)
		} else {
			warm = append(warm, score)
		}
		for _, node := range lists[i] {
			listed[node] = true
		}
	}
	var covered, nodes float64
	for node, kind := range t.data.kinds {
		if t.wantedKinds[kind] {
			nodes++
			if listed[node] {
				covered++
			}
		}
	}
	return &RecommendScores{*meanScores(all), meanScores(warm), meanScores(cold), covered / nodes}
}
