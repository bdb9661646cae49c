package store

import (
	"errors"
	"fmt"
	"sort"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// borrow takes an application's handle, unless its options would make Badger panic under us.
func (s *Store) borrow(db *badger.DB) error {
	refuse := func(why string) error { return fmt.Errorf("%w: the Badger handle %s", limits.ErrInvalid, why) }
	options := db.Opts()
	switch {
	case db.IsClosed():
		return refuse("is closed")
	case isManaged(db):
		return refuse("is managed; open it with badger.Open, not OpenManaged")
	case len(options.EncryptionKey) > 0 && options.IndexCacheSize == 0:
		return refuse("is encrypted, and so needs an IndexCacheSize")
	}
	s.db, s.disk = db, watchDisk(options.Dir)
	s.options.ReadOnly = s.options.ReadOnly || options.ReadOnly
	if options.InMemory && !s.options.ReadOnly {
		if s.largestValue = largestValue(db); s.largestValue < journalPartBytes {
			return refuse("is in memory, and so needs a ValueThreshold over 64 KiB; leave it at the default")
		}
	}
	return nil
}

// isManaged finds out what Badger's options hide: an ordinary transaction panics on a managed handle.
func isManaged(db *badger.DB) (managed bool) {
	defer func() { managed = recover() != nil }()
	db.NewTransaction(false).Discard()
	return false
}

// largestValue returns the length of the longest value that a handle in memory can hold, or less
// than journalPartBytes. Such a handle does not tell its ValueThreshold. It refuses a longer value,
// and panics when it commits one of just that length.
func largestValue(db *badger.DB) int {
	const mostThreshold = 1 << 20
	value := make([]byte, mostThreshold+1)
	accepted := sort.Search(len(value)-journalPartBytes, func(extra int) bool {
		txn := db.NewTransaction(true)
		defer txn.Discard()
		err := txn.Set([]byte(formatKey), value[:journalPartBytes+extra])
		return err != nil && !errors.Is(err, badger.ErrTxnTooBig)
	})
	return journalPartBytes + accepted - 2
}
