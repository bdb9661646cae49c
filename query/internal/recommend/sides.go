package recommend

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/query/internal/recommend/ranker"
	"github.com/gelsumm/gelsumm/query/internal/recommend/trend"
	"github.com/gelsumm/gelsumm/store"
)

// The kinds that a type joins now are judged by this many nodes, and this many edges of each.
const sampledNodes, sampledEdges = 32, 8

// sides says which kinds a list holds where the question names none: those that the origin's kind links to in the asked
// role. So a user's list of items does not go on with users. The zero value allows every kind.
//
// The pairs of kinds are those that training counted, or else come from a sample. A kind that they miss, such as a new
// one, is wanted from the first of its nodes that has such a link.
type sides struct {
	pairs          []kindPair
	askers, wanted []string
	known          bool           // the origin's kind or links say which side it is on
	misfits        map[string]int // by kind, the nodes that had no such link
}

type kindPair struct{ from, to string }

// kindOf returns a kind, or if that is empty, the kind that an id such as "user:ada" starts with.
func (s *Session) kindOf(id, kind string) string {
	if kind != "" {
		return kind
	}
	prefix, _, found := strings.Cut(id, ":")
	joins := func(p kindPair) bool { return p.from == prefix || p.to == prefix }
	if found && (slices.Contains(s.model.Stats.Kinds, prefix) || slices.ContainsFunc(s.sides.pairs, joins)) {
		return prefix
	}
	return ""
}

func with[T comparable](set []T, member T) []T {
	if slices.Contains(set, member) {
		return set
	}
	return append(set, member)
}

// An asker names an origin: a node by its id, or a basket by those of its items. They need not exist.
type asker struct {
	id    string
	items []string
}

func (s *Session) kindOfNode(node uint32) string {
	record := s.descriptions.Node(node)
	return s.kindOf(record.ID, record.Kind)
}

// kindAsks reports whether the training saw links of a role from the asker's kind, or to that of a basket's first item.
func (s *Session) kindAsks(who asker, role ranker.Role) (found bool) {
	id := who.id
	if who.items != nil {
		id = who.items[0]
	}
	if id == "" {
		return false
	}
	kind := s.kindOfID(id)
	s.model.KindPairs(role, func(from, to string) {
		found = found || who.items == nil && from == kind || who.items != nil && to == kind
	})
	return found && kind != ""
}

// chooseSides sets the sides for the current origin.
func (s *Session) chooseSides(who asker, role ranker.Role) {
	s.sides = sides{}
	if s.NamesKinds || s.Among != nil {
		return
	}
	d, targets := &s.sides, s.ranking.Targets(sampledEdges)
	d.pairs = s.kindPairs(role, targets)
	for _, node := range targets {
		d.wanted = with(d.wanted, s.kindOfNode(node))
	}
	for i := 0; i < min(len(who.items), sampledEdges) && targets == nil; i++ {
		if kind := s.kindOfID(who.items[i]); slices.ContainsFunc(d.pairs, func(p kindPair) bool { return p.to == kind }) {
			d.wanted = with(d.wanted, kind)
		}
	}
	own := s.kindOfID(who.id)
	d.known = d.chooseAskers(func(p kindPair) bool { return who.id != "" && p.from == own }) ||
		d.chooseAskers(func(p kindPair) bool { return slices.Contains(d.wanted, p.to) }) ||
		d.chooseAskers(func(p kindPair) bool { return s.linksLike(p.from) })
	if !d.known {
		d.chooseAskers(func(kindPair) bool { return true })
	}
	for _, p := range d.pairs {
		if slices.Contains(d.askers, p.from) {
			d.wanted = with(d.wanted, p.to)
		}
	}
}

// linksLike reports whether the origin's first link, of whatever role, is one that the training saw from this kind.
func (s *Session) linksLike(kind string) (found bool) {
	if link, has := s.ranking.FirstLink(); has {
		other := s.kindOfNode(link.Node)
		s.model.KindPairs(link.Role, func(from, to string) { found = found || from == kind && to == other })
	}
	return found
}

// chooseAskers takes the askers from the pairs that pass, and reports whether there are any.
func (d *sides) chooseAskers(passes func(kindPair) bool) bool {
	for _, p := range d.pairs {
		if passes(p) {
			d.askers = with(d.askers, p.from)
		}
	}
	return d.askers != nil
}

func (s *Session) kindOfID(id string) string {
	if node := s.view.Number(id); node < s.order {
		return s.kindOfNode(node)
	}
	return s.kindOf(id, "")
}

// kindPairs returns the pairs of kinds that a role joins. targets are some that the origin links to.
func (s *Session) kindPairs(role ranker.Role, targets []uint32) (pairs []kindPair) {
	s.model.KindPairs(role, func(from, to string) {
		if from != "" || to != "" { // the nodes may have been given kinds since
			pairs = append(pairs, kindPair{from, to})
		}
	})
	if pairs == nil {
		pairs = s.samplePairs(role, targets)
	}
	if pairs == nil && !s.model.Knows(role) {
		if board := s.board(role.Type(), 0); board != nil {
			pairs = s.samplePairs(role, board.Sample(sampledNodes))
		}
	}
	// Where both ends usually have kinds, a node without one is a newcomer from either side.
	lacksKind := func(p kindPair) bool { return p.from == "" || p.to == "" }
	if complete := slices.DeleteFunc(slices.Clone(pairs), lacksKind); len(complete) > 0 {
		return complete
	}
	return pairs
}

// samplePairs returns the kinds of some links of the asked role to these nodes.
func (s *Session) samplePairs(role ranker.Role, targets []uint32) (pairs []kindPair) {
	for _, node := range targets {
		if !s.Has(node) {
			continue
		}
		for _, source := range s.ranking.Sources(node, sampledEdges) {
			from, to := s.descriptions.Node(source).Kind, s.descriptions.Node(node).Kind
			pairs = with(pairs, kindPair{from, to})
			if !s.view.Types().At(role.Type()).Directed {
				pairs = with(pairs, kindPair{to, from})
			}
		}
	}
	return pairs
}

// wants reports whether a node is of a kind that the list is known to hold.
func (s *Session) wants(node uint32) bool {
	return s.sides.askers == nil || slices.Contains(s.sides.wanted, s.kindOfNode(node))
}

// suits is wants for a node that something has led to, and also looks at its links. It allows a node that Boost names.
func (s *Session) suits(node uint32) bool {
	if s.wants(node) || slices.Contains(s.boosted, node) {
		return true
	}
	d, kind := &s.sides, s.kindOfNode(node)
	isAsker := func(source uint32) bool { return !d.known || slices.Contains(d.askers, s.kindOfNode(source)) }
	if kind == "" && !slices.Contains(d.askers, "") { // a newcomer, which says nothing about the others
		return s.Node(node).Len() == 0 || slices.ContainsFunc(s.ranking.Sources(node, sampledEdges), func(source uint32) bool {
			return isAsker(source) || s.kindOfNode(source) == ""
		})
	}
	if d.misfits[kind] == sampledNodes {
		return false
	}
	if slices.ContainsFunc(s.ranking.Sources(node, sampledEdges), isAsker) {
		d.wanted = append(d.wanted, kind)
		return true
	}
	if d.misfits == nil {
		d.misfits = map[string]int{}
	}
	d.misfits[kind]++
	return false
}

// suited yields the nodes of a list that suit the origin.
func (s *Session) suited(list iter.Seq[ranker.Scored]) iter.Seq[ranker.Scored] {
	return func(yield func(ranker.Scored) bool) {
		for found := range list {
			if s.suits(found.Node) && !yield(found) {
				return
			}
		}
	}
}

// refuseBothSides returns an error if a list by a board's counts would hold both sides of a graph, such as users and
// items. An undirected edge counts at both ends, and does not say which is the item. So the list is refused if nearly
// all the sampled edges whose ends both pass the filters join two kinds.
func (s *Session) refuseBothSides(board *trend.Board) error {
	t := s.view.Types().At(board.Type)
	if t.Directed || s.NamesKinds || s.Among != nil {
		return nil
	}
	const enough = 4 // nodes to allow a list, since their edges are not cached; a refusal reads the whole sample
	var across, within, read int
	twoSided := func() bool { return across > 9*within }
	var kinds [2]string
	for _, node := range board.Sample(sampledNodes) {
		if read >= enough && !twoSided() || !s.keeps(node) {
			continue
		}
		read++
		edges, _ := s.view.SampleEdges(node)
		edges = slices.DeleteFunc(edges, func(e store.TypedEdge) bool { return e.Type != board.Type })
		for _, e := range edges[:min(len(edges), sampledEdges)] {
			if !s.keeps(e.Other(node)) {
				continue
			}
			if a, b := s.descriptions.Node(node).Kind, s.descriptions.Node(e.Other(node)).Kind; a == b {
				within++
			} else {
				across, kinds = across+1, [2]string{min(a, b), max(a, b)}
			}
		}
	}
	if !twoSided() {
		return nil
	}
	return fmt.Errorf("%w: undirected edges join the kinds %.200q and %.200q, so both have popular nodes; choose with OfKind (--kind)",
		embed.ErrBadSetting, kinds[0], kinds[1])
}
