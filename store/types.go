package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// An EdgeType is one sort of edge. Its msgpack names are part of the format.
type EdgeType struct {
	Name     string  `msgpack:"n"`
	Declared bool    `msgpack:"u,omitempty"` // it has been used, so Directed is settled
	Directed bool    `msgpack:"d,omitempty"`
	Factor   float64 `msgpack:"f"`           // as it was set; see EffectiveFactor
	Stated   Meaning `msgpack:"m,omitempty"` // empty if it was never set; see Meaning
	Keep     int64   `msgpack:"k,omitempty"` // milliseconds after which an edge expires; 0 is never
	Edges    int     `msgpack:"e,omitempty"` // those in the typed table; see Types.Count
	Timed    int     `msgpack:"t,omitempty"`

	Queued   bool    `msgpack:"q,omitempty"` // the expiry table may have entries of this type,
	Oldest   int64   `msgpack:"o,omitempty"` // none of them older than this
	Open     int64   `msgpack:"p,omitempty"` // the time in the key of its open parcel, if it has one
	Unqueued *cursor `msgpack:"c,omitempty"` // the edges from here on are yet to be put in that table
}

// Types is the record of a graph's edge types. Its msgpack names are part of the format.
type Types struct {
	// List is empty while the graph has only had plain edges. Otherwise it starts with the unnamed
	// type. A type's number is its place, and never changes.
	List    []EdgeType `msgpack:"types"`
	Shaping int        `msgpack:"shaping"` // pairs of nodes that are in both the typed table and the lists of edges
	Newest  int64      `msgpack:"newest"`  // the latest time that any edge has had, or NoTime
	Changes uint64     `msgpack:"changes"` // only grows, by 1 for each typed edge that is set or removed
	Parcels uint64     `msgpack:"parcels"` // full parcels ever put in the expiry table, which tells their keys apart
}

// Clone returns a copy that can be changed.
func (t Types) Clone() Types {
	t.List = slices.Clone(t.List)
	return t
}

// Types returns the graph's edge types, which the caller must not change.
func (v *View) Types() *Types { return Record[Types](v, typesSlot) }

// Plain reports whether the graph has only ever had edges without type, direction and time.
func (t *Types) Plain() bool { return len(t.List) == 0 }

// Now returns the time, in Unix milliseconds, to which the age of edges is counted, or NoTime.
// An edge's own time may be later.
func (t *Types) Now() int64 {
	if t.Plain() {
		return NoTime
	}
	return min(t.Newest, time.Now().UnixMilli())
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

// Name returns the number of a type in the graph with this head, adding it with no direction yet if it is new.
// A new type that is named after a meaning has that meaning.
func (t *Types) Name(name string, head *Head) (uint32, error) {
	if t.Plain() {
		t.List, t.Newest = []EdgeType{{Factor: 1, Declared: head.Edges > 0}}, NoTime
	}
	if number, found := t.Find(name); found {
		return number, nil
	}
	if len(t.List) > limits.MaxTypes {
		return 0, fmt.Errorf("%w: type %.40q is one too many; a graph may have %d edge types", limits.ErrInvalid, name, limits.MaxTypes)
	}
	added := EdgeType{Name: strings.Clone(name), Factor: 1}
	if meaning := Meaning(added.Name); meaning == Dislike || meaning == Hide {
		added.Stated = meaning
	}
	t.List = append(t.List, added)
	return uint32(len(t.List) - 1), nil
}

// Declare is Name for a use of the type, which settles its direction or must agree with it.
func (t *Types) Declare(name string, directed bool, head *Head) (uint32, error) {
	number, err := t.Name(name, head)
	if err != nil {
		return 0, err
	}
	declared := &t.List[number]
	switch {
	case !declared.Declared:
		declared.Declared, declared.Directed = true, directed
	case declared.Directed == directed:
	case name == "":
		return 0, fmt.Errorf("%w: the graph's edges without a type are %s, and this one is %s; give it a type of its own",
			limits.ErrInvalid, direction(!directed), direction(directed))
	default:
		return 0, fmt.Errorf("%w: type %q is %s, and cannot also be used as %s", limits.ErrInvalid, name, direction(!directed), direction(directed))
	}
	return number, nil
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
	_, _ = types.Name("", w.Head()) // never one too many
	return types
}

// A TypeChange gives a type a new factor, a new meaning, or both.
type TypeChange struct {
	Name    string
	Factor  *float64 // nil keeps it
	Meaning Meaning  // empty keeps it
}

// Change makes a change in the types of the graph with this head. It reports whether the lists of
// edges must be worked out again, because the type has edges and its effective factor differs.
func (t *Types) Change(c TypeChange, head *Head) (reweigh bool, err error) {
	number, err := t.Name(c.Name, head)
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

// ChangeType makes a change unless that takes a rewrite of the graph, and reports whether it has.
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
