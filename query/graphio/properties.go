package graphio

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// allProperties, among Options.Properties, stands for every column that has no other use.
const allProperties = "all"

// A propertyType is what a column of properties holds. The empty one is not known yet.
type propertyType string

const (
	textProperty  propertyType = "text"
	boolProperty  propertyType = "bool"
	intProperty   propertyType = "int"
	floatProperty propertyType = "float"
)

// propertyTypes are the words that may follow a column's name and a colon: ours, Neo4j's and RecBole's.
var propertyTypes = map[string]propertyType{
	"text": textProperty, "string": textProperty, "token": textProperty, "bool": boolProperty, "boolean": boolProperty,
	"int": intProperty, "integer": intProperty, "long": intProperty, "float": floatProperty, "double": floatProperty,
}

func cutPropertyType(column string) (name string, declared propertyType) {
	if i := strings.LastIndexByte(column, ':'); i > 0 {
		if declared, ok := propertyTypes[strings.ToLower(column[i+1:])]; ok {
			return column[:i], declared
		}
	}
	return column, ""
}

// propertyColumn is a column of a table of nodes that is kept as a property.
type propertyColumn struct {
	column   int
	name     string
	holds    propertyType
	declared bool // by the header or the options
	mark     table.Decimal
}

// chosenProperties finds the columns that Options.Properties names.
func (in *input) chosenProperties(t *table.Table) (chosen []propertyColumn, err error) {
	for _, choice := range in.Properties {
		if choice == allProperties {
			continue
		}
		name, declared := cutPropertyType(choice)
		column := slices.IndexFunc(t.Names, func(header string) bool { bare, _ := cutPropertyType(header); return bare == name })
		if column == absent {
			column, err = chosenColumn(t, "--properties", name)
		}
		switch {
		case err != nil && in.sharedProperties != nil: // another table may have it
			err = nil
			continue
		case err != nil:
			return nil, err
		case table.Cell(t.Names, column) == "":
			return nil, fmt.Errorf("--properties %s: a property takes its name from the header, which has none for it", choice)
		case in.sharedProperties != nil:
			in.sharedProperties[choice] = true
		}
		chosen = append(chosen, in.newPropertyColumn(t, column, declared))
	}
	return chosen, nil
}

func (in *input) newPropertyColumn(t *table.Table, column int, declared propertyType) propertyColumn {
	name, inHeader := cutPropertyType(t.Names[column])
	p := propertyColumn{column: column, name: name, holds: cmp.Or(declared, inHeader), mark: in.decimal(t, t.Values(column))}
	if p.declared = p.holds != ""; p.declared {
		return p
	}
	if p.holds = propertyType(t.Declared[column]); p.holds != "" {
		p.declared = true
		return p
	}
	for _, cell := range t.Values(column) {
		p.holds = p.holds.with(typeOfCell(cell))
	}
	return p
}

// typeOfCell takes digits for text if a number would lose some, as from the postcode 02139.
func typeOfCell(cell string) propertyType {
	digits := strings.TrimPrefix(cell, "-")
	_, notInt := strconv.ParseInt(cell, 10, 64)
	switch {
	case isNoValue(cell):
		return ""
	case strings.EqualFold(cell, "true"), strings.EqualFold(cell, "false"):
		return boolProperty
	case table.IsInteger(digits) && (notInt != nil || len(digits) > 1 && digits[0] == '0'), cell[0] == '+':
		return textProperty
	case notInt == nil:
		return intProperty
	case table.IsNumber(cell) && strings.ContainsAny(cell, "0123456789"):
		return floatProperty
	}
	return textProperty
}

func isNoValue(cell string) bool { return table.IsMissing(cell) || strings.EqualFold(cell, "nan") }

// with returns the type that holds the values of both.
func (p propertyType) with(other propertyType) propertyType {
	switch {
	case p == "" || other == "" || p == other:
		return cmp.Or(p, other)
	case p == intProperty && other == floatProperty, p == floatProperty && other == intProperty:
		return floatProperty
	}
	return textProperty
}

// parse returns a cell's value, or nil if it has none.
func (p *propertyColumn) parse(cell string) (value any, err error) {
	if strings.HasPrefix(cell, table.ListMark) {
		return nil, fmt.Errorf("property %q is a list or an object; it must be text, a bool or a number", p.name)
	}
	if cell == "" || p.holds != textProperty && isNoValue(cell) {
		return nil, nil
	}
	if !p.declared && p.holds != textProperty {
		wider := p.holds.with(typeOfCell(cell))
		if wider == textProperty && p.holds != "" {
			return nil, p.mismatch(cell)
		}
		p.holds = wider
	}
	switch p.holds {
	case boolProperty:
		value, err = strconv.ParseBool(strings.ToLower(cell))
	case intProperty:
		value, err = strconv.ParseInt(strings.TrimSuffix(cell, ".0"), 10, 64) // pandas writes 7.0 in a column with gaps
	case floatProperty:
		if value, err = p.mark.Parse(cell); err != nil {
			return nil, fmt.Errorf("property %q: %w", p.name, err)
		}
	default:
		value = cell
	}
	if err != nil {
		return nil, p.mismatch(cell)
	}
	return value, nil
}

func (p *propertyColumn) mismatch(cell string) error {
	return fmt.Errorf("property %q is of the type %s, and %.40q is not; --properties %s keeps the column as text",
		p.name, p.holds, cell, shellWord(p.name+":text"))
}

// addOtherProperties carries out allProperties on the columns not taken, but for lists and the rows' numbers.
func (in *input) addOtherProperties(t *table.Table, c *nodeColumns, taken ...int) {
	if !slices.Contains(in.Properties, allProperties) {
		return
	}
	data := dataColumns(t)
	for _, column := range without(t.Columns(), append(taken, c.propertyColumns()...)...) {
		isList := func(cell string) bool { return strings.HasPrefix(cell, table.ListMark) }
		_, isData := slices.BinarySearch(data, column)
		if cells := t.Values(column); table.Cell(t.Names, column) != "" && !slices.ContainsFunc(cells, isList) && (isData || !table.Counts(cells)) {
			c.properties = append(c.properties, in.newPropertyColumn(t, column, ""))
		}
	}
}

func (in *input) setProperties(id string, row []string, columns []propertyColumn) error {
	for i := range columns {
		value, err := columns[i].parse(table.Cell(row, columns[i].column))
		if err == nil && value != nil {
			err = in.sink.SetProperty(id, columns[i].name, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c nodeColumns) propertyColumns() (columns []int) {
	for _, p := range c.properties {
		columns = append(columns, p.column)
	}
	return columns
}
