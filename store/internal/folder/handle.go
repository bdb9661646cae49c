package folder

import (
	"errors"
	"fmt"
	"sort"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// MinValueLimit is a length of value that every Folder accepts.
const MinValueLimit = 64 << 10

// borrow takes an application's handle, unless its options would make Badger panic under us.
func (f *Folder) borrow(db *badger.DB) error {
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
	f.Badger, f.Disk = db, watchDisk(options.Dir)
	f.watchFolders()
	if options.InMemory && !f.options.ReadOnly {
		f.largestValue = largestValue(db)
		if f.largestValue < MinValueLimit {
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
// than MinValueLimit. Such a handle does not tell its ValueThreshold. It refuses a longer value,
// and panics when it commits one of just that length.
func largestValue(db *badger.DB) int {
	const maxThreshold = 1 << 20
	value := make([]byte, maxThreshold+1)
	accepted := sort.Search(len(value)-MinValueLimit, func(extra int) bool {
		txn := db.NewTransaction(true)
		defer txn.Discard()
		err := txn.Set([]byte(codec.FormatKey), value[:MinValueLimit+extra])
		return err != nil && !errors.Is(err, badger.ErrTxnTooBig)
	})
	return MinValueLimit + accepted - 2
}
