package infer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// AllProperties stands, among Choices.Properties, for every column that has no other use.
const AllProperties = "all"

// A PropertyType is what a column of properties holds. The empty one is not known yet.
type PropertyType string

// The types of properties.
const (
	TextProperty  PropertyType = "text"
	BoolProperty  PropertyType = "bool"
	IntProperty   PropertyType = "int"
	FloatProperty PropertyType = "float"
	TimeProperty  PropertyType = "time"
	ListProperty  PropertyType = "list"
)

// propertyTypes are the words that may follow a column's name and a colon: ours, Neo4j's and RecBole's.
var propertyTypes = map[string]PropertyType{
	"text": TextProperty, "string": TextProperty, "token": TextProperty, "token_seq": TextProperty, "bool": BoolProperty, "boolean": BoolProperty,
	"int": IntProperty, "integer": IntProperty, "long": IntProperty, "float": FloatProperty, "double": FloatProperty,
	"time": TimeProperty, "date": TimeProperty, "datetime": TimeProperty, "list": ListProperty, "string[]": ListProperty,
}

// CutPropertyType splits a name such as price:float.
func CutPropertyType(column string) (name string, declared PropertyType) {
	if i := strings.LastIndexByte(column, ':'); i > 0 {
		if declared, ok := propertyTypes[strings.ToLower(column[i+1:])]; ok {
			return column[:i], declared
		}
	}
	return column, ""
}

// A PropertyColumn is a column of a table of nodes that is kept as a property.
type PropertyColumn struct {
	Column  int
	Name    string
	Choices []string // the items of Choices.Properties that name it; the last counts

	holds     PropertyType
	declared  bool // by the header or the options
	mark      table.Decimal
	parseTime TimeParser
	verbatim  bool // NULL is text
}

// chosenProperties finds the columns that Choices.Properties names.
func (in *inference) chosenProperties(t *table.Head) (chosen []PropertyColumn, err error) {
	for _, choice := range in.Properties {
		if choice == AllProperties {
			continue
		}
		name, declared := CutPropertyType(choice)
		column := slices.IndexFunc(t.Names, func(header string) bool { bare, _ := CutPropertyType(header); return bare == name })
		if column == Absent {
			column, err = ChosenColumn(t, "--properties", name)
		}
		switch {
		case err != nil && in.OptionalProperties:
			err = nil
			continue
		case err != nil:
			return nil, err
		case table.Cell(t.Names, column) == "":
			return nil, fmt.Errorf("--properties %s: a property takes its name from the header, which has none for it", choice)
		}
		p := in.newPropertyColumn(t, column, declared)
		p.Choices = []string{choice}
		if i := slices.IndexFunc(chosen, func(earlier PropertyColumn) bool { return earlier.Column == column }); i >= 0 {
			p.Choices, chosen = append(p.Choices, chosen[i].Choices...), slices.Delete(chosen, i, i+1)
		}
		chosen = append(chosen, p)
	}
	return chosen, nil
}

func (in *inference) newPropertyColumn(t *table.Head, column int, declared PropertyType) PropertyColumn {
	name, inHeader := CutPropertyType(t.Names[column])
	p := PropertyColumn{Column: column, Name: name, holds: cmp.Or(declared, inHeader, PropertyType(t.Declared[column])), mark: in.decimal(t, undressed(t.Values(column)))}
	p.declared, p.verbatim = p.holds != "", in.Verbatim || t.Delimiter == 0 || hasExportedColumns(t)
	if p.holds == TimeProperty {
		p.parseTime = propertyTimes(t.Values(column), in.TimeFormat)
	}
	if p.declared {
		return p
	}
	// A stray cell does not make text of a column of numbers. Parse refuses it in its turn.
	var numbers PropertyType
	values, numeric, codes := 0, 0, hasExportedColumns(t)
	var cells []string
	for _, cell := range t.Values(column) {
		cells = append(cells, table.Items(cell)...)
	}
	for _, cell := range slices.DeleteFunc(cells, isNoValue) {
		own, plain := TypeOfCell(cell), TypeOfCell(table.Undress(cell))
		p.holds, values, codes = p.holds.With(own), values+1, codes || own == TextProperty && table.IsNumber(cell) && hasDigit(cell)
		if plain == IntProperty || plain == FloatProperty || plain == "" {
			numbers, numeric = numbers.With(plain), numeric+1
		}
	}
	if p.holds == TextProperty && 2*numeric > values && !codes && numbers != "" {
		p.holds = numbers
	}
	return p
}

// propertyTimes is Times for a column that may mix years and whole dates, as dates of release do. A question
// waits for the first cell that needs its answer.
func propertyTimes(cells []string, format string) TimeParser {
	parse, unsettled := Times(cells, format)
	layouts, unix := map[int]string{}, map[int]bool{} // by the number of digits
	for _, cell := range cells {
		digits := table.IntegerID(cell)
		if layout := digitsLayout(digits); layout != "" {
			layouts[len(digits)] = layout
		} else if table.IsInteger(digits) && !isSmallNumber(digits) && strings.Trim(digits, "0") != "" {
			unix[len(digits)] = true
		}
	}
	maps.DeleteFunc(layouts, func(digits int, _ string) bool { return unix[digits] }) // some Unix times spell a date by chance
	return func(cell string) (time.Time, error) {
		if format == "" {
			digits := table.IntegerID(cell)
			switch layout := cmp.Or(digitsLayout(digits), layouts[len(digits)]); {
			case !table.IsInteger(digits), unix[len(digits)], isExcelDay(cell):
			case layout != "":
				return time.Parse(layout, digits)
			case len(layouts) > 0 && len(digits) <= len("20240131"):
				return time.Time{}, errors.New("no date, as the other numbers are")
			}
			if t, err := table.ParseTime(cell); err == nil && !table.IsNumber(cell) {
				return t, nil
			}
		}
		if unsettled != nil {
			return time.Time{}, unsettled
		}
		return parse(cell)
	}
}

// TypeOfCell takes digits for text if a number would lose some, as from the postcode 02139.
func TypeOfCell(cell string) PropertyType {
	digits := strings.TrimPrefix(cell, "-")
	_, notInt := strconv.ParseInt(cell, 10, 64)
	switch {
	case isNoValue(cell):
		return ""
	case strings.EqualFold(cell, "true"), strings.EqualFold(cell, "false"):
		return BoolProperty
	case table.IsInteger(digits) && (notInt != nil || len(digits) > 1 && digits[0] == '0'), cell[0] == '+':
		return TextProperty
	case notInt == nil:
		return IntProperty
	case table.IsNumber(cell) && strings.ContainsAny(cell, "0123456789"):
		return FloatProperty
	}
	return TextProperty
}

func undressed(cells []string) []string {
	for i, cell := range cells {
		cells[i] = table.Undress(cell)
	}
	return cells
}

func isNoValue(cell string) bool { return table.IsMissing(cell) || strings.EqualFold(cell, "nan") }

// With returns the type that holds the values of both.
func (p PropertyType) With(other PropertyType) PropertyType {
	switch {
	case p == "" || other == "" || p == other:
		return cmp.Or(p, other)
	case p == IntProperty && other == FloatProperty, p == FloatProperty && other == IntProperty:
		return FloatProperty
	}
	return TextProperty
}

// Parse returns a cell's value, or nil if it has none. A column of integers widens to floats as it must.
// Where the format has lists, the column's type is that of their items.
func (p *PropertyColumn) Parse(cell string) (any, error) {
	if !strings.HasPrefix(cell, table.ListMark) {
		return p.parseValue(cell)
	}
	if isObject(cell) {
		return nil, fmt.Errorf("property %q holds an object; it must be text, a bool, a number, a time, or a list of those", p.Name)
	}
	list := []any{}
	for _, item := range table.Items(cell) {
		if item == "" {
			continue
		}
		if p.holds == ListProperty {
			list = append(list, item)
			continue
		}
		value, err := p.parseValue(item)
		if err != nil {
			return nil, err
		}
		if value != nil {
			list = append(list, value)
		}
	}
	return list, nil
}

func isObject(cell string) bool { return strings.Contains(cell, table.ListMark+"{") }

func (p *PropertyColumn) parseValue(cell string) (value any, err error) {
	if p.declared && (p.holds == IntProperty || p.holds == FloatProperty) && !table.IsNumber(cell) {
		cell = table.Undress(cell)
	}
	if cell == "" || p.holds != TextProperty && isNoValue(cell) || !p.verbatim && table.IsSQLNull(cell) {
		return nil, nil
	}
	if !p.declared && p.holds != TextProperty {
		wider := p.holds.With(TypeOfCell(cell))
		if wider == TextProperty && p.holds != "" {
			return nil, p.mismatch(cell)
		}
		p.holds = wider
	}
	switch p.holds {
	case BoolProperty:
		value, err = strconv.ParseBool(strings.ToLower(cell))
	case IntProperty:
		value, err = strconv.ParseInt(strings.TrimSuffix(cell, ".0"), 10, 64) // pandas writes 7.0 in a column with gaps
	case TimeProperty:
		if table.IsMissingTime(cell) {
			return nil, nil
		}
		value, err = p.parseTime(cell)
		if _, asked := errors.AsType[*question.Question](err); asked {
			return nil, fmt.Errorf("property %q: %w", p.Name, err)
		}
	case ListProperty:
		value, err = table.ParseList(cell)
		if err != nil {
			return nil, fmt.Errorf("property %q: %w", p.Name, err)
		}
	case FloatProperty:
		value, err = p.mark.Parse(cell)
		if err != nil {
			return nil, fmt.Errorf("property %q: %w", p.Name, err)
		}
	default:
		value = cell
	}
	if err != nil {
		return nil, p.mismatch(cell)
	}
	return value, nil
}

func (p *PropertyColumn) mismatch(cell string) error {
	as := func(holds PropertyType) string { return "--properties " + question.Quote(p.Name+":"+string(holds)) }
	q := question.New(fmt.Errorf("property %q is of the type %s, and %.40q is not", p.Name, p.holds, cell))
	if plain := table.Undress(cell); p.holds != BoolProperty && !p.declared && !table.IsNumber(cell) && (plain == "" || table.IsNumber(plain)) {
		q.Suggestions = append(q.Suggestions, question.If("it holds numbers, with currency signs, spaces or a dash for none", as(FloatProperty)))
	}
	q.Suggestions = append(q.Suggestions, question.If("it holds text", as(TextProperty)))
	return q
}

// addOtherProperties carries out AllProperties on the columns not taken, but for objects, vectors and the rows' numbers.
func (in *inference) addOtherProperties(t *table.Head, c *NodeLayout, taken ...int) {
	if !slices.Contains(in.Properties, AllProperties) {
		return
	}
	data := dataColumns(t)
	for _, column := range without(t.Columns(), append(taken, c.propertyColumns()...)...) {
		isList := func(cell string) bool { return strings.HasPrefix(cell, table.ListMark) }
		_, isData := slices.BinarySearch(data, column)
		cells := t.Values(column)
		if table.Cell(t.Names, column) == "" || slices.ContainsFunc(cells, isObject) || !isData && table.Counts(cells) {
			continue
		}
		p := in.newPropertyColumn(t, column, "")
		if isVector := (p.holds == IntProperty || p.holds == FloatProperty) && slices.ContainsFunc(cells, isList); !isVector {
			c.Properties = append(c.Properties, p)
		}
	}
}

func (c NodeLayout) propertyColumns() (columns []int) {
	for _, p := range c.Properties {
		columns = append(columns, p.Column)
	}
	return columns
}
