// Package ivf is an IVF index: it holds every node's vector in memory in 8 bits per number, to find the nearest quickly.
//
// An [Index] is an inverted file (Jégou, Douze and Schmid, 2011): k-means divides the unit vectors into regions,
// and each is coded as its offset from its region's centre. A search estimates the cosines in the nearest regions
// from the codes, and then computes those of the best few exactly.
//
// An index describes one commit and never changes, so any number of searches may share it. [Index.Follow] makes
// that of another commit, which shares the regions in which no vector differs.
package ivf

import (
	"errors"
	"math"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// Why no index was made.
var (
	errTooLarge  = errors.New("the index would not fit its share of the cache")
	ErrOutdated  = errors.New("the index cannot follow the graph")
	errFarBehind = errors.New("the index needs more work than was allowed")
)

// An Index holds the vectors of one commit and one generation.
type Index struct {
	*centroids
	dependencies dependencies
	commit       store.CommitID

	regions  []*region
	places   []*placePage
	hubs     map[uint32]hub
	detail   detail
	builtFor int // the nodes that could have a vector when the centroids were fitted
	bytes    int
}

// dependencies are what the vectors depend on, apart from the values in the change log.
type dependencies struct {
	data, summary, rows store.TableGroup
	settings            embed.Settings
}

func dependenciesOf(r *model.Reader) dependencies {
	return dependencies{r.View.Head().Data, r.Model.Summary, r.Model.TableGroup, r.Model.Settings}
}

// A place says where a node number is. Either part may be csr.None.
type place struct{ region, supernode uint32 }

// pagePlaces balances copying a page for each node that changes against copying the list of pages once.
const pagePlaces = 256

type placePage [pagePlaces]place

var nowhere = place{csr.None, csr.None}

func newPlacePage() *placePage {
	page := new(placePage)
	for i := range page {
		page[i] = nowhere
	}
	return page
}

func (ix *Index) placeOf(node uint32) place {
	if page := int(node / pagePlaces); page < len(ix.places) {
		return ix.places[page][node%pagePlaces]
	}
	return nowhere
}

// find returns the region that holds a node, or nil, and the node's position there.
func (ix *Index) find(node uint32) (*region, int) {
	if number := ix.placeOf(node).region; number != csr.None {
		g := ix.regions[number]
		for i := range g.entries {
			if g.entries[i].node == node {
				return g, i
			}
		}
	}
	return nil, 0
}

// Bytes returns the index's memory.
func (ix *Index) Bytes() int { return ix.bytes }

// CommitID returns the commit that the index describes.
func (ix *Index) CommitID() store.CommitID { return ix.commit }

// Describes reports whether the index holds just the vectors that a reader restores.
func (ix *Index) Describes(r *model.Reader) bool {
	return ix.commit == r.View.CommitID() && ix.dependencies == dependenciesOf(r)
}

// Work is counted in units of about a third of a microsecond.
const (
	followedNodeWork = 64 // plus one unit for each of the node's edges
	builtNodeWork    = 16 // plus one unit for each of the graph's edges
)

// BuildWork returns about how much work Build is.
func BuildWork(head *store.Head) int { return builtNodeWork*head.Nodes + head.Edges }

// regionsFor returns about how many regions suit a graph. A search scores every centre and then the nodes of some
// sixteen regions, and this number makes the two parts equal.
func regionsFor(nodes int) int {
	return max(min(int(4*math.Sqrt(float64(nodes))), nodes/minRegion), 1)
}

// minRegion keeps the centres of a small graph from outweighing its nodes.
const minRegion = 32

// MinBytes returns about the memory of a reader's index, not counting the nodes' ids and details.
func MinBytes(r *model.Reader) int {
	vectors, dim := r.MaxVectors(), r.Model.Settings.Dim
	return vectors*(widthOf(dim)+entryBytes) + int(r.View.Head().Order)*placeBytes + regionsFor(vectors)*centreBytes(dim)
}

const (
	placeBytes = 8
	entryBytes = 20 // with its scale and its bias
	// regionBytes is the struct and the pointer to it.
	regionBytes = 168
)

func centreBytes(dim int) int { return 4*dim + widthOf(dim) + entryBytes + regionBytes }
