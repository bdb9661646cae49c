package traverse

// A heap holds slots, and gives the one with the least key first.
type heap []keyed

type keyed struct {
	key  float64
	slot uint32
}

func (h *heap) push(item keyed) {
	*h = append(*h, item)
	items, at := *h, len(*h)-1
	for ; at > 0 && item.key < items[(at-1)/2].key; at = (at - 1) / 2 {
		items[at] = items[(at-1)/2]
	}
	items[at] = item
}

func (h *heap) pop() keyed {
	items, n := *h, len(*h)-1
	least, last, at := items[0], items[n], 0
	for child := 1; child < n; at, child = child, 2*child+1 {
		if child+1 < n && items[child+1].key < items[child].key {
			child++
		}
		if last.key <= items[child].key {
			break
		}
		items[at] = items[child]
	}
	items[at], *h = last, items[:n]
	return least
}
