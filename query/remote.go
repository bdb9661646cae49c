package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/wire"
	"github.com/gelsumm/gelsumm/store"
)

// A connected handle reads through the socket of the program that has the database open, as package
// store describes, and sends that program its writes and trainings to carry out.

// causes are the errors that cross the socket. Releases must agree on their order, so only append.
var causes = []error{
	ErrUnknownNode, ErrNoSignal, ErrNotEmbedded, ErrNotTrained, ErrNoGraph, ErrBadSetting, ErrInvalid,
	ErrTooLarge, ErrInUse, ErrReadOnly, ErrClosed, ErrDamaged, ErrDiskFull, ErrOverBudget,
	ErrNotLinked, ErrNoFeatures, ErrNoLabels, ErrDiverged, ErrStopped, ErrInDoubt, wire.ErrLost,
}

// request opens a connection. With the verb "store", package store's conversation follows.
type request struct {
	Verb     string
	Graph    string   `msgpack:",omitempty"`
	Settings Settings `msgpack:",omitempty"` // for a training, or to name a model
	Edits    edits    `msgpack:",omitempty"`
	Sum      bool     `msgpack:",omitempty"`
}

type edits []edit

// DecodeMsgpack refuses more edits than a transaction may make, before making room for them.
func (e *edits) DecodeMsgpack(d *msgpack.Decoder) error {
	n, err := d.DecodeArrayLen()
	if n > maxTxCalls {
		return errTxTooLarge
	}
	for ; n > 0 && err == nil; n-- {
		*e = append(*e, edit{})
		err = d.Decode(&(*e)[len(*e)-1])
	}
	return err
}

// writes reports whether the request changes the graph, so that its sender must learn what came of it.
func (r request) writes() bool {
	return r.Verb == "update" || r.Verb == "import" || r.Verb == "drop model" || r.Verb == "drop graph"
}

// A client reaches the socket in a folder. Its connections are aborted when life ends.
type client struct {
	dir  string
	life context.Context
}

// dialStore returns how a connected store reaches the socket, or nil if nobody serves there.
func (cl client) dialStore() (func() (*wire.Conn, error), error) {
	if err := cl.ping(context.Background()); errors.Is(err, wire.ErrLost) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", cl.dir, err)
	}
	return func() (*wire.Conn, error) {
		c, err := cl.dial()
		if err != nil {
			return nil, err
		}
		if err := c.Ask(request{Verb: "store"}); err != nil {
			return nil, errors.Join(err, c.Close())
		}
		return c, nil
	}, nil
}

func (cl client) dial() (*wire.Conn, error) {
	if cl.life.Err() != nil {
		return nil, ErrClosed
	}
	c, err := wire.Dial(cl.dir, causes)
	if err == nil {
		c.AbortWith(cl.life, ErrClosed)
	}
	return c, err
}

// ping returns nil once the other program answers. One that does not know the verb answers with a refusal.
func (cl client) ping(ctx context.Context) error {
	c, err := cl.dial()
	if err != nil {
		return err
	}
	defer c.Close()
	c.AbortWith(ctx, nil)
	call := c.Call
	if ctx.Done() == nil {
		call = c.CallPromptly
	}
	if err := call(request{Verb: "ping"}, new(int)); !wire.Answered(err) {
		return err
	}
	return nil
}

// send has the other program carry out a request, and returns the number in its reply. It pings first,
// since a write left in the queue of a paused program would be in doubt.
func (cl client) send(ctx context.Context, r request) (count int, err error) {
	if err := cl.ping(ctx); err != nil {
		return 0, err
	}
	c, err := cl.dial()
	if err != nil {
		return 0, err
	}
	defer c.Close()
	if !r.writes() {
		c.AbortWith(ctx, nil)
		err = c.Call(r, &count)
		return count, err
	}
	switch inDoubt, err := c.Submit(ctx, r, &count); {
	case inDoubt: // the cause is not wrapped, since each of those says that nothing was stored
		return 0, fmt.Errorf("%w: %s", ErrInDoubt, err.Error())
	case errors.Is(err, wire.ErrTooLong):
		return 0, fmt.Errorf("%w: %w; make it in parts", ErrTooLarge, err)
	case ctx.Err() != nil && calledOff(err):
		return 0, ctx.Err()
	default:
		return count, err
	}
}

// calledOff reports whether a reply says that the hang-up stopped the request. Only its text crosses the socket.
func calledOff(err error) bool {
	return err != nil && !errors.Is(err, ErrInDoubt) && strings.Contains(err.Error(), context.Canceled.Error())
}

// forward has the other program carry out a request on this graph, and returns the number in its reply.
func (db *DB) forward(ctx context.Context, r request) (count int, err error) {
	if db.options.ReadOnly {
		return 0, ErrReadOnly
	}
	r.Graph = db.name
	return client{db.connectedTo, db.background.Life()}.send(ctx, r)
}

func (db *DB) forwardOnly(ctx context.Context, r request) error {
	_, err := db.forward(ctx, r)
	return err
}

// serve answers one connection.
func (d *database) serve(ctx context.Context, c *wire.Conn) {
	var r request
	err := c.Receive(&r)
	switch {
	case err != nil:
		err = c.Reply(nil, err)
	case r.Verb == "store":
		err = d.store.Serve(ctx, c)
	case r.Verb == "ping":
		err = c.Reply(0, nil)
	default:
		err = c.CarryOut(ctx, func(ctx context.Context) (any, error) { return d.carryOut(ctx, r) })
	}
	if err != nil {
		d.options.Logger.Debug("a connection ended", "error", err)
	}
}

func (d *database) carryOut(ctx context.Context, r request) (count int, err error) {
	db, err := d.open(r.Graph)
	if err != nil {
		return 0, err
	}
	switch r.Verb {
	case "update":
		return 0, db.Update(ctx, func(tx *Tx) error { return each(r.Edits, tx.make) })
	case "import":
		_, err := db.Import(ctx, func(l *Loader) error {
			return each(r.Edits, func(e edit) error { return e.load(l) })
		}, &ImportOptions{SumDuplicates: r.Sum})
		return 0, err
	case "train":
		return 0, db.Train(ctx, r.Settings)
	case "refresh":
		return 0, db.Refresh(ctx)
	case "cancel":
		return 0, db.CancelTraining(ctx)
	case "prepare":
		return 0, db.prepare(ctx, r.Settings.Model)
	case "repair":
		return db.Repair(ctx)
	case "drop model":
		return 0, db.DropModel(ctx, r.Settings.Model)
	case "drop graph":
		return 0, db.DropGraph(ctx, r.Graph)
	}
	return 0, fmt.Errorf("unknown request %.40q", r.Verb)
}

// prepare readies a model for another program's read. It leaves a stale one be if refreshes are on request.
func (db *DB) prepare(ctx context.Context, model string) error {
	stored := false
	err := db.view(ctx, func(v *store.View) error {
		stored = readModels(v).find(model) != nil
		_, err := readModels(v).settings(model)
		return err
	})
	if err != nil || stored && (db.options.Refresh == RefreshOnRequest || db.options.ReadOnly) {
		return err
	}
	return db.refresh(model, false).Wait(ctx)
}

func each(edits []edit, apply func(edit) error) error {
	for _, e := range edits {
		if err := apply(e); err != nil {
			return err
		}
	}
	return nil
}

// asEdits returns an import as edits that fill a Loader alike.
func (in *input) asEdits() (all edits, err error) {
	if in.Report.Nodes+in.Report.Edges+in.Report.Placed+4*len(in.Attributes) > maxTxCalls {
		return nil, fmt.Errorf("an import through the socket is %w: it may have about %d nodes and edges; "+
			"import it in parts, or close the program that has the database open", ErrTooLarge, maxTxCalls)
	}
	numbers := make([]uint32, len(in.IDs))
	for i, id := range in.IDs {
		numbers[i], all = uint32(i), append(all, edit{Kind: addNode, ID: id})
		if given := in.Partition.Supernode; i < len(given) && given[i] != csr.None {
			all = append(all, edit{Kind: setSupernode, ID: id, Text: strconv.Itoa(int(given[i]))})
		}
		a := in.Attributes[uint32(i)]
		if a == nil {
			continue
		}
		if a.Kind != "" {
			all = append(all, edit{Kind: setKind, ID: id, Text: a.Kind})
		}
		if a.Indices != nil {
			all = append(all, edit{Kind: setFeatures, ID: id, Indices: a.Indices, Values: a.Values})
		}
		all = append(all, edit{Kind: setSplit, ID: id, Text: a.Split}, edit{Kind: setLabels, ID: id, Labels: a.Labels})
	}
	in.edges(numbers, func(u, v uint32, weight float64) {
		all = append(all, edit{Kind: setEdge, ID: in.IDs[u], Text: in.IDs[v], Weight: weight})
	})
	return all, nil
}

func (e edit) load(l *Loader) (err error) {
	switch e.Kind {
	case addNode:
		return l.AddNode(e.ID)
	case setEdge:
		return l.AddEdge(e.ID, e.Text, e.Weight)
	case setKind:
		return l.SetKind(e.ID, e.Text)
	case setSplit:
		return l.SetSplit(e.ID, e.Text)
	case setFeatures:
		return l.SetFeatures(e.ID, e.Indices, e.Values)
	case setSupernode:
		return l.SetSupernode(e.ID, e.Text)
	case setLabels:
		for _, label := range e.Labels {
			err = cmp.Or(err, l.AddLabel(e.ID, label))
		}
		return err
	}
	return fmt.Errorf("%w: an import cannot make edit %d", ErrInvalid, e.Kind)
}
