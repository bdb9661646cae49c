package infer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// findLabels settles how the cells of the column of labels are read, and asks if they seem to be lists.
func (in *inference) findLabels(t *table.Head, c *NodeLayout, exported bool) error {
	cells, name := t.Values(c.Label), table.Cell(t.Names, c.Label)
	c.codes = slices.ContainsFunc(cells, func(cell string) bool {
		return cell != "NA" && len(cell) <= len("EMEA") && strings.Trim(cell, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" && len(cell) > 1 && !table.IsNull(cell)
	})
	switch {
	case in.LabelSeparator != "":
		c.LabelSeparator = in.LabelSeparator
	case exported:
		c.LabelSeparator = "none"
	case strings.HasSuffix(name, ":LABEL"):
		c.LabelSeparator = "semicolon"
	case strings.HasSuffix(name, ":token_seq"):
		c.LabelSeparator = "space"
	}
	for _, separator := range []string{"|", ";", ","} {
		has := func(cell string) bool {
			return strings.Contains(cell, separator) && !strings.HasPrefix(cell, table.ListMark)
		}
		if c.LabelSeparator == "" && slices.ContainsFunc(cells, has) && (separator != "," || shareItems(cells, separator)) {
			row := firstRow(t, c.Label, has)
			return show(t, row, askLabels(table.Cell(t.Sample[row], c.Label), separator))
		}
	}
	return nil
}

// shareItems reports whether two different cells have an item in common.
func shareItems(cells []string, separator string) bool {
	owners := map[string]string{}
	for _, cell := range cells {
		for _, item := range table.SplitList(cell, separator) {
			if owner, seen := owners[item]; seen && owner != cell {
				return true
			}
			owners[item] = cell
		}
	}
	return false
}

func askLabels(cell, separator string) *question.Question {
	return question.New(fmt.Errorf("%.40q may be several labels", cell),
		question.If("a cell may hold several labels", "--label-separator "+question.Quote(separator)), question.If("it is one", "--label-separator none"))
}

// CheckLabel takes a cell of labels from after the sample.
func (c *NodeLayout) CheckLabel(cell string) error {
	if c.LabelSeparator == "" && strings.Contains(cell, "|") && !strings.HasPrefix(cell, table.ListMark) {
		return askLabels(cell, "|")
	}
	return nil
}

// IsNull reports whether a label or a kind stands for none.
func (c *NodeLayout) IsNull(word string) bool {
	return !c.verbatim && table.IsNull(word) && word != "None" && (word != "NA" || !c.codes)
}
