package query

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// Only checkRecommender writes edges of these types. Each counts as having the factor 0 in the model.
const blocks, dislikes = "blocks", "dislike"

// coverage counts the checks of the recommender that had something to find.
type coverage struct{ heirs, exclusions int }

// checkRecommender replaces a node by twins, and hides what was recommended.
func (s *simulation) checkRecommender() {
	if len(s.askers()) < 5 {
		return
	}
	if len(statsOf(s, s.db).Models) == 0 {
		must(s, s.db.Train(s.Context(), s.settings()))
	}
	must(s, s.db.PrepareRecommender(s.Context()))
	if s.random.IntN(8) == 0 {
		must(s, s.db.Refresh(s.Context()))
	}
	s.checkTwins()
	if s.typed {
		s.checkExclusions()
	}
}

// askers returns the nodes that have an edge of interest, sorted.
func (s *simulation) askers() []string {
	linked := map[string]bool{}
	for _, e := range s.want.edges {
		if s.want.factor(e.Type) > 0 {
			linked[e.Source], linked[e.Target] = true, true
		}
	}
	return slices.Sorted(maps.Keys(linked))
}

// numberOf returns the number under which a node is stored.
func (s *simulation) numberOf(id string) (number int64) {
	must(s, s.db.View(s.Context(), func(snapshot *Snapshot) error {
		g, err := snapshot.Gonum()
		if err == nil {
			number = g.NodeNamed(id).ID()
		}
		return err
	}))
	return number
}

// writeEdges stores new edges by a write or by an import, and in the model.
func (s *simulation) writeEdges(edges []TypedEdge) {
	each := func(add func(TypedEdge) error) (err error) {
		for _, e := range edges {
			s.want.setEdge(e)
			err = errors.Join(err, add(e))
		}
		return err
	}
	if s.random.IntN(2) == 0 {
		must(s, s.handle().Update(s.Context(), func(tx *Tx) error { return each(tx.SetTypedEdge) }))
	} else {
		must(s, errorOf(s.handle().Import(s.Context(), func(l *Loader) error { return each(l.AddTypedEdge) }, nil)))
	}
	s.expire()
}

// checkTwins removes a node that the recommender knows, and adds two nodes with the same edges. One of them
// usually gets the removed node's number, and must not score differently for that.
func (s *simulation) checkTwins() {
	others := s.askers()
	removed := pick(s, slices.DeleteFunc(slices.Clone(others), func(id string) bool { return id == hub })...)
	others = slices.DeleteFunc(others, func(id string) bool { return id == removed })
	number := s.numberOf(removed)
	s.want.remove(removed)
	must(s, s.handle().Update(s.Context(), func(tx *Tx) error { return tx.RemoveNode(removed) }))

	twins := []string{pick(s, removed, fmt.Sprint("heir", s.random.Uint64())), fmt.Sprint("twin", s.random.Uint64())}
	var edges []TypedEdge
	for _, at := range s.random.Perm(len(others))[:3] {
		e := s.edge("", others[at])
		for _, e.Source = range twins {
			edges = append(edges, e)
		}
	}
	s.writeEdges(edges)
	askers := s.askers()
	if !slices.Contains(askers, twins[0]) {
		return // its edges are hides, or have expired
	}
	if s.numberOf(twins[0]) == number || s.numberOf(twins[1]) == number {
		s.covered.heirs++
	}
	var pairs [][2]string
	for range 10 {
		// In a plain graph, node numbers decide which end of a pair comes first if their degrees are equal.
		asker := pick(s, askers...)
		if len(s.want.edgesOf(asker, Both)) != len(s.want.edgesOf(twins[0], Both)) {
			pairs = append(pairs, [2]string{asker, twins[0]}, [2]string{asker, twins[1]})
		}
	}
	scores, err := s.handle().LinkScores(s.Context(), pairs)
	must(s, err)
	for i := 0; i < len(pairs); i += 2 {
		if !(math.Abs(scores[i]-scores[i+1]) <= 1e-3) {
			s.Fatalf("the twins in %v score %v", pairs[i:i+2], scores[i:i+2])
		}
	}
}

// lists returns what each call that lists nodes gives for a node, with its reasons.
func (s *simulation) lists(id string) map[string][]string {
	const k = 40
	ctx, db, lists := s.Context(), s.handle(), map[string][]string{}
	check := func(err error) {
		if !errors.Is(err, ErrNoSignal) && !errors.Is(err, ErrNotEmbedded) {
			must(s, err)
		}
	}
	for call, options := range map[string][]ReadOption{"Recommend": {Explain(k)}, "Known": {Known(), OrPopular(nil)}} {
		results, err := db.Recommend(ctx, id, k, options...)
		check(err)
		for _, r := range results {
			lists[call] = slices.Concat(lists[call], []string{r.ID}, r.Shared, r.Related)
		}
	}
	results, err := db.RecommendForBasket(ctx, []BasketItem{{ID: id}}, k)
	check(err)
	for _, r := range results {
		lists["RecommendForBasket"] = append(lists["RecommendForBasket"], r.ID)
	}
	hits, err := db.Similar(ctx, id, k)
	check(err)
	for _, hit := range hits {
		lists["Similar"] = append(lists["Similar"], hit.ID)
	}
	return lists
}

// checkExclusions hides or dislikes the first result of each of a node's lists. No list of any of these nodes may
// then cross a hide, or hold what its node dislikes.
func (s *simulation) checkExclusions() {
	must(s, s.handle().SetFactor(s.Context(), blocks, 0))
	s.want.factors[blocks], s.want.factors[dislikes] = 0, 0
	asker := pick(s, s.askers()...)
	firsts := map[string]bool{}
	for _, list := range s.lists(asker) {
		firsts[list[0]] = true
	}
	nodes := slices.Sorted(maps.Keys(firsts))
	var edges []TypedEdge
	for _, other := range nodes {
		edges = append(edges, pick(s,
			TypedEdge{Source: asker, Target: other, Type: blocks, Directed: true, Weight: 1},
			TypedEdge{Source: other, Target: asker, Type: blocks, Directed: true, Weight: 1},
			TypedEdge{Source: asker, Target: other, Type: dislikes, Directed: true, Weight: 1},
		))
	}
	s.writeEdges(edges)
	s.covered.exclusions += len(edges)
	for _, id := range append(nodes, asker, hub) {
		if _, exists := s.want.nodes[id]; !exists {
			continue
		}
		excluded := map[string]bool{}
		for _, e := range s.want.edgesOf(id, Both) {
			if s.want.factor(e.Type) == 0 && (e.Type != dislikes || e.Source == id) {
				excluded[e.Source], excluded[e.Target] = true, true
			}
		}
		delete(excluded, id)
		for call, list := range s.lists(id) {
			if at := slices.IndexFunc(list, func(other string) bool { return excluded[other] }); at >= 0 {
				s.Fatalf("%s offers %s to %s", call, list[at], id)
			}
		}
	}
}
