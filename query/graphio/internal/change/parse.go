package change

import (
	"fmt"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// Parse is Scan for a text that is in memory.
func Parse(text string) (changes []Change, err error) {
	number, p := 0, parser{}
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		c, err := p.parse(line)
		if err != nil {
			return nil, fmt.Errorf("%w: line %d: %w", limits.ErrInvalid, number, err)
		}
		c.Line = number
		changes = append(changes, c)
	}
	return changes, nil
}
