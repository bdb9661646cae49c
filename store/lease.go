package store

import (
	"bytes"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/badger/v4"
)

// A lease shares one Badger snapshot among views, which spares each read a transaction of its own
// and keeps readers on the last whole commit while the next is written.
type lease struct {
	store   *Store
	txn     *badger.Txn
	remote  *remoteSnapshot // in place of txn, in a connected store
	backlog layers          // committed values that txn may lack
	users   atomic.Int64
	expiry  *time.Timer
}

// leaseTime bounds how long an idle graph keeps Badger from discarding old versions.
const leaseTime = time.Second

// newLease returns a lease with one user, the graph, which is to make it current. The backlog must have been
// read before this call, or values that have just left it could be in neither.
func (g *Graph) newLease(backlog layers) *lease {
	g.store.busy.Add(1)
	l := &lease{store: g.store, txn: g.store.db.NewTransaction(false), backlog: backlog}
	l.users.Store(1)
	return l
}

func (l *lease) release() {
	if l.users.Add(-1) > 0 {
		return
	}
	if l.remote != nil {
		_ = l.remote.conn.Close() // nothing was written through it
	} else {
		l.txn.Discard()
	}
	l.store.busy.Done()
}

// get passes the key's value to use, or returns badger.ErrKeyNotFound.
func (l *lease) get(key []byte, use func(value []byte) error) error {
	if l.remote != nil {
		return l.remote.get(key, use)
	}
	if value, found := l.backlog.find(key); found && value == nil {
		return badger.ErrKeyNotFound
	} else if found {
		return use(value)
	}
	item, err := l.txn.Get(key)
	if err != nil {
		return err
	}
	return item.Value(use)
}

// scan visits the keys that have a prefix in order, from a given one on, until visit fails.
func (l *lease) scan(prefix, from []byte, visit func(key, value []byte) error) error {
	if l.remote != nil {
		return l.remote.scan(prefix, from, visit)
	}
	items := l.txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
	defer items.Close()
	visitItem := func(value []byte) error { return visit(items.Item().Key(), value) }
	newer := l.backlog.sorted(prefix, from)
	for items.Seek(from); items.Valid() || len(newer) > 0; {
		order := -1 // of the next newer key against the next stored one
		if len(newer) == 0 {
			order = 1
		} else if items.Valid() {
			order = bytes.Compare(newer[0].key, items.Item().Key())
		}
		var err error
		if order > 0 {
			err = items.Item().Value(visitItem)
		} else if newer[0].value != nil {
			err = visit(newer[0].key, newer[0].value)
		}
		if err != nil {
			return err
		}
		if order <= 0 {
			newer = newer[1:]
		}
		if order >= 0 {
			items.Next()
		}
	}
	return nil
}

// setLease replaces the current lease. The caller holds g.mu.
func (g *Graph) setLease(l *lease) {
	if g.lease != nil {
		g.lease.expiry.Stop()
		g.lease.release()
	}
	g.lease = l
	if l != nil {
		l.expiry = time.AfterFunc(leaseTime, func() {
			g.mu.Lock()
			defer g.mu.Unlock()
			if g.lease == l && !g.committing {
				g.setLease(nil)
			}
		})
	}
}
