package query

import (
	"context"
	"errors"
	"testing"
)

// endsLater is a context that ends once it has been asked a number of times.
type endsLater struct {
	context.Context
	cancel context.CancelFunc
	asks   int
}

func (c *endsLater) Err() error {
	if c.asks--; c.asks < 0 {
		c.cancel()
	}
	return c.Context.Err()
}

// The context ends at each of the points where Update looks at it, and at last never.
func TestAnUpdateIsStoredUnlessItReturnsAnError(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.SetEdge("a", "b", 1) }))
	cancelledAfterItsFunction := 0
	for asks, stored := 0, false; !stored; asks++ {
		inner, cancel := context.WithCancel(t.Context())
		ran := false
		err := db.Update(&endsLater{inner, cancel, asks}, func(tx *Tx) error { ran = true; return tx.SetEdge("a", "c", 1) })
		cancel()
		must(t, db.Update(t.Context(), func(tx *Tx) error { stored = tx.Weight("a", "c") > 0; return nil }))
		if stored != (err == nil) || err != nil && (!errors.Is(err, context.Canceled) || errors.Is(err, ErrInDoubt)) {
			t.Fatalf("cancelled at look %d: error %v, and stored is %t", asks, err, stored)
		}
		if ran && !stored {
			cancelledAfterItsFunction++
		}
	}
	if cancelledAfterItsFunction < 2 {
		t.Error("the context is not looked at both before and after the summaries are updated")
	}
}
