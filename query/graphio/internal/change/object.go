package change

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A parser reads lines until one is bad. It keeps one JSON decoder for all, which costs as much to make as to use.
type parser struct {
	line    strings.Reader
	decoder *json.Decoder
}

// decodeLine decodes a line that holds one JSON value. Numbers keep their digits, as json.Number.
func (p *parser) decodeLine(line string) (value any, err error) {
	if !utf8.ValidString(line) {
		return nil, errors.New("the line is not UTF-8; save the file as UTF-8")
	}
	if p.decoder == nil {
		p.decoder = json.NewDecoder(&p.line)
		p.decoder.UseNumber()
	}
	p.line.Reset(line)
	start := p.decoder.InputOffset()
	if err := p.decoder.Decode(&value); err != nil {
		return nil, fmt.Errorf("not JSON Lines, which has one whole object a line: %s", err.Error())
	}
	if rest := line[p.decoder.InputOffset()-start:]; rest != "" {
		return nil, fmt.Errorf("not JSON Lines: %.20q follows the object", rest)
	}
	return value, nil
}

// jsonObject reads the members of a decoded object, and keeps the first fault, so that a caller checks
// once. A member that is null counts as absent.
type jsonObject struct {
	members map[string]any
	err     error
}

func (o *jsonObject) fail(err error) { o.err = cmp.Or(o.err, err) }

func (o *jsonObject) has(key string) bool { return o.members[key] != nil }

// firstOf returns the first of the keys that the object has, or "".
func (o *jsonObject) firstOf(keys []string) string {
	if i := slices.IndexFunc(keys, o.has); i >= 0 {
		return keys[i]
	}
	return ""
}

// wrongType records that what, which has this value, should be something else.
func (o *jsonObject) wrongType(what string, value any, wanted string) {
	text, _ := json.Marshal(value) // it was just decoded
	o.fail(fmt.Errorf("%s is %.40s; it must be %s", what, text, wanted))
}

// asText returns a string, or the digits of a number.
func asText(value any) (text string, ok bool) {
	if number, isNumber := value.(json.Number); isNumber {
		return string(number), true
	}
	text, ok = value.(string)
	return text, ok
}

func (o *jsonObject) text(key string) string {
	text, ok := asText(o.members[key])
	if !ok && o.has(key) {
		o.wrongType(strconv.Quote(key), o.members[key], "a string or a number")
	}
	return text
}

// texts reads a list of texts, or one alone.
func (o *jsonObject) texts(key string) (texts []string) {
	items, isList := o.members[key].([]any)
	if !isList && o.has(key) {
		items = []any{o.members[key]}
	}
	for _, item := range items {
		text, ok := asText(item)
		if !ok {
			o.wrongType(strconv.Quote(key), o.members[key], "a list of strings or numbers")
			break
		}
		texts = append(texts, text)
	}
	return texts
}

func (o *jsonObject) boolean(key string) bool {
	value, ok := o.members[key].(bool)
	if !ok && o.has(key) {
		o.wrongType(strconv.Quote(key), o.members[key], "true or false")
	}
	return value
}

// number reads a value of what, which may be in quotes, as a float of this many bits.
func (o *jsonObject) number(what string, value any, bits int) float64 {
	text, _ := asText(value)
	number, err := strconv.ParseFloat(text, bits)
	if err != nil {
		o.wrongType(what, value, fmt.Sprintf("a number that fits in %d bits", bits))
	}
	return number
}

// each calls visit on the members of the object under key, by name.
func (o *jsonObject) each(key string, visit func(name string, value any)) {
	members, ok := o.members[key].(map[string]any)
	if !ok && o.has(key) {
		o.wrongType(strconv.Quote(key), o.members[key], "an object")
	}
	if len(members) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		visit(name, members[name])
	}
}
