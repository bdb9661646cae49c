package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// A StagingArea fills a new table group, which no reader sees until a transaction adopts it.
// It is for one goroutine, which closes it after that transaction.
type StagingArea struct {
	TableGroup TableGroup

	graph *Graph
	keys  codec.Keyspace
	ctx   context.Context
	pin   commit.Pin
	out   *commit.Stream
	err   error // the first
}

// NewStagingArea starts a new table group. Once ctx ends, the staging area fails.
func (g *Graph) NewStagingArea(ctx context.Context) (*StagingArea, error) {
	if err := cmp.Or(g.writable(), ctx.Err()); err != nil {
		return nil, err
	}
	if err := g.store.enter(); err != nil {
		return nil, err
	}
	defer g.store.busy.Done()
	group, err := g.newGroup()
	if err != nil {
		return nil, err
	}
	db := g.store.db
	return &StagingArea{TableGroup: group, graph: g, keys: g.keys, ctx: ctx, pin: db.Pin(g.name), out: db.Stream(ctx, db.Disk.RoomFor).Pipelined()}, nil
}

func (s *StagingArea) put(key, value []byte) {
	if s.err == nil {
		s.out.Fail(s.ctx.Err())
		s.out.Put(key, value)
		s.err = s.out.Err()
	}
}

// Flush writes everything that was put so far, and returns the first error.
func (s *StagingArea) Flush() error {
	s.out.Fail(s.err)
	s.err = s.out.Flush()
	return s.err
}

// Close ends the staging area. If its group was not adopted, that is deleted in the background.
func (s *StagingArea) Close() {
	s.err = ErrClosed
	_ = s.Flush() // only discards
	g := s.graph
	g.resolveGroup(s.TableGroup)
	g.sweepSoon()
	g.store.db.Unpin(s.pin)
}

// newGroup returns a number above that of any table group that is live or has keys.
// The group is pending, and safe from the sweeper, until resolveGroup is called.
func (g *Graph) newGroup() (TableGroup, error) {
	if err := g.findNextGroup(); err != nil {
		return 0, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	group := g.nextGroup
	g.nextGroup++
	g.pendingGroups[group] = true
	return group, nil
}

// resolveGroup says that a pending group is live by now, or never will be.
func (g *Graph) resolveGroup(group TableGroup) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.pendingGroups, group)
}

func (g *Graph) findNextGroup() error {
	g.mu.Lock()
	known := g.nextGroup != 0
	g.mu.Unlock()
	if known {
		return nil
	}
	v, err := g.View()
	if err != nil {
		return err
	}
	defer v.Close()
	highest := slices.Max(append([]TableGroup{0}, v.Head().TableGroups...))
	if last := v.snapshot.LastKey([]byte(g.keys)); last != nil {
		highest = max(highest, g.keys.GroupOf(last))
	}
	if v.err != nil {
		return v.err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.nextGroup = max(g.nextGroup, highest+1)
	return nil
}

// NewTableGroup returns an empty group, which is live once the transaction commits.
func (w *Writer) NewTableGroup() TableGroup {
	group, err := w.graph.newGroup()
	w.fail(err)
	w.current.newGroups = append(w.current.newGroups, group)
	w.keep(group)
	return group
}

// Adopt makes a staging area's group live. To read it in this transaction, flush the area before WriteAlone.
func (w *Writer) Adopt(s *StagingArea) {
	w.fail(s.Flush())
	w.keep(s.TableGroup)
}

func (w *Writer) keep(group TableGroup) {
	head := Edit[Head](w, headSlot)
	head.TableGroups = append(head.TableGroups, group)
}

// Drop removes a table group. Open views still see it, and its keys are deleted in the background.
func (w *Writer) Drop(group TableGroup) {
	w.fail(w.graph.findNextGroup()) // while the head still lists the group, because Badger may not have its keys yet
	head := Edit[Head](w, headSlot)
	head.TableGroups = slices.DeleteFunc(head.TableGroups, func(live TableGroup) bool { return live == group })
	w.current.dropped = true
}
