package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// An EdgeType is one sort of edge. Its msgpack names are part of the format.
type EdgeType struct {
	Name     string  `msgpack:"n"`
	Declared bool    `msgpack:"u,omitempty"` // it has been used, so Directed is fixed
	Directed bool    `msgpack:"d,omitempty"`
	Factor   float64 `msgpack:"f"`           // as it was set; see EffectiveFactor
	Stated   Meaning `msgpack:"m,omitempty"` // empty if it was never set; see Meaning
	Keep     int64   `msgpack:"k,omitempty"` // milliseconds after which an edge expires; 0 is never
	Edges    int     `msgpack:"e,omitempty"` // those in the typed table; see Types.Count
	Timed    int     `msgpack:"t,omitempty"`

	Expired  int     `msgpack:"x,omitempty"` // edges that expiry has removed so far
	Past     queue   `msgpack:"a,omitempty"` // its entries in the expiry table up to Newest
	Ahead    queue   `msgpack:"b,omitempty"` // its entries later than Newest
	Stale    bool    `msgpack:"q,omitempty"` // its entries must be deleted, and rebuilt if Keep is set
	Unqueued *cursor `msgpack:"c,omitempty"` // the edges from here on still need entries
}

// Types is the record of a graph's edge types. Its msgpack names are part of the format.
type Types struct {
	// List is empty while the graph has only had plain edges. Otherwise it starts with the unnamed
	// type. A type's number is its place, and never changes.
	List    []EdgeType `msgpack:"types"`
	Shaping int        `msgpack:"shaping"` // pairs of nodes that are in both the typed table and the lists of edges
	Newest  int64      `msgpack:"newest"`  // the latest time that was not ahead of the clock when written, or NoTime
	Changes uint64     `msgpack:"changes"` // only grows, by 1 for each typed edge that is set or removed
	Blocks  uint64     `msgpack:"parcels"` // how many full blocks the expiry table has ever had; it makes their keys unique
	Format3 bool       `msgpack:"format3"` // false in a record of format 2, which upgrade reads

	unsaved bool // upgrade has corrected Newest, and no transaction has stored that
}

// Clone returns a copy that can be changed.
func (t Types) Clone() Types {
	t.List, t.unsaved = slices.Clone(t.List), false
	return t
}

// Types returns the graph's edge types, which the caller must not change.
func (v *View) Types() *Types { return Record[Types](v, typesSlot) }

// Plain reports whether the graph has only ever had edges without type, direction and time.
func (t *Types) Plain() bool { return len(t.List) == 0 }

// Now returns the time from which the age of edges is measured, in Unix milliseconds, or NoTime.
// An edge's own time may be later.
func (t *Types) Now() int64 {
	if t.Plain() {
		return NoTime
	}
	return min(t.Newest, time.Now().UnixMilli())
}

// Advance moves Now forward to the times of edges that are being written. It ignores a time that is ahead of the
// clock.
func (t *Types) Advance(edges []TypedEdge, clock int64) {
	for _, e := range edges {
		if e.Weight > 0 && e.Time <= clock {
			t.Newest = max(t.Newest, e.Time)
		}
	}
}

// upgrade converts a record of format 2. There, Newest may be a mistyped time, so it is computed again if it is ahead
// of the clock. The expiry table had one entry per event, so it is rebuilt: the field "q", which said that a type has
// entries, reads as Stale.
func (t *Types) upgrade(v *View) {
	if t.Format3 || t.Plain() {
		return
	}
	t.Format3 = true
	for i := range t.List {
		if t.List[i].Stale {
			t.List[i].Past = queue{Used: true, Oldest: NoTime}
		}
	}
	if t.Newest > time.Now().UnixMilli() {
		t.Newest, t.unsaved = NoTime, true
		v.scanTyped(context.Background(), t, func(_ uint32, chunk []TypedEdge) { t.Advance(chunk, v.Clock()) })
	}
}

// At returns a type by its number. A plain graph has the unnamed type 0 too.
func (t *Types) At(number uint32) EdgeType {
	if int(number) >= len(t.List) {
		return EdgeType{Factor: 1}
	}
	return t.List[number]
}

// Find returns the number of the type with this name.
func (t *Types) Find(name string) (number uint32, found bool) {
	i := slices.IndexFunc(t.List, func(known EdgeType) bool { return known.Name == name })
	return uint32(max(i, 0)), i >= 0 || name == ""
}

// Named returns the type with this name, or else what a new one would be. A new type that is named after a meaning has
// that meaning.
func (t *Types) Named(name string) EdgeType {
	if number, found := t.Find(name); found {
		return t.At(number)
	}
	added := EdgeType{Name: name, Factor: 1}
	if meaning := Meaning(name); meaning == Dislike || meaning == Hide {
		added.Stated = meaning
	}
	return added
}

// Count returns how many edges of a type the graph with this head has.
func (t *Types) Count(number uint32, head *Head) int {
	if number == 0 {
		return t.At(0).Edges + head.Edges - t.Shaping
	}
	return t.At(number).Edges
}

// Total returns how many edges of any type the graph with this head has.
func (t *Types) Total(head *Head) int {
	total := head.Edges - t.Shaping
	for i := range t.List {
		total += t.List[i].Edges
	}
	return total
}

// ensure returns the number of a type in the graph with this head. It adds a new type, with no direction yet.
func (t *Types) ensure(name string, head *Head) (uint32, error) {
	if t.Plain() {
		t.List, t.Newest, t.Format3 = []EdgeType{{Factor: 1, Declared: head.Edges > 0}}, NoTime, true
	}
	if number, found := t.Find(name); found {
		return number, nil
	}
	if len(t.List) > limits.MaxTypes {
		return 0, fmt.Errorf("%w: type %.40q is one too many; a graph may have %d edge types", limits.ErrInvalid, name, limits.MaxTypes)
	}
	t.List = append(t.List, t.Named(strings.Clone(name)))
	return uint32(len(t.List) - 1), nil
}

// Directed reports whether the graph has a directed type of this name.
func (t *Types) Directed(name string) bool {
	if t.Plain() {
		return false
	}
	number, found := t.Find(name)
	return found && t.List[number].Directed
}

// Declare returns the number of a type that is being used, and adds it if it is new. The first use fixes its
// direction, and later uses must agree.
func (t *Types) Declare(name string, directed bool, head *Head) (uint32, error) {
	number, err := t.ensure(name, head)
	if err != nil {
		return 0, err
	}
	if err := t.List[number].checkDirection(directed); err != nil {
		return 0, err
	}
	t.List[number].Declared, t.List[number].Directed = true, directed
	return number, nil
}

// CheckDirection returns an error if the graph's type of this name has the other direction.
func (t *Types) CheckDirection(name string, directed bool) error {
	if number, found := t.Find(name); found && !t.Plain() {
		return t.List[number].checkDirection(directed)
	}
	return nil
}

func (t *EdgeType) checkDirection(directed bool) error {
	switch {
	case !t.Declared || t.Directed == directed:
		return nil
	case t.Name == "":
		return fmt.Errorf("%w: the graph's edges without a type are %s, and this one is %s; give it a type of its own",
			limits.ErrInvalid, direction(!directed), direction(directed))
	}
	return fmt.Errorf("%w: type %q is %s, and cannot also be used as %s", limits.ErrInvalid, t.Name, direction(!directed), direction(directed))
}

func direction(directed bool) string {
	if directed {
		return "directed"
	}
	return "undirected"
}

// DeclareType returns the number of a type, as Types.Declare does. An error leaves the transaction as it was.
func (w *Writer) DeclareType(name string, directed bool) (uint32, error) {
	types := w.Types()
	number, found := types.Find(name)
	if known := types.At(number); found && known.Directed == directed && (known.Declared || types.Plain()) {
		return number, nil
	}
	if !types.Plain() {
		return w.editTypes().Declare(name, directed, w.Head())
	}
	next := types.Clone() // so that a refusal leaves the graph plain
	number, err := next.Declare(name, directed, w.Head())
	if err == nil {
		*w.editTypes() = next
	}
	return number, err
}

// editTypes returns the transaction's own record of types, which has at least the unnamed one.
func (w *Writer) editTypes() *Types {
	w.Create()
	types := Edit[Types](w, typesSlot)
	_, _ = types.ensure("", w.Head()) // never one too many
	return types
}

// A TypeChange gives a type a new factor, a new meaning, or both.
type TypeChange struct {
	Name    string
	Factor  *float64 // nil keeps it
	Meaning Meaning  // empty keeps it
}

// Change changes a type of the graph with this head. It reports whether the lists of edges must be computed again,
// because the type has edges and its effective factor has changed.
func (t *Types) Change(c TypeChange, head *Head) (reweigh bool, err error) {
	number, err := t.ensure(c.Name, head)
	if err != nil {
		return false, err
	}
	changed := &t.List[number]
	before := changed.EffectiveFactor()
	if c.Factor != nil {
		changed.Factor = *c.Factor
	}
	changed.Stated = cmp.Or(c.Meaning, changed.Stated)
	return changed.EffectiveFactor() != before && t.Count(number, head) > 0, nil
}

// ChangeType changes a type, and reports whether it has. It does not if the change needs a Rewrite.
func (w *Writer) ChangeType(c TypeChange) (done bool, err error) {
	next := w.Types().Clone()
	if reweigh, err := next.Change(c, w.Head()); reweigh || err != nil {
		return false, err
	}
	if number, _ := next.Find(c.Name); number > 0 || !w.Types().Plain() || next.At(0).Factor != 1 || c.Meaning != "" {
		*w.editTypes() = next
	}
	return true, nil
}
