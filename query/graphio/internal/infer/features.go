package infer

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// findFeatureColumns keeps the candidates that hold numbers.
func (in *inference) findFeatureColumns(t *table.Head, c *NodeLayout, candidates []int, required bool) error {
	var cells []string
	for _, column := range candidates {
		values, numbers := t.Values(column), 0
		for _, cell := range values {
			first, _, _ := strings.Cut(strings.TrimPrefix(cell, table.ListMark), table.ListMark)
			if table.IsNumber(first) || strings.EqualFold(first, "true") || strings.EqualFold(first, "false") || table.IsMissing(first) {
				numbers++
			}
		}
		if 2*numbers > len(values) { // a stray word among numbers is a fault to report
			c.Features, cells = append(c.Features, column), append(cells, values...)
		}
	}
	if required && len(c.Features) == 0 {
		return errors.New(`no column of numbers; features are a table of an id and numbers, lines of "node index:value ...", or a .npy matrix`)
	}
	c.Decimal = in.decimal(t, cells)
	return nil
}

// HasVectorCounts recognizes the first line of word2vec text: the counts of vectors and of their numbers.
func HasVectorCounts(t *table.Head) bool {
	first := t.Sample[0]
	return t.Delimiter == table.Spaces && t.Names == nil && t.Width > 2 && len(first) == 2 &&
		table.IsInteger(first[0]) && first[1] == strconv.Itoa(t.Width-1)
}

// checkIDFeatures warns of features that seem to be other ids of the nodes. A table of nodes that has
// no other column of numbers gives no features.
func (in *inference) checkIDFeatures(t *table.Head, c *NodeLayout, wanted Want) {
	ids := slices.DeleteFunc(slices.Clone(c.Features[:min(len(c.Features), comparedColumns)]), func(column int) bool {
		p := newProfile(t, column)
		return !p.whole || !p.unique() || !endsInID(p.name) && !among(normal(p.name), idNames+" code number") &&
			(len(p.cells) < patternRows || !table.Counts(p.cells))
	})
	switch {
	case len(ids) == 0 && len(c.Features) == 1 && wanted == WantAll:
		if p := newProfile(t, c.Features[0]); p.whole && p.unique() && (len(p.cells) >= patternRows || strings.HasSuffix(p.name, "id")) {
			in.note("warning: took %s as the only feature, though it may be an id; if the edges use it, choose it with --id-column", t.ColumnName(p.column))
		}
	case len(ids) == 0:
	case len(ids) == len(c.Features) && wanted == WantAll:
		c.Features = nil
		in.note("warning: took %s for ids, not features; if the edges use them, choose one with --id-column, and for features use --features", t.ColumnNames(ids))
	default:
		in.note("warning: took %s as features, though they look like ids", t.ColumnNames(ids))
	}
}
