package index

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/sketch"
	"github.com/gelsumm/gelsumm/internal/versioncache"
	"github.com/gelsumm/gelsumm/store"
)

// A Profile tells how a supernode's superedges divide among its members. It saves a search one
// read for each member.
type Profile struct {
	// For each member, as varints: its number, twice its edges plus 1 if they have weights, and for each
	// edge the gap to the supernode at its other end, followed by its share as a float32 if it has a weight.
	packed []byte
	tags   []sketch.Tag // of the node at the other end of each of those edges

	fingerprint uint64        // of the members and superedges that it was made from
	steps       atomic.Uint64 // the summary's count when the fingerprint last matched
}

// Each visits every member with the supernodes of its neighbours, and the shares of its degree that go
// to those; nil stands for equal shares. It uses the memory of links.
func (p *Profile) Each(links *store.List, visit func(member uint32, supernodes []uint32, shares []float64)) {
	rest := p.packed
	next := func() uint64 {
		x, size := binary.Uvarint(rest)
		rest = rest[size:]
		return x
	}
	for len(rest) > 0 {
		member, header, supernode := uint32(next()), next(), uint32(0)
		links.IDs, links.Weights = links.IDs[:0], links.Weights[:0]
		for range header / 2 {
			supernode += uint32(next())
			links.IDs = append(links.IDs, supernode)
			if header%2 == 1 {
				links.Weights = append(links.Weights, float64(math.Float32frombits(binary.LittleEndian.Uint32(rest))))
				rest = rest[4:]
			}
		}
		if header%2 == 1 {
			visit(member, links.IDs, links.Weights)
		} else {
			visit(member, links.IDs, nil)
		}
	}
}

// Tags returns the hashes by which a vector's sketch knows the neighbours, in the order in which Each gives them.
func (p *Profile) Tags() []uint16 { return p.tags }

// Profiles caches the profiles of one graph, for readers of any commit. The zero value is empty.
type Profiles struct {
	mu    sync.Mutex // guards the rest; the trees themselves need no lock
	trees map[store.TableGroup]*versioncache.Tree[Profile]
	bytes int
}

// A ProfileReader reads one summary's profiles in one view.
type ProfileReader struct {
	cache      *Profiles
	tree       *versioncache.Tree[Profile]
	limit      int
	view       *store.View
	summary    *Summary
	membership store.Cells

	members, list store.List
	links         []profileLink
	packed        []byte
	tags          []sketch.Tag
}

// profileOverhead is the bytes of a cached profile beside its packed links: the struct and the tree's pointer to it.
const profileOverhead = 80

type profileLink struct {
	supernode uint32
	share     float32
	tag       sketch.Tag
}

// Reader returns a reader that empties the cache whenever it passes limit bytes.
func (c *Profiles) Reader(v *store.View, s *Summary, limit int) *ProfileReader {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.trees[s.TableGroup] == nil {
		live := map[store.TableGroup]*versioncache.Tree[Profile]{s.TableGroup: {}}
		for group, tree := range c.trees {
			if Read(v).Find(group) != nil {
				live[group] = tree
			}
		}
		c.trees = live
	}
	return &ProfileReader{cache: c, tree: c.trees[s.TableGroup], limit: limit, view: v, summary: s, membership: Membership(v, s.TableGroup)}
}

func (c *Profiles) charge(bytes, limit int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bytes += bytes
	if c.bytes > limit {
		c.bytes = 0
		for _, tree := range c.trees {
			tree.Clear()
		}
	}
}

// At returns a supernode's profile. After a write, a cached one is used only if the supernode has the
// same members and superedges. So it lags only where members have traded edges to the same supernodes.
func (r *ProfileReader) At(supernode uint32) *Profile {
	p := r.tree.Get(supernode)
	if p != nil && p.steps.Load() == r.summary.Steps {
		return p
	}
	Members(r.view, r.summary.TableGroup, supernode, &r.members)
	Superedges(r.view, r.summary.TableGroup, supernode, &r.list)
	if now := fingerprint(&r.members, &r.list); p == nil || p.fingerprint != now {
		p = &Profile{packed: r.pack(), fingerprint: now}
		p.tags = slices.Clone(r.tags)
		if r.view.Err() != nil {
			return &Profile{}
		}
		p.steps.Store(r.summary.Steps)
		r.cache.charge(cap(p.packed)+2*cap(p.tags)+profileOverhead, r.limit)
		r.tree.Fill(supernode, p)
	}
	p.steps.Store(r.summary.Steps)
	return p
}

func fingerprint(lists ...*store.List) (hash uint64) {
	const golden = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio, which spreads near numbers apart
	add := func(x uint64) {
		hash = (hash ^ x) * golden
		hash ^= hash >> 32
	}
	for _, l := range lists {
		add(uint64(len(l.IDs)))
		for i, id := range l.IDs {
			weight, count := l.At(i)
			add(uint64(id)<<32 | uint64(count))
			add(math.Float64bits(weight))
		}
	}
	return hash
}

// pack returns the links of r.members, and leaves their tags in r.tags.
func (r *ProfileReader) pack() []byte {
	packed := r.packed[:0]
	r.tags = r.tags[:0]
	for _, member := range r.members.IDs {
		r.view.Edges(member, &r.list)
		degree, header := r.list.Sum(), 2*uint64(len(r.list.IDs))
		if r.list.Weights != nil {
			header++
		}
		r.links = r.links[:0]
		for i, neighbor := range r.list.IDs {
			supernode := r.membership.At(neighbor)
			if supernode >= r.summary.Order {
				r.view.Damaged("node number %d has no supernode", neighbor)
			}
			r.links = append(r.links, profileLink{supernode, float32(csr.Weight(r.list.Weights, i) / degree), sketch.TagOf(neighbor)})
		}
		slices.SortFunc(r.links, func(a, b profileLink) int { return cmp.Compare(a.supernode, b.supernode) })
		packed = binary.AppendUvarint(binary.AppendUvarint(packed, uint64(member)), header)
		previous := uint32(0)
		for _, link := range r.links {
			packed, previous = binary.AppendUvarint(packed, uint64(link.supernode-previous)), link.supernode
			r.tags = append(r.tags, link.tag)
			if header%2 == 1 {
				packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(link.share))
			}
		}
	}
	r.packed = packed
	return slices.Clone(packed)
}
