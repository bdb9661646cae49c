package commit

import (
	"cmp"
	"context"
	"slices"
)

// A Reservation writes an optimistic transaction's values to the journal as they arise, without a seal. Its commit is
// then only the seal. A commit that needs the journal meanwhile takes it away, and the next Save starts again.
type Reservation struct {
	journal *Journal
	saved   int // how many sets are in the journal, if the reservation still holds that
}

// Reserve returns a reservation that holds nothing yet. The caller closes it.
func (j *Journal) Reserve() *Reservation { return &Reservation{journal: j} }

// Held reports whether the journal has all that was saved.
func (r *Reservation) Held() bool {
	j := r.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.holder == r
}

// Save writes the sets that the journal lacks; values only grows from call to call.
// It stops without an error if a commit takes the journal away.
func (r *Reservation) Save(ctx context.Context, values Layers) error {
	const partsAtOnce = busyBytes / partBytes
	if err := r.claim(ctx); err != nil {
		return err
	}
	for ; r.saved < len(values); r.saved++ {
		for parts := range slices.Chunk(encodeParts(values[r.saved].Entries), partsAtOnce) {
			if err := cmp.Or(ctx.Err(), r.writeParts(parts)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Reservation) writeParts(parts [][]byte) error {
	j := r.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.holder != r {
		return nil
	}
	return j.writeParts(parts)
}

// claim waits for the journal to be applied, and keeps others from starting a new one unless they must.
func (r *Reservation) claim(ctx context.Context) error {
	j := r.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.holder == r {
		return nil
	}
	j.holder, r.saved = r, 0
	if err := j.await(ctx, func() bool { return !j.sealed || j.holder != r }); err != nil || j.holder != r {
		return err
	}
	err := j.clear()
	j.holder = r
	return err
}

// Seal commits the values, which have been saved since the last commit.
func (r *Reservation) Seal(values Layers) error {
	j := r.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	err := j.seal(nil, values)
	if err == nil {
		j.holder = nil
		j.skipLinger()
	}
	return err
}

// Close deletes what was saved and not sealed.
func (r *Reservation) Close() {
	j := r.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.holder != r {
		return
	}
	j.holder = nil
	if !j.sealed {
		_ = j.clear() // or else the next journal does, or the next opening
	}
}
