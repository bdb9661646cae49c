package table

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// Keys holds the first value of each key of a file's JSON objects, empty ones aside.
type Keys map[string]any

// ScanKeys finds the keys of all the objects in JSON Lines. It decodes only the lines that bring
// something new, and stops at a fault, to be met again in its turn. Of the keys of inner objects, it finds those in wanted.
func ScanKeys(lines *Lines, wanted ...string) Keys {
	keys := Keys{}
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return !strings.Contains(name, ".") })
	settled := map[string]bool{} // as they are spelled
	_ = lines.Each("#/", func(line string) error {
		news := slices.ContainsFunc(wanted, func(name string) bool {
			return keys[name] == nil && strings.Contains(line, name[strings.LastIndexByte(name, '.')+1:]+`"`)
		})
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
		for _, name := range wanted {
			if value, _ := member(object, name); keys[name] == nil && cellOf(value) != "" {
				keys[name] = value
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

// The limits on the keys of inner objects that become columns unasked. More are data, such as ids, and not names.
const maxInnerKeys, maxInnerDepth = 256, 8

// innerKeys returns the dotted names of the plain values and lists in objects within records, apart from those in outer.
func innerKeys(records []any, outer map[string]bool) map[string]bool {
	names := map[string]bool{}
	var visit func(path string, value any, depth int)
	visit = func(path string, value any, depth int) {
		object, isObject := value.(map[string]any)
		if !isObject && depth > 1 && !outer[path[1:]] {
			names[path[1:]] = true
		}
		for key, inner := range object {
			if depth < maxInnerDepth && len(names) <= maxInnerKeys {
				visit(path+"."+key, inner, depth+1)
			}
		}
	}
	for _, record := range records {
		visit("", record, 0)
	}
	if len(names) > maxInnerKeys {
		return nil
	}
	return names
}

// member returns the value under a key, or under a dotted name such as properties.sku.
func member(object map[string]any, name string) (value any, found bool) {
	value, found = object[name]
	for i := 0; i < len(name) && !found; i++ {
		if name[i] != '.' {
			continue
		}
		if inner, isObject := object[name[:i]].(map[string]any); isObject {
			value, found = member(inner, name[i+1:])
		}
	}
	return value, found
}

// members yields an object's keys and these dotted names, each with its value.
func members(object map[string]any, inner map[string]bool) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(object)), maps.Keys(inner)) {
			if value, _ := member(object, name); !yield(name, value) {
				return
			}
		}
	}
}
