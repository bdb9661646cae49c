package codec

import "slices"

// A List is a set of entries sorted by ID: for example, a node's edges.
// Each entry has a weight and a count.
type List struct {
	IDs     []uint32
	Weights []float64 // nil if all are 1
	Counts  []uint32  // nil if all are 1
}

// At returns the weight and the count of entry i.
func (l *List) At(i int) (weight float64, count uint32) {
	weight, count = 1, 1
	if l.Weights != nil {
		weight = l.Weights[i]
	}
	if l.Counts != nil {
		count = l.Counts[i]
	}
	return weight, count
}

// Find returns the weight of the entry for id, or 0.
func (l *List) Find(id uint32) (weight float64) {
	if i, found := slices.BinarySearch(l.IDs, id); found {
		weight, _ = l.At(i)
	}
	return weight
}

// Sum returns the total weight.
func (l *List) Sum() float64 {
	if l.Weights == nil {
		return float64(len(l.IDs))
	}
	sum := 0.0
	for _, weight := range l.Weights {
		sum += weight
	}
	return sum
}

// Slice returns entries [lo, hi), sharing their memory.
func (l *List) Slice(lo, hi int) List {
	return List{l.IDs[lo:hi], sliceUnlessNil(l.Weights, lo, hi), sliceUnlessNil(l.Counts, lo, hi)}
}

func sliceUnlessNil[T any](s []T, lo, hi int) []T {
	if s == nil {
		return nil
	}
	return s[lo:hi]
}

// Append appends the entries of more, which all follow l's.
func (l *List) Append(more *List) {
	if l.Weights != nil || more.Weights != nil {
		l.Weights = append(orOnes(l.Weights, len(l.IDs)), orOnes(more.Weights, len(more.IDs))...)
	}
	if l.Counts != nil || more.Counts != nil {
		l.Counts = append(orOnes(l.Counts, len(l.IDs)), orOnes(more.Counts, len(more.IDs))...)
	}
	l.IDs = append(l.IDs, more.IDs...)
}

// orOnes spells out the n ones that a nil slice stands for.
func orOnes[T uint32 | float64](s []T, n int) []T {
	if s != nil {
		return s
	}
	s = make([]T, n, n+1)
	for i := range s {
		s[i] = 1
	}
	return s
}

// MemoryBytes returns about how much memory the entries take.
func (l *List) MemoryBytes() int { return 4*cap(l.IDs) + 8*cap(l.Weights) + 4*cap(l.Counts) }

// Insert adds an entry at place i, with weight and count 1.
func (l *List) Insert(i int, id uint32) {
	l.IDs = slices.Insert(l.IDs, i, id)
	if l.Weights != nil {
		l.Weights = slices.Insert(l.Weights, i, 1)
	}
	if l.Counts != nil {
		l.Counts = slices.Insert(l.Counts, i, 1)
	}
}

// Set changes entry i.
func (l *List) Set(i int, weight float64, count uint32) {
	if weight != 1 || l.Weights != nil {
		l.Weights = orOnes(l.Weights, len(l.IDs))
		l.Weights[i] = weight
	}
	if count != 1 || l.Counts != nil {
		l.Counts = orOnes(l.Counts, len(l.IDs))
		l.Counts[i] = count
	}
}

// Remove deletes entry i.
func (l *List) Remove(i int) {
	l.IDs = slices.Delete(l.IDs, i, i+1)
	if l.Weights != nil {
		l.Weights = slices.Delete(l.Weights, i, i+1)
	}
	if l.Counts != nil {
		l.Counts = slices.Delete(l.Counts, i, i+1)
	}
}
