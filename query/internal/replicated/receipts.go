package replicated

import "github.com/gelsumm/gelsumm/store"

// Window is how long a write's key counts, by the log's clock. A graph keeps its receipts for twice as long, so that
// the answer does not depend on when they are deleted, even if that clock steps back.
const Window = store.ReceiptTime / 2

// Receipts are the keys of a graph's recent writes. The zero value has none.
type Receipts struct {
	times map[Key]int64
	order []store.Receipt
}

// Has reports whether a write with this key was applied within the window before now.
func (r *Receipts) Has(key Key, now int64) bool {
	then, found := r.times[key]
	return found && now-then <= int64(Window)
}

// Add notes receipts, and forgets those that are old beside them.
func (r *Receipts) Add(receipts ...store.Receipt) {
	if r.times == nil {
		r.times = map[Key]int64{}
	}
	for _, added := range receipts {
		r.times[added.Key], r.order = added.Time, append(r.order, added)
		for oldest := r.order[0]; oldest.Time < added.Time-int64(store.ReceiptTime); oldest = r.order[0] {
			if r.times[oldest.Key] == oldest.Time {
				delete(r.times, oldest.Key)
			}
			r.order = r.order[1:]
		}
	}
}
