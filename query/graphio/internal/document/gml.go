package document

import (
	"bufio"
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"strconv"
	"strings"
)

type gml struct {
	*Graph
	bytes    *bufio.Reader
	line     int
	depth    int
	word     []byte
	directed bool
}

// A gmlToken is a bracket, a word, or text that stood between quotes.
type gmlToken struct {
	text   string
	quoted bool
}

var gmlOpen, gmlClose = gmlToken{text: "["}, gmlToken{text: "]"}

// GML parses the Graph Modelling Language: lists of keys, each with a number, a text or a list.
func GML(g *Graph) error {
	p := &gml{Graph: g, bytes: bufio.NewReader(g.text), line: 1}
	g.text.position = func() int { return p.line }
	g.Captions, g.NamedBy = true, []string{"label", "name"}
	seen := false
	err := p.list(func(key string, value gmlToken) error {
		switch {
		case strings.EqualFold(key, "creator") && strings.HasPrefix(value.text, "igraph"):
			g.NamedBy = []string{"name", "label"}
		case strings.EqualFold(key, "graph") && value == gmlOpen:
			if seen {
				return errSeveralGraphs
			}
			seen = true
			return p.list(p.part)
		}
		return p.skip(key, value)
	})
	if err != nil {
		return err
	}
	g.text.position = nil
	g.directAll(p.directed)
	if key, found := g.undeclared(); found {
		return fmt.Errorf("an edge names the id %.40q, which no node has", key)
	} else if !seen {
		return errors.New(`the file has no "graph [", with which GML starts`)
	}
	return nil
}

func (p *gml) part(key string, value gmlToken) (err error) {
	key = strings.ToLower(key)
	switch {
	case key == "directed":
		p.directed, err = strconv.ParseBool(value.text)
		if err != nil {
			return fmt.Errorf("directed is %.40q, not 0 or 1", value.text)
		}
		return nil
	case value != gmlOpen || key != "node" && key != "edge":
		return p.skip(key, value)
	}
	attributes, err := p.attributes()
	if err != nil {
		return err
	}
	if key == "node" {
		id, err := takeID(&attributes, "id")
		if err != nil {
			return err
		}
		return p.addNewNode(id, attributes...)
	}
	source, err := takeID(&attributes, "source")
	if err != nil {
		return err
	}
	target, err := takeID(&attributes, "target")
	if err != nil {
		return err
	}
	take(&attributes, "id")
	return p.addEdge(source, target, false, attributes...)
}

func takeID(attributes *[]Attribute, name string) (string, error) {
	if value := valueOf(*attributes, name); value == nil || value == Compound("") {
		return "", fmt.Errorf("a node or an edge needs exactly one %s", name)
	}
	return take(attributes, name), nil
}

// attributes reads the open list. A key that repeats, as networkx writes a Python list, has a Compound.
func (p *gml) attributes() (attributes []Attribute, err error) {
	positions := map[string]int{}
	err = p.list(func(key string, token gmlToken) error {
		var value any = token.text
		if token == gmlOpen {
			value = Compound("")
		} else if !token.quoted {
			value = numberOrText(token.text)
		}
		if i, repeated := positions[key]; repeated {
			attributes[i].Value = Compound("")
		} else if len(attributes) == maxNames {
			return fmt.Errorf("a node or an edge has more than the limit of %d attributes", maxNames)
		} else {
			positions[key], attributes = len(attributes), append(attributes, Attribute{key, value})
		}
		return p.skip(key, token)
	})
	return attributes, err
}

func (p *gml) skip(_ string, value gmlToken) error {
	if value == gmlOpen {
		return p.list(p.skip)
	}
	return nil
}

// list calls use on each pair until the list ends. If a value opens a list, use must read that.
func (p *gml) list(use func(key string, value gmlToken) error) error {
	p.depth++
	if p.depth > maxDepth {
		return errTooDeep
	}
	defer func() { p.depth-- }()
	for outermost := p.depth == 1; ; {
		key, err := p.token()
		switch {
		case outermost && errors.Is(err, io.EOF), !outermost && key == gmlClose:
			return nil
		case err != nil:
			return cutShort(err)
		case key.quoted || strings.ContainsAny(key.text[:1], "[]<+-.0123456789"):
			return fmt.Errorf("not GML: %.40q stands where a key should", key.text)
		}
		value, err := p.token()
		if err != nil {
			return cutShort(err)
		} else if value == gmlClose {
			return fmt.Errorf("the key %.40q has no value", key.text)
		}
		if err := use(key.text, value); err != nil {
			return err
		}
	}
}

func (p *gml) token() (gmlToken, error) {
	for {
		p.text.endToken()
		c, err := p.bytes.ReadByte()
		switch {
		case err != nil:
			return gmlToken{}, err
		case c == '\n':
			p.line++
		case c <= ' ':
		case c == '[':
			return gmlOpen, nil
		case c == ']':
			return gmlClose, nil
		case c == '#':
			if err := p.until(func(c byte) bool { return c == '\n' || c == '\r' }); err != nil {
				return gmlToken{}, err
			}
		case c == '"':
			if err := p.until(func(c byte) bool { return c == '"' }); err != nil {
				return gmlToken{}, cutShort(err)
			}
			_, _ = p.bytes.Discard(1) // the quote, which is buffered
			text := plainLineEnds.Replace(string(p.word))
			p.line += strings.Count(text, "\n")
			return gmlToken{unescapeEntities(text), true}, nil
		default:
			_ = p.bytes.UnreadByte() // it was just read
			err := p.until(func(c byte) bool { return c <= ' ' || c == '[' || c == ']' || c == '"' || c == '#' })
			if err != nil && !errors.Is(err, io.EOF) {
				return gmlToken{}, err
			}
			return gmlToken{text: string(p.word)}, nil
		}
	}
}

// until gathers in word the bytes before the first that stops it.
func (p *gml) until(stops func(byte) bool) error {
	for p.word = p.word[:0]; ; {
		c, err := p.bytes.ReadByte()
		if err != nil {
			return err
		} else if stops(c) {
			return p.bytes.UnreadByte()
		}
		p.word = append(p.word, c)
	}
}

var (
	plainLineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	entity        = regexp.MustCompile(`&#?\w+;`)
)

// unescapeEntities reads HTML's entities. It leaves one without its semicolon, as in "a?b&copy=1", alone.
func unescapeEntities(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	return entity.ReplaceAllStringFunc(text, html.UnescapeString)
}
