// Package store keeps graphs in Badger. Applications should use package query, which is built on it.
//
// A [Store] is one Badger database with any number of named graphs. A [Graph] gives out [View] snapshots, and runs
// [Writer] transactions of any size, one at a time. A long transaction can run beside the others as an [OptimisticTx].
//
// Beside its nodes and edges, a graph stores lists, cells, rows and blobs for the layers above. The store does not
// know what these mean. Tables belong to a [TableGroup]. A [StagingArea] fills a new group, which stays invisible
// until a transaction adopts it.
//
// Reads and writes do not return storage errors one by one. A view keeps its first error, later reads return zero
// values, and [View.Err] reports it. A transaction with such an error does not commit.
package store

import (
	"errors"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
	"github.com/gelsumm/gelsumm/store/internal/folder"
)

// Each lock says what it guards where it is declared. docs/architecture.md gives their order.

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
