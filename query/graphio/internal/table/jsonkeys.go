package table

import (
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// Keys holds the first value of each key of a file's JSON objects, empty ones aside.
type Keys map[string]any

// ScanKeys finds the keys of all the objects in JSON Lines. It decodes only the lines that bring
// something new, and stops at a fault, to be met again in its turn.
func ScanKeys(lines *Lines) Keys {
	keys := Keys{}
	settled := map[string]bool{} // as they are spelled
	_ = lines.Each("#/", func(line string) error {
		news := false
		eachFilledKey(line, func(key string) {
			if !settled[key] {
				news, settled[strings.Clone(key)] = true, true
			}
		})
		if !news {
			return nil
		}
		record, err := decodeRecord(trim(line))
		object, _ := record.(map[string]any)
		for key, value := range object {
			if keys[key] == nil && cellOf(value) != "" {
				keys[key] = value
			}
		}
		if len(settled) > limits.MaxColumns {
			return errTooManyKeys
		}
		return err
	})
	return keys
}

// eachFilledKey calls use on the outermost keys in a line whose values are not null, "" or [].
func eachFilledKey(line string, use func(key string)) {
	var depth, start, end int // the last string lies from start to end
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '"':
			for start, i = i+1, i+1; i < len(line) && line[i] != '"'; i++ {
				if line[i] == '\\' {
					i++
				}
			}
			end = i
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ':':
			if depth == 1 && start > 0 && !startsEmpty(strings.TrimLeft(line[i+1:], " \t")) {
				use(line[start:end])
			}
			start = 0
		}
	}
}

func startsEmpty(value string) bool {
	if list, ok := strings.CutPrefix(value, "["); ok {
		return strings.HasPrefix(strings.TrimLeft(list, " \t"), "]")
	}
	return strings.HasPrefix(value, "null") || strings.HasPrefix(value, `""`)
}
