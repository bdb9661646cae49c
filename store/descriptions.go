package store

import (
	"maps"
	"slices"
	"sync/atomic"
	"unique"

	"github.com/gelsumm/gelsumm/internal/versioncache"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// Descriptions caches the records and properties of nodes. A change to a node's edges leaves them cached. Do not use it
// in a transaction.
type Descriptions struct {
	view *View
	tree *versioncache.Tree[description]
}

type description struct {
	node       Node
	properties atomic.Pointer[map[string]any] // nil until they are needed
}

// Descriptions returns the cache for the view's commit.
func (v *View) Descriptions() Descriptions {
	return Descriptions{v, treeOf(v.cache, &v.cache.descriptions, v.table(nodesTable))}
}

func (d Descriptions) at(number uint32) *description {
	if known := d.tree.Get(number); known != nil {
		return known
	}
	read := &description{node: d.view.Node(number)}
	read.node.Kind = unique.Make(read.node.Kind).Value() // interned, so that filters compare bytes that are in the CPU cache
	const overhead, labelOverhead = 112, 16
	bytes := overhead + len(read.node.ID)
	for _, label := range read.node.Labels {
		bytes += labelOverhead + len(label)
	}
	d.view.charge(bytes)
	if d.view.err == nil {
		d.tree.Fill(number, read)
	}
	return read
}

// Node is View.Node. The caller must not change the result.
func (d Descriptions) Node(number uint32) *Node { return &d.at(number).node }

// Properties is View.Properties. The caller must not change the result.
func (d Descriptions) Properties(number uint32) map[string]any {
	at := d.at(number)
	if known := at.properties.Load(); known != nil {
		return *known
	}
	const mapOverhead, entryOverhead = 256, 64
	properties, bytes := d.view.Properties(number), 0
	for name, value := range properties {
		bytes = max(bytes, mapOverhead) + entryOverhead + len(name) + PropertyBytes(value)
	}
	d.view.charge(bytes)
	if d.view.err == nil {
		at.properties.Store(&properties)
	}
	return properties
}

// CloneProperties returns a copy that shares no list with the original.
func CloneProperties(properties map[string]any) map[string]any {
	clone := maps.Clone(properties)
	for name, value := range properties {
		if list, isList := value.([]any); isList {
			clone[name] = slices.Clone(list)
		}
	}
	return clone
}

// staleDescriptions maps each node whose record or properties have changed to nil.
func (c *cache) staleDescriptions(changes *overlay, keys codec.Keyspace) map[codec.Ref]*description {
	if len(c.descriptions) == 0 {
		return nil
	}
	stale := map[codec.Ref]*description{}
	for _, e := range changes.values.Entries {
		if at, _ := keys.RefOf(e.Key); at.Table.Letter() == nodesTable || at.Table.Letter() == propertiesTable {
			stale[at.Table.Group().Table(nodesTable).Ref(at.ID)] = nil
		}
	}
	return stale
}
