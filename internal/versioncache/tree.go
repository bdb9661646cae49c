// Package versioncache is a lock-free cache of numbered values that many versions of the data can share.
//
// A Tree belongs to one version. Readers fill it as they go; Fork and Replace derive the next
// version's tree, which shares every branch in which nothing changed. A shared branch stands for
// the same data in each version, so a reader of any of them may fill it.
package versioncache

import "sync/atomic"

const (
	bits = 8
	fan  = 1 << bits

	// capacity is the first number that is too large to be cached.
	capacity = 1 << (3 * bits)
)

type branch[T any] struct {
	version uint64 // of the tree that may still change it in place
	slots   [fan]atomic.Pointer[T]
}

// Tree is one version's cache. The zero value is empty.
type Tree[T any] struct {
	root branch[branch[branch[T]]]
}

// Get returns the cached value, or nil.
func (t *Tree[T]) Get(id uint32) *T {
	if id >= capacity {
		return nil
	}
	middle := t.root.slots[id>>(2*bits)].Load()
	if middle == nil {
		return nil
	}
	leaf := middle.slots[id>>bits%fan].Load()
	if leaf == nil {
		return nil
	}
	return leaf.slots[id%fan].Load()
}

// Fill caches the value that id has in this version.
func (t *Tree[T]) Fill(id uint32, value *T) {
	if id < capacity {
		grow(&grow(&t.root.slots[id>>(2*bits)]).slots[id>>bits%fan]).slots[id%fan].Store(value)
	}
}

// Clear empties the cache.
func (t *Tree[T]) Clear() {
	for i := range t.root.slots {
		if slot := &t.root.slots[i]; slot.Load() != nil { // most are empty, and a store costs far more
			slot.Store(nil)
		}
	}
}

// Fork returns a tree for the next version, on which to call Replace before anyone reads it.
func (t *Tree[T]) Fork() *Tree[T] {
	next := &Tree[T]{}
	next.root.copyFrom(&t.root, t.root.version+1)
	return next
}

// Replace gives id a new value in a freshly forked tree, and in no earlier version.
func (t *Tree[T]) Replace(id uint32, value *T) {
	if id < capacity {
		middle := own(&t.root.slots[id>>(2*bits)], t.root.version)
		own(&middle.slots[id>>bits%fan], t.root.version).slots[id%fan].Store(value)
	}
}

func (b *branch[T]) copyFrom(old *branch[T], version uint64) {
	b.version = version
	if old == nil {
		return
	}
	for i := range old.slots {
		if value := old.slots[i].Load(); value != nil {
			b.slots[i].Store(value)
		}
	}
}

func grow[T any](slot *atomic.Pointer[branch[T]]) *branch[T] {
	for {
		if b := slot.Load(); b != nil {
			return b
		}
		slot.CompareAndSwap(nil, &branch[T]{})
	}
}

// own returns the slot's branch, copied first if an earlier version shares it.
func own[T any](slot *atomic.Pointer[branch[T]], version uint64) *branch[T] {
	old := slot.Load()
	if old != nil && old.version == version {
		return old
	}
	b := &branch[T]{}
	b.copyFrom(old, version)
	slot.Store(b)
	return b
}
