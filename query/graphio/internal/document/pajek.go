package document

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// pajekCaption is the attribute for the text that follows a vertex's number.
const pajekCaption = "caption"

type pajek struct {
	*Graph
	section   string      // in lower case, without its star
	vertices  int         // as the file counts them; -1 before it does
	firstMode int         // how many of them are on one side of a two-mode network, or 0
	relation  []Attribute // the type that the section's heading gives its edges
	relations map[string]string
	cells     int // read so far in a matrix
}

// Pajek parses a Pajek network, or a project file that holds one.
func Pajek(g *Graph) error {
	p := &pajek{Graph: g, vertices: -1, relations: map[string]string{}}
	g.Captions, g.NamedBy = true, []string{pajekCaption}
	err := g.text.lines().Each("%", func(line string) error {
		words, err := pajekWords(line)
		switch {
		case line[0] == '*' && len(words) > 0:
			return p.heading(words)
		case err != nil:
			return err
		}
		return p.row(words)
	})
	switch {
	case err != nil:
		return err
	case p.vertices < 0:
		return errors.New("the file has no *Vertices, with which a Pajek network starts")
	}
	return p.endSection()
}

func (p *pajek) heading(words []string) (err error) {
	if err := p.endSection(); err != nil {
		return err
	}
	name := strings.ToLower(words[0][1:])
	switch name {
	case "network":
	case "vertices":
		if p.section == "skipped" {
			return nil
		}
		err = p.count(words[1:])
	case "arcs", "edges", "arcslist", "edgeslist", "matrix":
		if p.vertices < 0 {
			return fmt.Errorf("%s comes before *Vertices", words[0])
		}
		p.relation = nil
		if len(words) > 1 && strings.HasPrefix(words[1], ":") { // *Arcs :2 "likes"
			number := words[1][1:]
			if len(words) > 2 {
				p.relations[number] = words[len(words)-1]
			}
			p.relation = p.relationOf(number)
		}
	case "partition", "vector", "permutation", "cluster", "hierarchy":
		p.note("ignored the *" + name + " of the project")
		name = "skipped"
	default:
		return fmt.Errorf("the section %.40s is not read; save the network with *Arcs and *Edges", words[0])
	}
	p.section, p.cells = name, 0
	return err
}

func (p *pajek) relationOf(number string) []Attribute {
	if name, named := p.relations[number]; named {
		return []Attribute{{"relation", name}}
	}
	return []Attribute{{"relation", number}}
}

func (p *pajek) count(words []string) (err error) {
	if p.vertices >= 0 {
		return errSeveralGraphs
	}
	if len(words) > 0 {
		p.vertices, err = strconv.Atoi(words[0])
	}
	if len(words) > 1 && err == nil && !strings.HasPrefix(words[1], "%") {
		p.firstMode, err = strconv.Atoi(words[1])
	}
	if err != nil || p.vertices < 0 || p.firstMode < 0 || p.firstMode > p.vertices {
		return errors.New("*Vertices needs the number of vertices, and may add how many are of the first mode")
	}
	return nil
}

func (p *pajek) endSection() error {
	if rows, columns := p.shape(); p.section == "matrix" && (p.cells > 0 || rows > 0) && (columns == 0 || p.cells/columns != rows || p.cells%columns != 0) {
		return fmt.Errorf("the matrix has %d numbers, not %d rows of %d", p.cells, rows, columns)
	}
	if p.section != "vertices" {
		return nil
	}
	// A vertex needs no line of its own.
	if unlisted := p.vertices - len(p.Nodes); unlisted > freeItems {
		return fmt.Errorf("*Vertices counts %d that it does not list; the limit is %d", unlisted, freeItems)
	}
	for number := 1; len(p.Nodes) < p.vertices; number++ {
		if key := strconv.Itoa(number); !p.declares(key) {
			if err := p.vertex([]string{key}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pajek) shape() (rows, columns int) {
	if p.firstMode > 0 {
		return p.firstMode, p.vertices - p.firstMode
	}
	return p.vertices, p.vertices
}

func (p *pajek) row(words []string) error {
	directed := strings.HasPrefix(p.section, "arcs")
	switch p.section {
	case "skipped":
		return nil
	case "vertices":
		return p.vertex(words)
	case "arcs", "edges":
		return p.link(words, directed)
	case "matrix":
		return p.matrixRow(words)
	case "arcslist", "edgeslist":
		for _, target := range words[1:] {
			if err := p.join(words[0], target, directed, p.relation); err != nil {
				return err
			}
		}
		return nil
	}
	return errors.New("not Pajek: a line of data comes before *Vertices")
}

// vertex reads: number [caption [x y [z]] [shape] [name value]...].
func (p *pajek) vertex(words []string) error {
	if len(p.Nodes) == p.vertices {
		return fmt.Errorf("more vertices than the %d that *Vertices counts; is *Arcs or *Edges missing?", p.vertices)
	}
	key := plainNumber(words[0])
	attributes := []Attribute{{pajekCaption, key}}
	words = words[1:]
	if len(words) > 0 {
		attributes[0].Value, words = words[0], words[1:]
	}
	for _, axis := range []string{"x", "y", "z"} {
		if len(words) > 0 && isNumber(words[0]) {
			attributes, words = append(attributes, Attribute{axis, typed(words[0], "double")}), words[1:]
		}
	}
	words = p.withoutIntervals(words)
	if len(words)%2 == 1 {
		attributes, words = append(attributes, Attribute{"shape", words[0]}), words[1:]
	}
	if number, _ := strconv.Atoi(key); p.firstMode > 0 {
		attributes = append(attributes, Attribute{"mode", int64(1 + min(1, max(0, number-p.firstMode)))})
	}
	return p.addNewNode(key, appendPairs(attributes, words)...)
}

// link reads: [relation:] source target [weight] [name value]...
func (p *pajek) link(words []string, directed bool) error {
	attributes := slices.Clone(p.relation)
	if number, found := strings.CutSuffix(words[0], ":"); found {
		attributes, words = p.relationOf(number), words[1:]
	}
	if len(words) < 2 {
		return errors.New("an edge needs two vertices")
	}
	rest := p.withoutIntervals(words[2:])
	if len(rest) > 0 && (isNumber(rest[0]) || len(rest)%2 == 1) {
		attributes, rest = append(attributes, Attribute{"weight", rest[0]}), rest[1:]
	}
	return p.join(words[0], words[1], directed, appendPairs(attributes, rest))
}

func (p *pajek) matrixRow(words []string) error {
	rows, columns := p.shape()
	for _, word := range words {
		if columns == 0 || p.cells/columns >= rows {
			return fmt.Errorf("the matrix has more than %d rows of %d numbers", rows, columns)
		}
		source, target := p.cells/columns+1, p.firstMode+p.cells%columns+1
		p.cells++
		if strings.Trim(word, "0.") == "" {
			continue
		}
		attributes := append([]Attribute{{"weight", word}}, p.relation...)
		if err := p.join(strconv.Itoa(source), strconv.Itoa(target), p.firstMode == 0, attributes); err != nil {
			return err
		}
	}
	return nil
}

func (p *pajek) join(source, target string, directed bool, attributes []Attribute) error {
	source, target = plainNumber(source), plainNumber(target)
	for _, end := range []string{source, target} {
		if !p.declares(end) {
			return fmt.Errorf("%.40q is not the number of one of the %d vertices", end, p.vertices)
		}
	}
	return p.addEdge(source, target, directed, attributes...)
}

// withoutIntervals drops the times, such as [1-5,7], at which a vertex or an edge is there.
func (p *pajek) withoutIntervals(words []string) []string {
	if i := slices.IndexFunc(words, func(word string) bool { return len(word) > 1 && word[0] == '[' && isNumber(word[1:2]) }); i >= 0 {
		p.note("ignored the intervals of time in brackets")
		return words[:i]
	}
	return words
}

func appendPairs(attributes []Attribute, words []string) []Attribute {
	for ; len(words) > 1; words = words[2:] {
		attributes = append(attributes, Attribute{words[0], words[1]})
	}
	return attributes
}

func plainNumber(word string) string {
	if plain := strings.TrimLeft(word, "0"); plain != "" {
		return plain
	}
	return word
}

func isNumber(word string) bool {
	_, err := strconv.ParseFloat(word, 64)
	return err == nil
}

// pajekWords splits a line on white space outside quotes. networkx leaves a quote within a text as
// it is, so only one before white space or the end of the line closes the text.
func pajekWords(line string) (words []string, err error) {
	isSpace := func(i int) bool { return i == len(line) || line[i] == ' ' || line[i] == '\t' }
	for i := 0; i < len(line); i++ {
		if isSpace(i) {
			continue
		}
		start, quoted := i, line[i] == '"'
		for i++; !isSpace(i) || quoted && (i == start+1 || line[i-1] != '"'); i++ {
			if i == len(line) {
				return words, errors.New("a quote is never closed")
			}
		}
		if quoted {
			words = append(words, unescapeEntities(line[start+1:i-1]))
		} else {
			words = append(words, line[start:i])
		}
	}
	return words, nil
}
