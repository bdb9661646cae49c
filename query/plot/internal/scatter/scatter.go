// Package scatter draws named points in coloured groups, with a legend, as SVG or PNG.
package scatter

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
)

// Sizes in pixels. The dots fill a square, and the legend stands to its right.
const (
	side       = 720
	margin     = 20
	fontSize   = 14
	lineHeight = 22
	keyRadius  = 6
	textLeft   = side + 3*keyRadius
)

const maxCaption = 40 // characters of a group's name that the legend shows

// palette holds the colours of the largest groups.
var palette = []uint32{
	0x1f77b4, 0xff7f0e, 0x2ca02c, 0xd62728, 0x9467bd, 0x8c564b, 0xe377c2, 0xbcbd22,
	0x17becf, 0x222255, 0xf2c500, 0x005544, 0x9ecae1, 0x880055, 0x98df8a, 0xffb39c,
}

const (
	otherColour     = 0x808080
	ungroupedColour = 0xcccccc
)

// A Dot is a point to draw, in any units. Its Group may be empty.
type Dot struct {
	X, Y        float64
	Name, Group string
}

// A Picture is dots laid out in pixels.
type Picture struct {
	title   string
	dots    []Dot
	radius  float64
	colours map[string]color.NRGBA // by group
	legend  []entry
}

type entry struct {
	caption string
	colour  color.NRGBA
}

// New lays out the dots, at one scale on both axes. title heads the legend, which a picture
// without groups lacks.
func New(title string, dots []Dot) *Picture {
	p := &Picture{title: title, dots: slices.Clone(dots), radius: min(5, max(1.2, 140/math.Sqrt(float64(len(dots)))))}
	left, right, low, high := math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)
	sizes := map[string]int{}
	for _, dot := range dots {
		left, right, low, high = min(left, dot.X), max(right, dot.X), min(low, dot.Y), max(high, dot.Y)
		sizes[dot.Group]++
	}
	scale := (side - 2*margin) / cmp.Or(max(right-left, high-low), 1)
	for i := range p.dots {
		dot := &p.dots[i]
		dot.X, dot.Y = side/2+scale*(dot.X-(left+right)/2), side/2-scale*(dot.Y-(low+high)/2)
	}
	// Dots without a group go underneath.
	slices.SortStableFunc(p.dots, func(a, b Dot) int { return min(len(a.Group), 1) - min(len(b.Group), 1) })
	p.colour(sizes)
	return p
}

// colour gives the largest groups a colour each, in the order of their names, and the rest one grey.
func (p *Picture) colour(sizes map[string]int) {
	ungrouped := sizes[""]
	delete(sizes, "")
	if len(sizes) == 0 {
		p.colours = map[string]color.NRGBA{"": opaque(palette[0])}
		return
	}
	p.colours = map[string]color.NRGBA{"": opaque(ungroupedColour)}
	list := func(name string, size int, colour uint32) {
		p.legend = append(p.legend, entry{fmt.Sprintf("%s (%d)", name, size), opaque(colour)})
	}
	groups := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(sizes[b]-sizes[a], cmp.Compare(a, b)) })
	shown := min(len(groups), len(palette))
	slices.Sort(groups[:shown])
	for i, group := range groups[:shown] {
		p.colours[group] = opaque(palette[i])
		list(caption(group), sizes[group], palette[i])
	}
	others := 0
	for _, group := range groups[shown:] {
		p.colours[group], others = opaque(otherColour), others+sizes[group]
	}
	if others > 0 {
		list(fmt.Sprintf("%d more", len(groups)-shown), others, otherColour)
	}
	if ungrouped > 0 {
		list("no "+p.title, ungrouped, ungroupedColour)
	}
}

// caption returns a name short enough for the legend, on one line.
func caption(name string) string {
	if runes := []rune(name); len(runes) > maxCaption {
		name = string(runes[:maxCaption-1]) + "…"
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, name)
}

func opaque(rgb uint32) color.NRGBA {
	return color.NRGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 0xff}
}

// width returns the picture's width, given that of a text.
func (p *Picture) width(measure func(string) int) int {
	if p.legend == nil {
		return side
	}
	widest := measure(p.title)
	for _, e := range p.legend {
		widest = max(widest, measure(e.caption))
	}
	return textLeft + widest + margin
}

// baseline returns the height of a line of the legend; the title's is line 0.
func baseline(line int) int { return margin + fontSize + line*lineHeight }

// key returns the centre of the dot that stands before a line of the legend.
func key(line int) (x, y float64) { return side + keyRadius, float64(baseline(line) - fontSize/3) }
