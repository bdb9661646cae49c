// Package store keeps graphs in Badger. It owns the keys, the transactions and the format version.
// Applications should prefer package query, which is built on this one.
//
// A [Store] is one Badger database and holds any number of named graphs. A [Graph] hands out
// [View] snapshots and runs [Writer] transactions of any size, one at a time; a long one can be prepared [Aside]. Beside nodes and
// edges a graph has tables of lists, cells, rows and blobs, in which the layers above keep summaries and
// models. Tables live in a [Space]; a [Stage] fills a new space out of sight until a transaction adopts it.
//
// Reads and writes do not return storage errors one by one. The first is kept, later reads return
// zero values, and [View.Err] reports it; a transaction that has met one does not commit.
package store

import (
	"errors"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
	"github.com/gelsumm/gelsumm/store/internal/folder"
)

// Each lock says what it guards where it is declared. Their order is in docs/architecture.md, under "Locks".

// The types that package codec encodes.
type (
	// A TableGroup is a set of tables that appears and disappears as one. Its method Table returns one by its letter.
	TableGroup = codec.TableGroup
	// A Table is a set of values of one shape.
	Table = codec.Table
	// A List is a set of entries sorted by ID, each with a weight and a count.
	List = codec.List
	// Features is a sparse vector with ascending indices.
	Features = codec.Features
	// A TypedEdge is one edge between two nodes, with its type, weight and time.
	TypedEdge = codec.TypedEdge
)

// NoTime is the time of an edge that has none. It is less than any other.
const NoTime = codec.NoTime

// Errors that callers test with errors.Is.
var (
	ErrNoDatabase  = folder.ErrNoDatabase
	ErrInUse       = folder.ErrInUse
	ErrReadOnly    = errors.New("database is open read-only")
	ErrClosed      = commit.ErrClosed
	ErrNewerFormat = folder.ErrNewerFormat
	ErrDamaged     = folder.ErrDamaged
	ErrDiskFull    = folder.ErrDiskFull
	ErrTooLarge    = folder.ErrTooLarge
	ErrInDoubt     = commit.ErrInDoubt
)
