package features

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Stored models hold the indices of terms, so the hash, the terms' spellings and the ranges may never change.

// maxCategory is the most bytes of a text that is also a term as a whole, which tells "C++" from "C#".
const maxCategory = 32

// A number or a time is in one range of each width, so that nearer values share more terms.
var (
	octavesPerRange = [4]float64{1, 1.0 / 8, 1.0 / 64, 1.0 / 512}
	daysPerRange    = [4]float64{2922, 365.25, 56, 7}
)

// rangeValue gives the four terms of a number the length of one word.
const rangeValue = 0.5

type term struct {
	index uint32
	value float32
}

// An encoding collects the terms of one node.
type encoding struct {
	Encoder
	property string
	terms    []term
}

// encode returns the terms of the named properties, by ascending index.
func (e Encoder) encode(names []string, properties map[string]any) []term {
	en := encoding{Encoder: e}
	for i, name := range names {
		en.property = name
		if x, isNumber := number(properties[name]); isNumber && e.Exact {
			en.put(First+uint32(i), "", float32(min(max(x, -math.MaxFloat32), math.MaxFloat32)))
			en.add("is set", 1) // which tells 0 from no value
		} else {
			en.addValue(properties[name])
		}
	}
	slices.SortStableFunc(en.terms, func(a, b term) int { return cmp.Compare(a.index, b.index) })
	merged := en.terms[:0]
	for _, t := range en.terms {
		if last := len(merged) - 1; last >= 0 && merged[last].index == t.index {
			merged[last].value += t.value
		} else {
			merged = append(merged, t)
		}
	}
	return merged
}

// number returns a number as it is, and a time in days since 1970.
func number(value any) (x float64, ok bool) {
	switch value := value.(type) {
	case int64:
		return float64(value), true
	case float64:
		return value, true
	case time.Time:
		return float64(value.Unix()) / (24 * 60 * 60), true
	}
	return 0, false
}

func (en *encoding) addValue(value any) {
	x, _ := number(value)
	switch value := value.(type) {
	case string:
		en.addText(value)
	case bool:
		en.add(strconv.FormatBool(value), 1)
	case int64, float64:
		for i, width := range octavesPerRange {
			en.add(fmt.Sprintf("range %d %t %.0f", i, x < 0, math.Floor(math.Log2(math.Abs(x))/width)), rangeValue)
		}
	case time.Time:
		for i, width := range daysPerRange {
			en.add(fmt.Sprintf("period %d %.0f", i, math.Floor(x/width)), rangeValue)
		}
	case []any:
		for _, item := range value {
			en.addValue(item)
		}
	}
}

// addText adds each run of letters and digits in lower case. An ideograph is a word by itself.
func (en *encoding) addText(text string) {
	text = strings.ToLower(strings.TrimSpace(text))
	start, whole := 0, text != "" && len(text) <= maxCategory
	endWord := func(end, next int) {
		if start < end {
			en.add(text[start:end], 1)
			whole = whole && end-start < len(text)
		}
		start = next
	}
	for at, r := range text {
		next := min(at+len(string(r)), len(text))
		switch {
		case unicode.Is(unicode.Han, r):
			endWord(at, at)
			endWord(next, next)
		case !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r):
			endWord(at, next)
		}
	}
	endWord(len(text), 0)
	if whole {
		en.add(text, 1)
	}
}

func (en *encoding) add(text string, value float32) {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(en.property + "\x00" + text))
	sum := hash.Sum64()
	en.put(firstTerm+uint32((sum^sum>>32)%buckets), text, value)
}

func (en *encoding) put(index uint32, text string, value float32) {
	en.terms = append(en.terms, term{index, value})
	if en.Name != nil {
		en.Name(index, en.property, text)
	}
}
