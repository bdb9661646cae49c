package query

import (
	"errors"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/budget"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/wire"
	"github.com/gelsumm/gelsumm/store"
)

// Errors about what was asked for. Test for any error of this package with errors.Is.
var (
	// ErrUnknownNode means that the graph has no node with the id.
	ErrUnknownNode = model.ErrUnknownNode
	// ErrNoSignal means that the node exists but has no edge to take a vector from, nor under blend any features.
	// Neural models never give it.
	ErrNoSignal = model.ErrNoSignal
	// ErrNotEmbedded means that the node touches nothing that the model was trained on. A refresh embeds it.
	ErrNotEmbedded = model.ErrNotEmbedded
	// ErrNotTrained means that the model is not stored, and was not to be trained.
	ErrNotTrained = model.ErrNotTrained
	// ErrStopped means that a training was ended by CancelTraining, or by a drop of its model or graph.
	ErrStopped = errors.New("training was stopped")
	// ErrNoGraph means that the database has no graph of that name.
	ErrNoGraph = errors.New("no such graph")
	// ErrNoMatch means that nothing in the graph has the type, kind or label that was asked for. See OfType and CheckFilters.
	ErrNoMatch = errors.New("nothing matches")
	// ErrBadSetting means that a setting or an option is unknown or out of range.
	ErrBadSetting = embed.ErrBadSetting
	// ErrInvalid means that an id, a weight, a label, a feature or a search's input is not acceptable.
	ErrInvalid = limits.ErrInvalid
	// ErrTooLarge means that a transaction, or one node's labels or features, passed its limit.
	ErrTooLarge = store.ErrTooLarge
	// ErrOverBudget means that work was refused for needing more than Options.MemoryBytes. The error says how much.
	ErrOverBudget = budget.ErrExceeded
)

// Errors about the database.
var (
	// ErrNoDatabase means that the folder holds no database, and none was to be created there.
	ErrNoDatabase = store.ErrNoDatabase
	// ErrInUse means that another handle or program has the database open.
	ErrInUse = store.ErrInUse
	// ErrReadOnly means that a read-only handle was asked to write, or had to train in order to read.
	ErrReadOnly = store.ErrReadOnly
	// ErrClosed means that the database, the transaction or the snapshot has ended.
	ErrClosed = store.ErrClosed
	// ErrNewerFormat means that a later release wrote the database.
	ErrNewerFormat = store.ErrNewerFormat
	// ErrDamaged means that stored data fails its checksum or contradicts itself.
	ErrDamaged = store.ErrDamaged
	// ErrDiskFull means that nothing was written for want of room. Work can resume once there is some.
	ErrDiskFull = store.ErrDiskFull
	// ErrDisconnected means that a call through the socket stored nothing, because the program that served it has gone.
	ErrDisconnected = wire.ErrLost
	// ErrNoSocket means that Options.Serve could not make its socket, as on a file system that has none.
	ErrNoSocket = wire.ErrNoSocket
	// ErrInDoubt means that the write may or may not have been stored, though never in part: its commit stopped
	// halfway, or the server's answer was lost. An error that matches it never matches a context's error.
	ErrInDoubt = store.ErrInDoubt
)
