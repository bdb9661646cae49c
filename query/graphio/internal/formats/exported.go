package formats

import (
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// EdgeColumns are the columns of exported edges. A file has the first few, up to one of the counts below.
var EdgeColumns = []string{"source", "target", "weight", "type", "time", "directed", "meaning"}

// How many columns a file of edges has.
const (
	PlainColumns    = 3
	TypedColumns    = 5 // some edge has a type or a time
	DirectedColumns = 6 // some type is directed
	MeaningColumns  = 7 // some type's name does not tell its meaning
)

// IsEdgeHeader reports whether names are the header of exported edges.
func IsEdgeHeader(names []string) bool {
	n := len(names)
	return (n == PlainColumns || n >= TypedColumns && n <= MeaningColumns) && slices.Equal(names, EdgeColumns[:n])
}

// HasTypedEdgeColumns reports whether names are, in any order, those of exported edges with types.
func HasTypedEdgeColumns(names []string) bool {
	n := len(names)
	return n >= TypedColumns && n <= MeaningColumns && !slices.ContainsFunc(EdgeColumns[:n], func(name string) bool { return !slices.Contains(names, name) })
}

// PointColumns are the columns of a map's exported points.
var PointColumns = []string{"id", "x", "y", "kind", "label", "cluster"}

// LooksDelimited reports whether two ids with spaces after them could be a row such as "a, b, 1".
func LooksDelimited(a, b string) bool {
	last := a[max(0, len(a)-1):]
	return strings.ContainsAny(last, ",;|") && strings.HasSuffix(b, last)
}

// NeedsApostrophe reports whether a spreadsheet would run an id, its own apostrophes aside. Those
// get one more, so that a reader can always take one off.
func NeedsApostrophe(id string) bool {
	id = strings.TrimLeft(id, "'")
	if digits, negative := strings.CutPrefix(id, "-"); negative && table.IsInteger(strings.Replace(digits, ".", "", 1)) {
		return false
	}
	return strings.IndexAny(strings.TrimSpace(id), "=+-@") == 0 || strings.IndexAny(id, "\t\r\n") == 0
}

// PropertyPrefix keeps a property apart, in GraphML, from the attribute that has its name.
const PropertyPrefix = "property."

// WithoutPropertyPrefixes returns a name without any PropertyPrefix at its start.
func WithoutPropertyPrefixes(name string) string {
	for strings.HasPrefix(name, PropertyPrefix) {
		name = name[len(PropertyPrefix):]
	}
	return name
}

// IsRoleName reports whether a node's attribute of this name is not a property.
func IsRoleName(name string) bool {
	return slices.Contains([]string{"kind", "label", "labels", "split"}, name)
}
