package store

import "github.com/gelsumm/gelsumm/store/internal/codec"

// ShortEdges is Edges if that takes one read. Otherwise it leaves into empty. Either way it returns what Degree does.
// Do not use it in a transaction.
func (v *View) ShortEdges(number uint32, into *List) (edges int, weight float64) {
	*into = List{IDs: into.IDs[:0]}
	var long codec.Directory
	if !v.readHead(v.table(edgesTable).Ref(number), into, &long) {
		*into = List{}
		v.Damaged("the edges of node number %d are missing", number)
	}
	return len(into.IDs) + long.Length, into.Sum() + long.Total
}
