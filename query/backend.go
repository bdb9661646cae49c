package query

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/store"
)

// A backEnd holds the graphs of one Open: in this program, or in the one at the other end of the socket.
type backEnd interface {
	handle(graph string) (handle, error)
	close() error
}

// A handle is a graph of either back end.
type handle = backend.Handle[*localGraph]

// calls holds every call on a graph. Each is declared beside the method of localGraph that carries it out.
var calls = backend.Table{}

// causes are the errors that keep their identity through the socket.
var causes = []error{
	ErrUnknownNode, ErrNoSignal, ErrNotEmbedded, ErrNotTrained, ErrNoGraph, ErrNoMatch, ErrBadSetting, ErrInvalid,
	ErrTooLarge, ErrInUse, ErrReadOnly, ErrClosed, ErrDamaged, ErrDiskFull, ErrOverBudget, ErrNotLinked, ErrNoFeatures,
	ErrNoLabels, ErrDiverged, ErrStopped, ErrInDoubt, ErrDisconnected, ErrNewerFormat, context.Canceled, errors.ErrUnsupported,
	ErrNoPath, ErrWorkLimit,
}

// none is the input of a call that has none.
type none = backend.None

// chooseBackEnd connects to the program that serves the folder, if the options allow that and there is one.
// Otherwise it opens the database here.
func chooseBackEnd(dir string, o Options) (backEnd, error) {
	if o.Connect && dir != "" {
		client := &backend.Client{Dir: dir, Causes: causes, ReadOnly: o.ReadOnly}
		err := client.Ping()
		if err == nil {
			return connection{client}, nil
		}
		_ = client.Close() // it cannot fail
		if !errors.Is(err, ErrDisconnected) {
			return nil, fmt.Errorf("%s: %w", dir, err)
		}
	}
	return openLocal(dir, o)
}

// A connection is the back end that sends each call through the socket.
type connection struct{ client *backend.Client }

func (c connection) handle(graph string) (handle, error) {
	return backend.Connected[*localGraph](c.client, graph), store.CheckGraphName(graph)
}

func (c connection) close() error { return c.client.Close() }

// serve answers the calls of other programs until stop is called.
func (d *database) serve(dir string) (stop func(), err error) {
	server := &backend.Server{
		Table: calls, Causes: causes, Logger: d.options.Logger,
		Graph:     func(name string) (any, error) { return d.open(name) },
		Written:   func() uint64 { return d.store.Activity().WrittenBytes },
		IdleBytes: 64 << 20, IdleTime: 5 * time.Minute,
	}
	return server.Serve(dir)
}
