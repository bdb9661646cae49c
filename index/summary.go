// Package index stores the summaries of a graph and keeps them true under writes.
// Applications should prefer package query, which is built on this one.
//
// A stored [Summary] is a membership P, its transpose, and the superedges W = P A Pᵀ, whose row
// sums are the supernode degrees. [Build] stages one from a partition, [Update] carries a
// transaction's changes into it and repairs the partition around them, and [Check] verifies it.
//
// Every node with an edge has a supernode. An isolated node needs none: it gets one with its first edge, and leaves
// it with its last. It may still have one, from an imported partition or in a summary of format 1 or 2.
package index

import (
	"cmp"
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/store"
	"github.com/gelsumm/gelsumm/summarize"
)

// The tables of a summary's table group. Their letters are part of the format.
const (
	membershipTable = 'p' // cells: node to supernode
	membersTable    = 'm' // lists: supernode to its nodes
	superedgesTable = 'w' // lists: row p of W, each entry with the number of entries of A in it
	vacantTable     = 'v' // cells: a stack of the numbers of vanished supernodes
)

// Settings say how a summary is made. Models with equal settings can share one.
type Settings struct {
	Summarizer string  `msgpack:"summarizer,omitempty"` // empty for the greedy one
	Ratio      float64 `msgpack:"ratio,omitempty"`      // 0 is the summarizer's default rule
	Seed       uint64  `msgpack:"seed,omitempty"`
}

// Imported stands for the summarizer of a partition that was computed elsewhere.
const Imported = "imported"

// TakeImported reports whether an imported partition will do: the settings name no summarizer and no ratio.
func (s Settings) TakeImported() bool { return s.Summarizer == "" && s.Ratio == 0 }

// Summary is the record of one stored summary. Its msgpack names are part of the format.
type Summary struct {
	TableGroup store.TableGroup `msgpack:"space"`
	Settings   Settings         `msgpack:"settings"`

	Order      uint32 `msgpack:"order"` // supernode numbers are below this
	Supernodes int    `msgpack:"supernodes"`
	Superedges int    `msgpack:"superedges"`         // entries of W on or above the diagonal
	Isolated   int    `msgpack:"isolated,omitempty"` // nodes without a supernode

	// An island is a supernode with no superedge to another, and so nothing to merge with.
	Islands     int `msgpack:"islands"`
	IslandNodes int `msgpack:"islanders"`

	Price float64 `msgpack:"price"` // the rise in score that one supernode fewer is worth
	Steps uint64  `msgpack:"steps"` // changes seen; seeds the next random choices

	Built Built `msgpack:"built"`
}

// Built describes a summary when the summarizer made it. It is zero for one grown from an empty graph.
type Built struct {
	Nodes             int     `msgpack:"nodes,omitempty"` // those with an edge; 0 in formats 1 and 2
	Edges             int     `msgpack:"edges,omitempty"`
	EdgeChanges       float64 `msgpack:"edits,omitempty"` // the graph's count at the time
	KL                float64 `msgpack:"kl,omitempty"`
	DescriptionLength float64 `msgpack:"length,omitempty"`
	StoppedShort      bool    `msgpack:"short,omitempty"`

	// Ratio is what writes keep to, if the summarizer chose fewer supernodes than [summarize.Target].
	Ratio float64 `msgpack:"ratio,omitempty"`
	// LoweredFor is the memory limit, in bytes, to fit which the default ratio was lowered. It is 0 if the ratio was not.
	LoweredFor int `msgpack:"lowered,omitempty"`
}

// Members returns how many of a graph's nodes have a supernode.
func (s *Summary) Members(head *store.Head) int { return head.Nodes - s.Isolated }

// LoweredBelow reports whether the ratio was lowered to fit less memory than this limit, where 0 is no limit.
func (s *Summary) LoweredBelow(limit int) bool {
	return s.Built.LoweredFor > 0 && (limit == 0 || limit > s.Built.LoweredFor)
}

// Catalog lists a graph's summaries.
type Catalog struct {
	Default   store.TableGroup `msgpack:"default"`
	Summaries []Summary        `msgpack:"summaries"`
}

// Clone returns a copy that shares no memory.
func (c Catalog) Clone() Catalog {
	c.Summaries = slices.Clone(c.Summaries)
	return c
}

// Find returns the summary in this table group, or nil.
func (c *Catalog) Find(group store.TableGroup) *Summary {
	for i := range c.Summaries {
		if c.Summaries[i].TableGroup == group {
			return &c.Summaries[i]
		}
	}
	return nil
}

// drift returns how much has changed since the summarizer made s, as a share of the graph then.
func (s *Summary) drift(head *store.Head) float64 {
	return (head.EdgeChanges - s.Built.EdgeChanges) / float64(max(s.Built.Edges, 1))
}

// maxDrift is how much of the graph may change before a training summarizes it again. Up to there
// the repaired partition is as good as a new one, and keeping it keeps the vectors stable.
const maxDrift = 0.25

// ImportedFor returns the default summary if it was imported and the settings ask for no other, or else nil.
func (c *Catalog) ImportedFor(settings Settings) *Summary {
	if s := c.Find(c.Default); s != nil && s.Settings.Summarizer == Imported && settings.TakeImported() {
		return s
	}
	return nil
}

// Reusable returns the newest summary with these settings, if a training need not make another.
func (c *Catalog) Reusable(settings Settings, head *store.Head) *Summary {
	for i := len(c.Summaries) - 1; i >= 0; i-- {
		s := &c.Summaries[i]
		nodes := s.Members(head)
		unmerged := s.Supernodes == nodes && summarize.Target(settings.Ratio, nodes, head.Edges) == nodes
		if s.Settings == settings && (unmerged || s.drift(head) <= maxDrift) && !s.wastesRows() {
			return s
		}
	}
	return nil
}

// wastesRows reports whether a training may spend much of its memory on supernode numbers without an edge:
// vacant ones, or in a summary of format 1 or 2 those of isolated nodes, which are among its islands.
func (s *Summary) wastesRows() bool {
	const fewVacant = 1000
	return int(s.Order)-s.Supernodes > max(s.Supernodes, fewVacant) || s.Built.Nodes == 0 && s.Islands > 0
}

// CatalogSlot holds the Catalog. Its number is part of the format.
const CatalogSlot store.Slot = 1

// Read returns the graph's catalog, which the caller must not change.
func Read(v *store.View) *Catalog { return store.Record[Catalog](v, CatalogSlot) }

func edit(w *store.Writer) *Catalog { return store.Edit[Catalog](w, CatalogSlot) }

// Start gives a graph that has no summary an empty default one. Call it before the graph's first Update.
func Start(w *store.Writer) {
	if Read(&w.View).Default == 0 {
		w.Create()
		group := w.NewTableGroup()
		*edit(w) = Catalog{Default: group, Summaries: []Summary{{TableGroup: group}}}
	}
}

// AdvanceSteps raises each summary's count of steps past the count in another version of the graph, which this one
// will replace. Caches tell versions apart by that count.
func AdvanceSteps(w *store.Writer, other *store.View) {
	summaries := edit(w).Summaries
	for i := range summaries {
		if s := Read(other).Find(summaries[i].TableGroup); s != nil {
			summaries[i].Steps = max(summaries[i].Steps, s.Steps+1)
		}
	}
}

// Forget empties the catalog of a graph that is being destroyed.
func Forget(w *store.Writer) { *edit(w) = Catalog{} }

// Install adds a summary that Build staged.
func Install(w *store.Writer, staging *store.StagingArea, s Summary, asDefault bool) {
	w.Adopt(staging)
	catalog := edit(w)
	catalog.Summaries = append(catalog.Summaries, s)
	if asDefault {
		catalog.Default = s.TableGroup
	}
}

// Prune drops every summary that is neither the default nor pinned.
func Prune(w *store.Writer, pinned []store.TableGroup) {
	catalog := edit(w)
	catalog.Summaries = slices.DeleteFunc(catalog.Summaries, func(s Summary) bool {
		unused := s.TableGroup != catalog.Default && !slices.Contains(pinned, s.TableGroup)
		if unused {
			w.Drop(s.TableGroup)
		}
		return unused
	})
}

// Membership returns a summary's table from node to supernode.
func Membership(v *store.View, summary store.TableGroup) store.Cells {
	return v.Cells(summary.Table(membershipTable))
}

// Members reads a supernode's nodes, as ReadList does.
func Members(v *store.View, summary store.TableGroup, supernode uint32, into *store.List) {
	v.ReadList(summary.Table(membersTable), supernode, into)
}

// Superedges reads a supernode's row of W, as ReadList does.
func Superedges(v *store.View, summary store.TableGroup, supernode uint32, into *store.List) {
	v.ReadList(summary.Table(superedgesTable), supernode, into)
}

// Partition reads the whole membership. Vacant supernode numbers count, and have no members.
func (s *Summary) Partition(v *store.View) csr.Partition {
	p := csr.Partition{Supernode: Membership(v, s.TableGroup).All(v.Head().Order), Count: int(s.Order)}
	for node, supernode := range p.Supernode {
		if supernode != csr.None && supernode >= s.Order {
			v.Damaged("node number %d is in supernode %d, which does not exist", node, supernode)
			p.Supernode[node] = csr.None
		}
	}
	return p
}

// Load reads W into the area, or if that is nil into the heap. It also returns the view's error.
func (s *Summary) Load(ctx context.Context, area *spill.Area, v *store.View) (*csr.Graph, error) {
	lists, err := s.load(ctx, area, v, false)
	return lists.Graph, cmp.Or(v.Err(), err)
}

func (s *Summary) load(ctx context.Context, area *spill.Area, v *store.View, counts bool) (lists store.Lists, err error) {
	lists = v.LoadLists(ctx, area, s.TableGroup.Table(superedgesTable), s.Order, s.Order, 2*s.Superedges, counts)
	if found := lists.CountPairs(); found != s.Superedges {
		v.Damaged("a summary should have %d superedges, not %d", s.Superedges, found)
	}
	if lists.Weights == nil {
		lists.Weights, err = spill.Make[float64](area, len(lists.Targets))
		for i := range lists.Weights {
			lists.Weights[i] = 1
		}
	}
	return lists, err
}
