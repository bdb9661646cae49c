package query

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/recommend"
	"github.com/gelsumm/gelsumm/query/internal/search"
	"github.com/gelsumm/gelsumm/store"
)

// A Recommendation is a node that another is likely to gain an edge to. The reasons come with Explain, the
// most telling first.
type Recommendation struct {
	Hit
	// Shared holds neighbours of both nodes.
	Shared []string `json:"shared,omitempty"`
	// Related holds other neighbours of the asking node, which have a neighbour in common with this
	// one: for a user, the items that people have along with this item.
	Related []string `json:"related,omitempty"`
}

// OfType recommends edges of this type. The other types are evidence, but for a Hide and an Interest of factor 0.
// A type that the graph has never had gives ErrNoMatch, and a Hide gives ErrBadSetting. Without OfType, each
// node is asked for the Interest that it has the most edges of, and one without edges for the commonest that its kind has.
func OfType(name string) ReadOption { return func(o *readOptions) { o.EdgeType = &name } }

// InDirection says which way the recommended edges of a directed type go. In asks who will link to the node.
// Out, whom it will link to, is the default.
func InDirection(direction Direction) ReadOption {
	return func(o *readOptions) { o.Direction = direction }
}

// Known also recommends the nodes that the asking node has such an edge to already, as where events repeat.
// If the weights count timed events, the recommender learns what repeats. Otherwise late and heavy edges come first.
func Known() ReadOption { return func(o *readOptions) { o.Known = true } }

// Explain gives each Recommendation up to this many reasons of each sort.
func Explain(reasons int) ReadOption { return func(o *readOptions) { o.Reasons = reasons } }

// Untrained ranks by a fixed formula in place of the trained recommender. It is less accurate, and is for a
// graph whose recommender does not fit in memory.
func Untrained() ReadOption { return func(o *readOptions) { o.Untrained = true } }

// OrPopular answers a cold start with what is popular, lately if edges have times. A cold start is a node that
// is unknown or has neither edges nor useful features, or a basket with only such nodes or none. Before the call
// returns, mark is given the index of each id that was answered so, or 0 for a basket. It may be nil.
// If neither its kind nor its id, such as "user:zoe", says what the node is, it needs OfKind where Trending does.
func OrPopular(mark func(i int)) ReadOption {
	return func(o *readOptions) { o.OrPopular, o.popular = true, mark }
}

// Recommend returns the k nodes that this one is likeliest to gain an edge to, best first, and ties by id.
// The first results never depend on k. Their scores are those of LinkScores, except that one far down the list
// may be lowered to keep the order. The list is short only if no more nodes pass the filters and rules.
// Without OfKind or Among, it holds only the kinds that the node's own kind has such edges to.
// No result is a node that this one dislikes, or that a Hide joins it to; see DB.SetMeaning.
//
// The first call waits for the database to train the recommender, as PrepareRecommender does.
func (db *DB) Recommend(ctx context.Context, id string, k int, options ...ReadOption) ([]Recommendation, error) {
	results, err := db.RecommendForEach(ctx, []string{id}, k, options...)
	return results[0], err
}

// RecommendForEach returns what Recommend does for each id, as SimilarToEach does for Similar.
func (db *DB) RecommendForEach(ctx context.Context, ids []string, k int, options ...ReadOption) (results [][]Recommendation, err error) {
	o, err := db.listOptions("Recommend", forRecommend, k, options)
	if err == nil {
		results, err = recommendCall.on(ctx, db, o, ids)
	}
	return onePer(len(ids), results), err
}

// A List is the recommendations for one node.
type List struct {
	ID      string
	Results []Recommendation
}

// Recommendations yields what Recommend returns for each id, and holds one list at a time. Use it for a batch over all
// users. Each list comes from its own snapshot. After an error about one node, such as ErrUnknownNode, it goes on. Any
// other error is the last that it yields. The mark of OrPopular is called before the list is yielded.
func (db *DB) Recommendations(ctx context.Context, ids iter.Seq[string], k int, options ...ReadOption) iter.Seq2[List, error] {
	return func(yield func(List, error) bool) {
		o, err := db.listOptions("Recommendations", forRecommend, k, options)
		if err != nil {
			yield(List{}, err)
			return
		}
		index, mark := 0, o.popular
		if mark != nil {
			o.popular = func(int) { mark(index) }
		}
		for id := range ids {
			own := *o
			results, err := recommendCall.on(ctx, db, &own, []string{id})
			fatal := err != nil && !errors.Is(err, ErrUnknownNode) && !errors.Is(err, ErrNoSignal)
			if !yield(List{id, onePer(1, results)[0]}, err) || fatal {
				return
			}
			index++
		}
	}
}

var recommendCall = declareRead("Recommend", (*localGraph).recommendForNodes)

func (g *localGraph) recommendForNodes(ctx context.Context, o *readOptions, ids []string) ([][]Recommendation, error) {
	return g.recommendEach(ctx, o, ids, len(ids), func(s *recommend.Session, i int) recommend.Answer { return s.ForNode(ids[i]) })
}

// recommendEach gives n origins, which these ids speak for, each its results or its error.
func (g *localGraph) recommendEach(ctx context.Context, o *readOptions, ids []string, n int,
	answer func(s *recommend.Session, i int) recommend.Answer,
) ([][]Recommendation, error) {
	results := make([][]Recommendation, n)
	if o.OrPopular || o.HasAmong {
		ids = nil // even unknown ones are worth a training
	}
	var failures []error
	var popular []int
	var unknown []string
	err := g.withSession(ctx, o, ids, func(v *store.View, s *recommend.Session) error {
		clear(results)
		failures, popular, unknown = nil, nil, nil
		for i := 0; i < n && !s.Stopped(); i++ {
			found := answer(s, i)
			results[i], failures = slices.Grow(results[i], len(found.Results)), append(failures, found.Err)
			for _, r := range found.Results {
				results[i] = append(results[i], Recommendation{Hit(r.Hit), r.Shared, r.Related})
			}
			unknown = append(unknown, found.Unknown...)
			if found.Popular {
				popular = append(popular, i)
			}
		}
		unknown = append(unknown, s.Unknown()...)
		reportProperties(v, o, results)
		return g.checkFilters(ctx, v, &o.filters, anyResult(results))
	})
	if err != nil {
		clear(results)
		return results, err
	}
	o.notes.Popular, o.notes.Unknown = popular, withoutRepeats(unknown)
	return results, errors.Join(failures...)
}

// withoutRepeats keeps the first of each id, in place.
func withoutRepeats(ids []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(ids, func(id string) bool {
		repeat := seen[id]
		seen[id] = true
		return repeat
	})
}

// LinkScores says how likely an edge is from the first node of each pair to the second. The order does not matter in
// a graph without types, directions, times and features. A score higher by 1 stands for about e times the odds; scores
// compare within one graph and training. A pair that has the edge is scored without it, though the training has seen it.
// A pair that a Dislike or a Hide rules out scores -1000. So does a pair with an unknown node, and the scores then
// come with its ErrUnknownNode.
func (db *DB) LinkScores(ctx context.Context, pairs [][2]string, options ...ReadOption) ([]float64, error) {
	o, err := db.readOptions("LinkScores", typeOptions|edgeOptions, options)
	if err != nil {
		return nil, err
	}
	return linkScoresCall.on(ctx, db, o, pairs)
}

var linkScoresCall = declareRead("LinkScores", (*localGraph).linkScores)

func (g *localGraph) linkScores(ctx context.Context, o *readOptions, pairs [][2]string) ([]float64, error) {
	ids := make([]string, 0, 2*len(pairs))
	for _, pair := range pairs {
		ids = append(ids, pair[:]...)
		if pair[0] == pair[1] {
			return nil, fmt.Errorf("%w: %.200q is paired with itself", ErrInvalid, pair[0])
		}
	}
	scores, unknown := make([]float64, len(pairs)), []error(nil)
	err := g.withSession(ctx, o, ids, func(v *store.View, s *recommend.Session) error {
		unknown = nil
		number := func(id string) uint32 {
			number := v.Number(id)
			if number == csr.None {
				unknown = append(unknown, model.NodeError(ErrUnknownNode, id))
			}
			return number
		}
		for i := 0; i < len(pairs) && !s.Stopped(); i++ {
			scores[i] = s.Score(number(pairs[i][0]), number(pairs[i][1]))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return scores, errors.Join(unknown...)
}

// question returns what the options ask of the recommender in this view.
func (g *localGraph) question(v *store.View, o *readOptions) (*recommend.Question, error) {
	o.cached = true
	question := &recommend.Question{
		Criteria: search.Criteria{K: o.K, Floor: o.floor(), Keep: o.on(v)}, Type: recommend.AnyType, Incoming: o.Direction == In,
		Known: o.Known, Ordered: o.Ordered, Popular: o.OrPopular || o.HasAmong, Offset: o.Offset, Reasons: o.Reasons,
		Rules: o.rulesOn(v), Boards: g.boards, NamesKinds: o.Kinds != nil,
	}
	if o.EdgeType != nil {
		if err := checkTypes(v, *o.EdgeType); err != nil {
			return nil, err
		}
		question.Type, _ = v.Types().Find(*o.EdgeType)
	}
	return question, nil
}

func init() {
	recommend.AskedBy = func(options any) recommend.Asked {
		var o readOptions
		for _, option := range options.([]ReadOption) {
			option(&o)
		}
		return recommend.Asked{Type: o.EdgeType, Kinds: o.Kinds, Incoming: o.Direction == In, Known: o.Known, Ordered: o.Ordered}
	}
}
