package walk

import "container/heap"

// A frontier is a heap of the supernodes to open. One that rises in priority is in it twice.
type frontier []waiting

type waiting struct {
	supernode uint32
	priority  float32
}

// push and pop move entries themselves, as passing them through package heap would allocate.
func (f *frontier) push(supernode uint32, priority float32) {
	*f = append(*f, waiting{supernode, priority})
	heap.Fix(f, len(*f)-1)
}

func (f *frontier) pop() uint32 {
	first := (*f)[0].supernode
	heap.Pop(f)
	return first
}

func (f *frontier) Len() int           { return len(*f) }
func (f *frontier) Less(i, j int) bool { return (*f)[i].priority > (*f)[j].priority }
func (f *frontier) Swap(i, j int)      { (*f)[i], (*f)[j] = (*f)[j], (*f)[i] }
func (f *frontier) Push(x any)         { *f = append(*f, x.(waiting)) }

func (f *frontier) Pop() any {
	*f = (*f)[:len(*f)-1]
	return nil
}
