package derived

import (
	"context"
	"errors"
	"fmt"

	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// A State says whether a snapshot has a thing, and how well that still describes the graph.
type State int

// The states.
const (
	Fresh State = iota
	Stale
	Missing
)

// StateOf returns the state of a thing with this drift.
func StateOf(exists bool, drift, maxDrift float64) State {
	switch {
	case !exists:
		return Missing
	case drift > maxDrift:
		return Stale
	}
	return Fresh
}

// A Thing is something that is built from a graph.
type Thing struct {
	Graph, Name string
	Stored      bool // its build writes to the graph
	ForReaders  bool // a read-only caller may have it built even so
	// State looks at the graph as it is now. With a maxDrift of 0, any change makes the thing stale.
	State func(ctx context.Context, maxDrift float64) (State, error)
	Build func(ctx context.Context, threads int) error
}

// build returns a job that looks at the thing again when it starts, since another may have built it meanwhile.
func (p *Pool) build(t Thing, request any, priority priority, maxDrift float64, evenIfMissing bool) *job {
	work := func(ctx context.Context, inBackground bool) error {
		state, err := t.State(ctx, maxDrift)
		if err != nil || state == Fresh || state == Missing && !evenIfMissing {
			return err
		}
		return t.Build(ctx, p.threads(inBackground))
	}
	return &job{key: key{t.Graph, t.Name, request}, writes: t.Stored, priority: priority, work: work}
}

// RefreshInBackground has a stale thing built again, unless that has failed within the last minute.
func (p *Pool) RefreshInBackground(t Thing) { p.submit(p.build(t, nil, background, p.MaxDrift, false)) }

// refreshRequest tells the jobs of Refresh from those of the policy, which put up with some drift.
type refreshRequest struct{}

// Refresh builds again each of these things that the graph has changed under, and waits for them.
func (p *Pool) Refresh(ctx context.Context, things ...Thing) (err error) {
	var waits []func(context.Context) error
	for _, t := range things {
		state, err := t.State(ctx, 0)
		if err != nil {
			return err
		}
		if state == Stale {
			waits = append(waits, p.fresh(func() *job { return p.build(t, refreshRequest{}, awaited, 0, false) }))
		}
	}
	for _, wait := range waits {
		err = errors.Join(err, wait(ctx))
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return err
}

// Build builds a thing whatever its state, and waits for it. Calls with an equal request share the build.
func (p *Pool) Build(ctx context.Context, t Thing, request any) error {
	work := func(ctx context.Context, _ bool) error { return t.Build(ctx, p.Threads) }
	return p.fresh(func() *job {
		return &job{key: key{t.Graph, t.Name, request}, writes: t.Stored, priority: awaited, work: work}
	})(ctx)
}

// fresh submits a job, and returns a function that waits for a run of it that began after this call.
// A run that had begun may have missed the caller's writes, so the wait then asks for one more.
func (p *Pool) fresh(newJob func() *job) (wait func(context.Context) error) {
	j, begun := p.submit(newJob())
	return func(ctx context.Context) error {
		if err := j.wait(ctx); err != nil || !begun {
			return err
		}
		j, _ = p.submit(newJob())
		return j.wait(ctx)
	}
}

// A Refresh says what a read does about a stale thing.
type Refresh int

// The refreshes, in the order of query.RefreshPolicy.
const (
	InBackground Refresh = iota
	BeforeRead
	OnRequest
)

// A Policy says what one read may build.
type Policy struct {
	Refresh  Refresh `msgpack:",omitempty"`
	NoTrain  bool    `msgpack:",omitempty"` // the caller forbids it to build what is stored, and to refresh anything
	ReadOnly bool    `msgpack:",omitempty"` // it cannot build what is stored
}

// mostWaits bounds a read's waits for one stale thing, so that steady writes cannot hold it up for ever.
// The first build may have begun before the caller's own writes, and the second cannot have.
const mostWaits = 2

// A Read is one call's use of derived things. It tries, waits for what it lacked, and tries again:
//
//	for {
//		err := try(&read)
//		if again, err := read.Retry(ctx, err); !again {
//			return err
//		}
//	}
type Read struct {
	Pool *Pool
	Policy

	wait  func(context.Context) error
	waits map[string]int // by thing
}

// errWait ends a try that has to wait for something.
var errWait = errors.New("waiting for a build")

// Need returns nil if the try can use the thing as it is. The try must return any other error at once.
func (r *Read) Need(t Thing, state State) error {
	forbidden := t.Stored && r.ReadOnly && !t.ForReaders
	switch {
	case state == Fresh, state == Stale && (r.NoTrain || r.Refresh == OnRequest || r.Exhausted(t)):
		return nil
	case state == Stale && r.Refresh == InBackground:
		if !forbidden {
			r.Pool.RefreshInBackground(t)
		}
		return nil
	case t.Stored && r.NoTrain:
		return model.NotTrained(t.Name)
	case forbidden:
		return needsTraining(t)
	}
	j, _ := r.Pool.submit(r.Pool.build(t, nil, awaited, r.Pool.MaxDrift, true))
	r.count(t, 1)
	return r.Await(j.wait)
}

// Prefer is for a try that a stale thing has failed with err. If a refresh is under way the read waits
// for it, and tries again whether or not that succeeds.
func (r *Read) Prefer(t Thing, err error) error {
	if r.Refresh != InBackground || r.NoTrain || r.ReadOnly || r.Exhausted(t) {
		return err
	}
	j, _ := r.Pool.submit(r.Pool.build(t, nil, background, r.Pool.MaxDrift, false))
	r.count(t, mostWaits)
	return r.Await(func(ctx context.Context) error {
		_ = j.wait(ctx) // the old one answers again
		return nil
	})
}

// Renew is for a try that cannot put up with any drift in a thing. Like Need, it returns nil if the policy
// leaves the thing as it is. The read waits for one build at most.
func (r *Read) Renew(t Thing) error {
	switch {
	case r.NoTrain, r.Refresh == OnRequest, r.Exhausted(t), r.ReadOnly && r.Refresh == InBackground:
		return nil
	case r.ReadOnly:
		return needsTraining(t)
	}
	r.count(t, mostWaits)
	return r.Await(func(ctx context.Context) error { return r.Pool.Refresh(ctx, t) })
}

func needsTraining(t Thing) error {
	return fmt.Errorf("%w, and %s needs training", store.ErrReadOnly, t.Name)
}

// Exhausted reports whether the read has waited for the thing as often as it may.
func (r *Read) Exhausted(t Thing) bool { return r.waits[t.Name] >= mostWaits }

func (r *Read) count(t Thing, waits int) {
	if r.waits == nil {
		r.waits = map[string]int{}
	}
	r.waits[t.Name] += waits
}

// Await returns the error that ends the try, after which Retry calls wait.
func (r *Read) Await(wait func(context.Context) error) error {
	r.wait = wait
	return errWait
}

// Retry waits for whatever the try that returned err lacked, and reports whether to try again.
func (r *Read) Retry(ctx context.Context, err error) (again bool, _ error) {
	if !errors.Is(err, errWait) {
		return false, err
	}
	if err := r.wait(ctx); err != nil {
		return false, err
	}
	return ctx.Err() == nil, ctx.Err()
}
