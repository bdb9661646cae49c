package ranker

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

// A planted graph has edges that follow one rule. For each user it names the nodes that the rule favours, and some
// that it does not.
type planted struct {
	graph        *TrainingGraph
	role         Role
	right, wrong func(user, node uint32) bool
	known        bool // the rule is about the nodes that a user has already
}

var views, pans = RoleOf(1, Outgoing), RoleOf(2, Outgoing)

// plant calls links for each user and item. The rule favours the items for which right is true over the other items.
func plant(right func(user, item uint32) bool, links func(user, item uint32, random *rand.Rand) []Link) planted {
	var edges []edge
	random := rand.New(rand.NewPCG(1, 0))
	for user := range uint32(users) {
		for item := range uint32(items) {
			for _, link := range links(user, users+item, random) {
				link.Node, link.Strength = users+item, cmp.Or(link.Strength, 1)
				edges = append(edges, edge{user, link})
			}
		}
	}
	graph := graphOf(users+items, edges)
	graph.Types = append(graph.Types, Type{Meaning: Dislike, Factor: 1, Typical: 1})
	for node := users; node < users+items; node++ {
		graph.Kinds[node] = "item"
	}
	return planted{graph, Outgoing,
		func(user, node uint32) bool { return node >= users && right(user, node) },
		func(user, node uint32) bool { return node >= users && !right(user, node) },
		false,
	}
}

// maybe returns one link with some probability.
func maybe(random *rand.Rand, probability float64, role Role, time int64) []Link {
	if random.Float64() >= probability {
		return nil
	}
	return []Link{{Role: role, Time: time}}
}

func choose[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func sameTaste(a, b uint32) bool { return a%tastes == b%tastes }
func isEven(_, item uint32) bool { return item%2 == 0 }

func usersHaveTastes() planted {
	return plant(sameTaste, func(user, item uint32, random *rand.Rand) []Link {
		return maybe(random, choose(sameTaste(user, item), 0.5, 0.03), Outgoing, NoTime)
	})
}

// In itemsHaveGenres, an item has a feature for its taste and one that means nothing.
func itemsHaveGenres() planted {
	p := usersHaveTastes()
	p.graph.Describe(func(visit func(uint32, []uint32, []float32)) {
		for item := uint32(users); item < users+items; item++ {
			visit(item, []uint32{item % tastes, tastes + item%7}, []float32{1, 1})
		}
	})
	return p
}

func usersLinkToItems() planted {
	p := usersHaveTastes()
	p.right, p.wrong = func(_, node uint32) bool { return node >= users }, func(_, node uint32) bool { return node < users }
	return p
}

func friendsFormCommunities() planted {
	var edges []edge
	random := rand.New(rand.NewPCG(1, 0))
	for a := range uint32(users) {
		for b := range a {
			if random.Float64() < choose(sameTaste(a, b), 0.3, 0.01) {
				edges = append(edges, edge{a, Link{b, Undirected, 1, NoTime}})
			}
		}
	}
	return planted{graphOf(users, edges), Undirected, sameTaste, func(a, b uint32) bool { return !sameTaste(a, b) }, false}
}

func someItemsArePopular() planted {
	return plant(isEven, func(user, item uint32, random *rand.Rand) []Link {
		return maybe(random, choose(isEven(user, item), 0.3, 0.05), Outgoing, NoTime)
	})
}

const era = 1e9

// In someItemsAreTrending, all items are equally popular, but the even ones mostly in the second era.
func someItemsAreTrending() planted {
	return plant(isEven, func(user, item uint32, random *rand.Rand) []Link {
		late := random.Float64() < choose(isEven(user, item), 0.9, 0.1)
		return maybe(random, 0.2, Outgoing, choose[int64](late, era, 0)+random.Int64N(era))
	})
}

// In tastesChange, each user has one taste in the first era, and the next one in the second.
func tastesChange() planted {
	old := func(user, item uint32) bool { return sameTaste(user+1, item) }
	p := plant(sameTaste, func(user, item uint32, random *rand.Rand) []Link {
		time := choose[int64](old(user, item), 0, era) + random.Int64N(era)
		return maybe(random, choose(sameTaste(user, item) || old(user, item), 0.5, 0.01), Outgoing, time)
	})
	p.wrong = func(user, node uint32) bool { return node >= users && old(user, node) }
	return p
}

// In itemsFollowOneAnother, each user steps through a few items of a ring.
func itemsFollowOneAnother() planted {
	const length = 6
	step := func(user, item uint32) uint32 { return (item + items - user%items) % items }
	p := plant(func(user, item uint32) bool { return step(user, item) == length }, func(user, item uint32, random *rand.Rand) []Link {
		return maybe(random, choose(step(user, item) < length, 1.0, 0), Outgoing, random.Int64N(10)+10*int64(step(user, item)))
	})
	p.wrong = func(user, node uint32) bool { return node >= users && step(user, node) == items-1 }
	return p
}

// In someItemsAreBoughtAgain, users buy the even items repeatedly, and the odd ones once.
func someItemsAreBoughtAgain() planted {
	p := plant(isEven, func(user, item uint32, random *rand.Rand) []Link {
		links := maybe(random, 0.2, Outgoing, random.Int64N(era))
		for count := 2.0; links != nil && isEven(user, item) && random.Float64() < 0.6; count++ {
			links[0].Strength, links[0].Time = Strength(count, 1), max(links[0].Time, random.Int64N(era))
		}
		return links
	})
	p.known = true
	return p
}

func viewsLeadToPurchases() planted {
	viewed := map[[2]uint32]bool{}
	return plant(func(user, item uint32) bool { return viewed[[2]uint32{user, item}] }, func(user, item uint32, random *rand.Rand) []Link {
		view := maybe(random, 0.2, views, NoTime)
		viewed[[2]uint32{user, item}] = view != nil
		return append(maybe(random, choose(view != nil, 0.6, 0.01), Outgoing, NoTime), view...)
	})
}

// In viewsShowTastes, users view and buy the items of their taste, but never buy what they have viewed.
func viewsShowTastes() planted {
	return plant(sameTaste, func(user, item uint32, random *rand.Rand) []Link {
		if view := maybe(random, choose(sameTaste(user, item), 0.4, 0.01), views, NoTime); view != nil {
			return view
		}
		return maybe(random, choose(sameTaste(user, item), 0.2, 0.01), Outgoing, NoTime)
	})
}

// In someItemsAreDisliked, the odd items are often disliked. A user likes any other item with the same probability.
func someItemsAreDisliked() planted {
	return plant(isEven, func(user, item uint32, random *rand.Rand) []Link {
		if dislike := maybe(random, choose(isEven(user, item), 0.02, 0.4), pans, NoTime); dislike != nil {
			return dislike
		}
		return maybe(random, 0.2, Outgoing, NoTime)
	})
}

// auc trains a scorer that sees only these features. It returns the chance that the scorer puts a right node above
// a wrong one, for the same user. A tie counts half.
func (p *planted) auc(t *testing.T, family []int) float64 {
	only := func(all *features) (kept features) {
		for _, feature := range family {
			kept[feature] = all[feature]
		}
		return kept
	}
	m, examples, err := makeExamples(t.Context(), p.graph, 1, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range examples {
		for i := range e.pairs {
			e.pairs[i] = only(&e.pairs[i])
		}
	}
	scorer, err := trainScorer(t.Context(), examples)
	if err != nil {
		t.Fatal(err)
	}
	s := m.NewSearch(newTrainingView(p.graph), m.Stats.Now)
	defer s.Release()
	score := func(node uint32) float32 {
		var all features
		context := s.setFeatures(s.profileOf(node), &all)
		return scorer.score(new(only(&all)), Context{Role: p.role, Known: context.Known}, &s.inputs, &s.scratch)
	}
	var wins, pairs float64
	for user := range uint32(users / 4) {
		s.From(user, p.role)
		var right, wrong []float32
		for node := range p.graph.order() {
			switch {
			case node == user || s.isExcluded(node) || s.links.has(node, p.role) != p.known:
			case p.right(user, node):
				right = append(right, score(node))
			case p.wrong(user, node):
				wrong = append(wrong, score(node))
			}
		}
		for _, a := range right {
			for _, b := range wrong {
				wins, pairs = wins+choose(a == b, 0.5, choose(a > b, 1.0, 0)), pairs+1
			}
		}
	}
	return wins / pairs
}

func featureRange(first, end int) (all []int) {
	for feature := first; feature < end; feature++ {
		all = append(all, feature)
	}
	return all
}

func atBothEnds(first, end int) []int {
	return append(featureRange(first, end), featureRange(endFeatures+first, endFeatures+end)...)
}

// families divides the features. Each family comes with a graph whose rule it should find alone.
var families = map[string]struct {
	features []int
	plant    func() planted
}{
	"degrees":    {append(atBothEnds(degreeFeature, lowRankNormFeature), growthFeature, endFeatures+growthFeature), someItemsArePopular},
	"kinds":      {[]int{kindsFeature}, usersLinkToItems},
	"two hops":   {[]int{sharedFeature, sharedShareFeature}, friendsFormCommunities},
	"three hops": {append(atBothEnds(peersFeature, predictedFeature), pathsFeature, walksFeature), usersHaveTastes},
	"regression": {atBothEnds(predictedFeature, growthFeature), usersHaveTastes},
	"SVD": {
		slices.Concat(atBothEnds(lowRankNormFeature, peersFeature), []int{productFeature, lowRankProductFeature}, featureRange(cosineFeatures, recentFeatures)),
		usersHaveTastes,
	},
	"recent paths":         {featureRange(recentFeatures, recentPredictedFeatures), tastesChange},
	"recent regression":    {featureRange(recentPredictedFeatures, recentLinkFeatures), tastesChange},
	"times":                {append(featureRange(recentLinkFeatures, firstOrderFeature), basketFeature), someItemsAreTrending},
	"order":                {featureRange(firstOrderFeature, repeatRateFeatures), itemsFollowOneAnother},
	"repeats":              {featureRange(repeatRateFeatures, termsFeature), someItemsAreBoughtAgain},
	"content":              {featureRange(termsFeature, classFeatures), itemsHaveGenres},
	"paths of other roles": {featureRange(classFeatures, reverseFeature), viewsShowTastes},
	"links of other roles": {featureRange(reverseFeature, dislikesFeatures), viewsLeadToPurchases},
	"dislikes":             {featureRange(dislikesFeatures, featureCount), someItemsAreDisliked},
}

func TestEachFamilyOfFeaturesFindsItsPlantedRule(t *testing.T) {
	for name, family := range families {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := family.plant()
			if auc := p.auc(t, family.features); !(auc > 0.8) {
				t.Errorf("the AUC is %.3f, and should be above 0.8", auc)
			}
		})
	}
}

func TestEachFeatureIsInOneFamily(t *testing.T) {
	var all []int
	for _, family := range families {
		all = append(all, family.features...)
	}
	slices.Sort(all)
	if !slices.Equal(all, featureRange(0, featureCount)) {
		t.Errorf("of %d features, the families hold %v", featureCount, all)
	}
}
