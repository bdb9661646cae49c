package input

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// What a column is for is told from a table's first rows, but it may be empty there, and a JSON key
// may be missing. So a file is looked through once beforehand for the first value of each such column.
// A pipe cannot be, and there a late value that might have mattered is an error.

// Again opens the file once more from its start, or returns nil if that cannot be done. Close its File after use.
func (in *Input) Again() *Input {
	second := newInput(in.Ctx, in.given)
	second.File = in.File.Reopen()
	if second.File == nil || second.recognize() != nil {
		return nil
	}
	return second
}

func (in *Input) jsonLines(optional []string) (*table.Table, error) {
	var keys table.Keys
	choices := []string{in.Source, in.Target, in.ID, in.Weight, in.TypeColumn, in.TimeColumn, in.Label}
	if second := in.Again(); second != nil && second.Lines != nil {
		keys = table.ScanKeys(second.Lines, slices.Concat(choices, in.Properties)...)
	}
	for _, chosen := range choices[3:] {
		if keys == nil && chosen != "" && chosen != "none" && !table.IsInteger(chosen) && !in.inSample(chosen) {
			optional = append(optional, chosen)
		}
	}
	return keys.JSONLines(in.Lines, optional...)
}

// inSample reports whether the first JSON objects have a key in any letter case.
func (in *Input) inSample(name string) bool {
	t, err := table.JSONLines(in.Lines.Peek())
	return err != nil || slices.ContainsFunc(t.Names, func(key string) bool { return strings.EqualFold(key, name) })
}

// findLateValues completes t.Late, or for a pipe sets a watch on the rows. optional are names that the reader
// takes although they are empty at first.
func (in *Input) findLateValues(t *table.Table, layout table.Layout, optional []string) {
	if t.Names == nil || len(t.Sample) == 0 || in.Array != nil {
		return
	}
	blank := slices.DeleteFunc(t.Columns(), func(i int) bool {
		return t.Late[i] != "" || slices.ContainsFunc(t.Sample, func(row []string) bool { return table.Cell(row, i) != "" })
	})
	if !in.File.CanReopen() {
		in.watchLateValues(t, blank, optional)
		return
	}
	if len(blank) == 0 || in.Format == formats.JSONLines {
		return
	}
	late := map[int]string{}
	in.scan(t, layout, optional, func(row []string) bool {
		blank = slices.DeleteFunc(blank, func(i int) bool {
			late[i] = strings.Clone(table.Cell(row, i))
			return late[i] != ""
		})
		return len(blank) > 0
	})
	t.Late = late
}

// scan shows a table's rows to more until that returns false, and leaves the table where it is. It shows none of a pipe's.
func (in *Input) scan(t *table.Table, layout table.Layout, optional []string, more func(row []string) bool) {
	second := in.Again()
	if second == nil {
		return
	}
	defer second.File.Close()
	rest, err := second.openTable(layout, optional)
	if err != nil || rest.Next == nil || !slices.Equal(rest.Names, t.Names) {
		return
	}
	_ = rest.Each(func(row []string) error { // a fault comes again in its turn
		if !more(row) {
			return io.EOF
		}
		return nil
	})
}

// findDateOrder completes t.Further, if the first times leave open whether the day or the month comes first.
func (in *Input) findDateOrder(t *table.Table, layout table.Layout, optional []string) {
	column, _ := infer.ChosenColumn(&t.Head, "", in.TimeColumn) // inference reports a bad choice
	orders := table.DateOrders(t.Values(column))
	if in.TimeFormat != "" || len(orders) < 2 {
		return
	}
	last := ""
	in.scan(t, layout, optional, func(row []string) bool {
		if cell := table.Cell(row, column); cell != last {
			last = cell
			if fewer := table.FittingOrders(orders, cell); len(fewer) > 0 && len(fewer) < len(orders) {
				orders, t.Further = fewer, append(t.Further, strings.Clone(cell))
			}
		}
		return len(orders) > 1
	})
}

func (in *Input) watchLateValues(t *table.Table, blank []int, optional []string) {
	const mostNotes = 8
	seen := map[string]bool{}
	forEdges := slices.Contains(optional, "weight")
	t.Unseen = func(name, cell string) error {
		switch {
		case seen[name] || cell == "":
		case in.Choices().LateValueMatters(name, cell, forEdges):
			return fmt.Errorf("%.40q has its first value here, too late to be taken from a pipe; save the input as a file", name)
		case len(seen) < mostNotes:
			seen[name] = true
			in.Note("ignored %.40q, which is empty in the first rows", name)
		}
		return nil
	}
	taken := []string{in.Weight, in.TypeColumn, in.TimeColumn, in.Label, "kind", "label", "split"}
	for _, property := range in.Properties {
		name, _ := infer.CutPropertyType(property)
		taken = append(taken, name)
	}
	taken = append(taken, infer.ExportedEdgeColumns(t.Names)...)
	if in.Format == formats.JSONLines {
		taken = append(taken, optional...)
	}
	blank = slices.DeleteFunc(blank, func(i int) bool {
		return slices.Contains(taken, infer.AllProperties) || slices.ContainsFunc(taken, func(name string) bool {
			return strings.EqualFold(name, t.Names[i]) || name == fmt.Sprint(i+1)
		})
	})
	if next := t.Next; len(blank) > 0 {
		t.Next = func() ([]string, error) {
			row, err := next()
			for _, i := range blank {
				if cell := table.Cell(row, i); err == nil && cell != "" {
					err = t.Unseen(t.Names[i], cell)
				}
			}
			return row, err
		}
	}
}
