package limits

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"
)

// The limits on edge types, times, properties and the application's own values.
const (
	MaxTypes        = 4096      // named types in a graph
	maxTypeName     = 160       // bytes; with MaxTypes, so that the record of types is one small value
	MaxName         = 255       // bytes in the name of a property or a value
	MaxPropertyText = 256 << 10 // bytes in one text property
	MaxProperties   = 1_000_000 // bytes in one node's encoded properties; under Badger's threshold for its value log

	// A factor other than 0 lies in this range, so that its product with any weight is finite and positive.
	minFactor = 1e-9
	maxFactor = 1e9
)

// Name checks a text, such as the name of a type, a property or a value, which may have this many bytes.
func Name(what, name string, most int) error {
	switch {
	case name == "":
		return fmt.Errorf("%w: empty %s", ErrInvalid, what)
	case len(name) > most:
		return fmt.Errorf("%w: %s %.40q… has %d bytes; the limit is %d", ErrInvalid, what, name, len(name), most)
	case !utf8.ValidString(name):
		return fmt.Errorf("%w: %s %.40q is %w", ErrInvalid, what, name, ErrNotUTF8)
	}
	return nil
}

// TypeName checks the name of an edge type, which may be empty.
func TypeName(name string) error {
	if name == "" {
		return nil
	}
	return Name("edge type", name, maxTypeName)
}

// Factor checks an edge type's factor.
func Factor(factor float64) error {
	if factor == 0 || factor >= minFactor && factor <= maxFactor {
		return nil
	}
	return fmt.Errorf("%w: factor %v is neither 0 nor from %v to %v", ErrInvalid, factor, minFactor, maxFactor)
}

// Time checks a time, which RFC 3339 must be able to write.
func Time(t time.Time) error {
	if year := t.UTC().Year(); year < 1 || year > 9999 {
		return fmt.Errorf("%w: a time in the year %d is outside the years 1 to 9999", ErrInvalid, year)
	}
	return nil
}

// Property checks a property, and returns its value as a string, a bool, an int64, a float64, a time.Time in UTC, or
// a new []any of those. nil stays nil.
func Property(name string, value any) (any, error) {
	if err := Name("property name", name, MaxName); err != nil || value == nil {
		return nil, err
	}
	items := reflect.ValueOf(value)
	if items.Kind() != reflect.Slice && items.Kind() != reflect.Array || items.Type().Elem().Kind() == reflect.Uint8 {
		return scalar(name, value)
	}
	list := make([]any, items.Len())
	for i := range list {
		item, err := scalar(name, items.Index(i).Interface())
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
		list[i] = item
	}
	return list, nil
}

func scalar(name string, value any) (any, error) {
	if t, isTime := value.(time.Time); isTime {
		if err := Time(t); err != nil {
			return nil, fmt.Errorf("property %q: %w", name, err)
		}
		return t.UTC(), nil
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.String && v.Len() == 0:
		return "", nil
	case v.Kind() == reflect.String:
		return strings.Clone(v.String()), Name(fmt.Sprintf("the value of property %q,", name), v.String(), MaxPropertyText)
	case v.Kind() == reflect.Bool:
		return v.Bool(), nil
	case v.CanInt():
		return v.Int(), nil
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return int64(v.Uint()), nil
	case v.CanFloat() && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
		return v.Float(), nil
	}
	return nil, fmt.Errorf("%w: property %q is the %T %.40s; it must be text, a bool, a 64-bit integer, a finite number, a time, or a list of those", ErrInvalid, name, value, fmt.Sprint(value))
}
