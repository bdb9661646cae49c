package commit

import (
	"reflect"
	"slices"
	"sync"
)

// A ChangeLog remembers, in memory, what a graph's latest commits did, as a list of values for each.
// It stays empty until SetLimit is called. It is safe for concurrent use.
type ChangeLog[T any] struct {
	mu      sync.Mutex // guards the rest; no other lock is taken under it
	limit   int        // of size
	size    int        // the values in commits, plus commitCost for each commit
	first   uint64     // the number of commits[0]
	commits [][]T
}

// A commit's overhead equals that of commitCost values.
const commitCost = 4

// SetLimit makes the log keep later commits in about this many bytes. 0 empties it.
func (l *ChangeLog[T]) SetLimit(bytes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.limit = bytes / int(reflect.TypeFor[T]().Size())
	if l.limit == 0 {
		l.commits, l.size = nil, 0
	}
}

// Add records what the commit with this number wrote. Call it before any reader can see the commit.
func (l *ChangeLog[T]) Add(number uint64, written func() []T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.limit == 0 {
		return
	}
	if number != l.first+uint64(len(l.commits)) {
		l.first, l.commits, l.size = number, nil, 0
	}
	refs := written()
	l.commits, l.size = append(l.commits, refs), l.size+len(refs)+commitCost
	for l.size > l.limit {
		l.size -= len(l.commits[0]) + commitCost
		l.commits[0] = nil
		l.first, l.commits = l.first+1, l.commits[1:]
	}
}

// Between returns what each commit wrote after the earlier of a and b, up to the later.
// It reports false if the log does not have them all.
func (l *ChangeLog[T]) Between(a, b uint64) ([][]T, bool) {
	if a == b {
		return nil, true
	}
	from, to := min(a, b)+1, max(a, b)+1
	l.mu.Lock()
	defer l.mu.Unlock()
	if from < l.first || to > l.first+uint64(len(l.commits)) {
		return nil, false
	}
	return slices.Clone(l.commits[from-l.first : to-l.first]), true
}
