package infer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// ErrIncomplete marks a row that lacks an id, and that the user has chosen to skip.
var ErrIncomplete = errors.New("the row lacks an id")

// An IDCheck watches a table's ids for nulls, which would become hubs, and for whole numbers written as
// fractions, which would become second nodes.
type IDCheck struct {
	// Always is set if even ids that are IsPlain must be shown to Check.
	Always bool

	t         *table.Head
	choices   Choices
	fractions bool            // an id such as 2.0 is taken as it is
	words     bool            // so is a null that may be a name, such as NA
	forgiven  map[string]bool // the nulls that have been met once; nil if once is too often
}

// IsPlain is a quick test that passes most ids, and none that Check would refuse. A null starts with
// one of a few characters and ends in no digit, and a float has a point or a plus near its end.
func IsPlain(id string) bool {
	n := len(id)
	if n > 2 && id[n-1]-'0' <= 9 {
		return min(id[0], id[n-2], id[n-3]) >= '0'
	}
	return n > 0 && !startsNull[id[0]]
}

// startsNull marks the first characters of nulls and of lists.
var startsNull = [256]bool{0: true, 'N': true, 'n': true, 'u': true, '\\': true, '#': true, '<': true, '(': true}

// newIDCheck returns the check for these columns. An export is taken at its word as far as it can be.
func (in *inference) newIDCheck(t *table.Head, exported bool, columns ...int) *IDCheck {
	c := &IDCheck{t: t, choices: in.Choices, fractions: exported, words: exported}
	if exported || t.Names == nil && len(in.Kinds) == 0 {
		c.forgiven = map[string]bool{}
	}
	isFloat := func(id string) bool { return table.IntegerID(id) != id }
	for _, column := range columns {
		ids := slices.DeleteFunc(t.Values(column), table.IsNull)
		c.Always = c.Always || slices.ContainsFunc(ids, isFloat)
		if table.All(ids, isFloat) {
			c.fractions = false
			break
		}
		c.fractions = c.fractions || slices.ContainsFunc(ids, func(id string) bool { return strings.Contains(id, ".") && !isFloat(id) && table.IsNumber(id) })
	}
	return c
}

// Check returns the id in a row's column.
func (c *IDCheck) Check(row []string, column int) (string, error) {
	id, o := table.Cell(row, column), &c.choices
	null := !o.Verbatim && table.IsNull(id)
	switch {
	case (id == "" || null) && o.SkipIncomplete:
		return "", ErrIncomplete
	case id == "":
		return "", question.New(fmt.Errorf("no node id in %s", c.t.ColumnName(column)), question.If("rows without an id are of no use", "--skip-incomplete"))
	case null && c.words && !table.IsSQLNull(id):
	case null && c.forgiven != nil && !c.forgiven[id] && (c.words || !table.IsSQLNull(id)):
		c.forgiven[strings.Clone(id)] = true
	case null:
		return "", question.New(fmt.Errorf(`%s has %s, which may stand for no value`, c.t.ColumnName(column), id),
			question.If("rows without an id are of no use", "--skip-incomplete"), question.If("it is a node", "--verbatim"))
	case !o.Verbatim && !o.IntegerIDs && !c.fractions && table.IntegerID(id) != id:
		return "", question.New(fmt.Errorf("%s has the id %.40q, which as text is not the node %.40q", c.t.ColumnName(column), id, table.IntegerID(id)),
			question.If(table.IntegerID(id)+" and "+id+" are one node", "--integer-ids"), question.If("they are two", "--verbatim"))
	}
	return c.t.ID(row, column)
}
