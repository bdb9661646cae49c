package table

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// ParseWeight reads a number that is not negative, or the weight in networkx's attributes.
func ParseWeight(cell string, decimal Decimal) (float64, error) {
	weight, err := ParseSignedWeight(cell, decimal)
	if weight < 0 {
		return 0, fmt.Errorf("%w: weight %v is negative", limits.ErrInvalid, weight)
	}
	return weight, err
}

// ParseSignedWeight is ParseWeight for a number of either sign.
func ParseSignedWeight(cell string, decimal Decimal) (float64, error) {
	if IsAttributes(cell) {
		cell, decimal = attributeWeight(cell), '.'
	}
	if cell == "" {
		return 0, errors.New("the weight is missing")
	}
	weight, err := decimal.Parse(cell)
	if err != nil && Undress(cell) != cell && IsNumber(Undress(cell)) {
		weight, err = decimal.Parse(Undress(cell))
	}
	switch {
	case err != nil:
		return 0, fmt.Errorf("weight %w", err)
	case math.IsNaN(weight) || math.IsInf(weight, 0):
		return 0, fmt.Errorf("%w: weight %.40s is not finite", limits.ErrInvalid, cell)
	case weight == 0 && underflows(cell):
		return 0, fmt.Errorf("%w: weight %.40s is too small to hold", limits.ErrInvalid, cell)
	case weight == 0:
		return 0, nil
	}
	return weight, limits.Weight(math.Abs(weight))
}

// underflows reports whether a number that parsed as zero is written as another.
func underflows(cell string) bool {
	digits, _, _ := strings.Cut(strings.ToLower(cell), "e")
	return strings.ContainsAny(digits, "123456789")
}

// IsAttributes recognizes a Python dict, as networkx writes for an edge.
func IsAttributes(cell string) bool {
	return len(cell) >= 2 && cell[0] == '{' && cell[len(cell)-1] == '}'
}

// attributeWeight returns the text of the outermost "weight" in a Python dict, or "1".
func attributeWeight(dict string) string {
	depth, start := 0, 1
	var quote byte
	for i := 0; i < len(dict); i++ {
		switch c := dict[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '{' || c == '[' || c == '(':
			depth++
		case depth == 1 && (c == ',' || c == '}'):
			key, value, _ := strings.Cut(dict[start:i], ":")
			if strings.EqualFold(strings.Trim(key, ` '"`), "weight") {
				if _, inner, wrapped := strings.Cut(value, "("); wrapped { // np.float64(2.5)
					value = inner
				}
				return strings.Trim(value, ` '")`)
			}
			start = i + 1
		case c == '}' || c == ']' || c == ')':
			depth--
		}
	}
	return "1"
}
