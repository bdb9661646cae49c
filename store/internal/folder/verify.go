package folder

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sort"

	"github.com/gelsumm/gelsumm/internal/parallel"
)

// Badger takes a block that fails its checksum for absent keys. A read then finds nothing or an older value,
// and a compaction loses the keys for good. So no table is used before it has been verified whole.
//
// Opening verifies the newest tables, which is all of them in a small database. Each of the rest is verified
// before the first read of a key in its range, and all are before Badger can compact: before the first
// write, or at opening if a compaction is due. Until then the tables do not change.

const defaultVerifyBytes = 256 << 20

// An unverifiedTable is an element of a slice that is sorted by first key, and never changed.
type unverifiedTable struct {
	id          uint64
	first, last []byte       // keys
	reach       []byte       // the highest last key up to here in the slice
	verify      func() error // does the work once
}

func sortTables(tables []unverifiedTable) *[]unverifiedTable {
	if len(tables) == 0 {
		return nil
	}
	slices.SortFunc(tables, func(a, b unverifiedTable) int { return bytes.Compare(a.first, b.first) })
	var reach []byte
	for i := range tables {
		if bytes.Compare(tables[i].last, reach) > 0 {
			reach = tables[i].last
		}
		tables[i].reach = reach
	}
	return &tables
}

// VerifyRange returns ErrDamaged unless Badger's answers for the keys from first to last can be trusted.
// It also returns the next key at which a table may need verifying, or nil.
func (f *Folder) VerifyRange(first, last []byte) (next []byte, err error) {
	all := f.unverified.Load()
	if all == nil {
		return nil, nil
	}
	tables := *all
	end := sort.Search(len(tables), func(i int) bool { return bytes.Compare(tables[i].first, last) > 0 })
	for i := end - 1; i >= 0 && bytes.Compare(tables[i].reach, first) >= 0; i-- {
		if bytes.Compare(tables[i].last, first) < 0 {
			continue
		}
		if err := tables[i].verify(); err != nil {
			return nil, err
		}
		f.markVerified(tables[i].id)
	}
	if end < len(tables) {
		next = tables[end].first
	}
	return next, nil
}

func (f *Folder) markVerified(id uint64) {
	for all := f.unverified.Load(); all != nil; all = f.unverified.Load() {
		rest := slices.DeleteFunc(slices.Clone(*all), func(t unverifiedTable) bool { return t.id == id })
		if f.unverified.CompareAndSwap(all, sortTables(rest)) {
			return
		}
	}
}

// ReadyToWrite verifies the tables that have not been yet.
func (f *Folder) ReadyToWrite() error {
	all := f.unverified.Load()
	if all == nil {
		return nil
	}
	failures := make([]error, len(*all))
	err := parallel.For(context.Background(), parallel.Threads(0), len(*all), 1, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			failures[i] = (*all)[i].verify()
		}
	})
	if err := errors.Join(append(failures, err)...); err != nil {
		return err
	}
	f.unverified.Store(nil)
	return nil
}

// Verify reads every table again, and compares it with its checksums.
func (f *Folder) Verify() error {
	if err := asDamage("a table file", f.Badger.VerifyChecksum); err != nil {
		return err
	}
	f.unverified.Store(nil)
	return nil
}
