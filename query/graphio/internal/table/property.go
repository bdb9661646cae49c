package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// PropertyOfJSON converts a value that was decoded with json.Number to a property's. A number written without a point
// or an exponent is an integer, and a time is written {"time": "2024-01-31"}.
func PropertyOfJSON(value any) (any, error) {
	items, isList := value.([]any)
	if !isList {
		return scalarOfJSON(value)
	}
	list := make([]any, len(items))
	for i, item := range items {
		scalar, err := scalarOfJSON(item)
		if err != nil {
			return nil, err
		}
		list[i] = scalar
	}
	return list, nil
}

func scalarOfJSON(value any) (any, error) {
	switch value := value.(type) {
	case nil, string, bool:
		return value, nil
	case json.Number:
		if integer, err := value.Int64(); err == nil {
			return integer, nil
		}
		if !strings.ContainsAny(string(value), ".eE") {
			return nil, errors.New("it must be an integer that fits in 64 bits, or in quotes")
		}
		if float, err := value.Float64(); err == nil {
			return float, nil
		}
		return nil, errors.New("it must be a number that fits in 64 bits")
	case map[string]any:
		if len(value) == 1 && value["time"] != nil {
			return ParseTime(fmt.Sprint(value["time"]))
		}
	}
	return nil, errors.New(`it must be a string, a number, true, false, null, a time such as {"time": "2024-01-31"}, or a list of those`)
}

// PropertyAsJSON undoes PropertyOfJSON.
func PropertyAsJSON(value any) any {
	switch value := value.(type) {
	case float64:
		return json.Number(PropertyText(value))
	case time.Time:
		return map[string]string{"time": PropertyText(value)}
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = PropertyAsJSON(item)
		}
		return items
	}
	return value
}

// PropertyText spells a property for a cell. A float does not read back as an integer, and a list is JSON.
func PropertyText(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case float64:
		text := strconv.FormatFloat(value, 'g', -1, 64)
		if !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
		return text
	case time.Time:
		return value.Format(time.RFC3339Nano)
	case []any:
		text, _ := json.Marshal(PropertyAsJSON(value)) // stored numbers are finite
		return string(text)
	}
	return fmt.Sprint(value)
}

// ParseList reads a cell that holds a JSON list, or texts with | or ; between them.
func ParseList(cell string) (any, error) {
	if !strings.HasPrefix(cell, "[") {
		items := []any{}
		for item := range strings.FieldsFuncSeq(cell, func(r rune) bool { return r == '|' || r == ';' }) {
			if text := strings.TrimSpace(item); text != "" {
				items = append(items, text)
			}
		}
		return items, nil
	}
	var items []any
	decoder := json.NewDecoder(strings.NewReader(cell))
	decoder.UseNumber()
	if decoder.Decode(&items) != nil || int(decoder.InputOffset()) < len(strings.TrimSpace(cell)) {
		return nil, fmt.Errorf(`%.40q is not a JSON list such as ["a", "b"]`, cell)
	}
	return PropertyOfJSON(items)
}
