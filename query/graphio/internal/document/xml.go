package document

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// xmlWalker descends through elements. encoding/xml knows only XML's five entities: it reads no DTD,
// and takes any other entity for a fault.
type xmlWalker struct {
	*Graph
	decoder  *xml.Decoder
	depth    int
	byIgraph bool
}

type element xml.StartElement

// get returns an XML attribute, which is empty if the element lacks it.
func (e element) get(name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name && a.Name.Space == "" {
			return a.Value
		}
	}
	return ""
}

// walkXML calls visit on each child of the document's root, which must have this name.
func walkXML(g *Graph, root string, visit func(*xmlWalker, element) error) error {
	w := &xmlWalker{Graph: g, decoder: xml.NewDecoder(g.text)}
	w.decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if g.text.recoded || strings.HasPrefix(strings.ToLower(label), "utf") { // it is UTF-8 by now
			return r, nil
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(r), nil
	}
	g.text.position = func() int {
		line, _ := w.decoder.InputPos()
		return line
	}
	seen := false
	err := w.children(func(e element) error {
		switch {
		case seen:
			return errSeveralGraphs
		case e.Name.Local != root:
			return fmt.Errorf("the root element is <%.40s>, not <%s>", e.Name.Local, root)
		}
		seen = true
		return w.children(func(e element) error { return visit(w, e) })
	})
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case !seen:
		return fmt.Errorf("the file has no <%s> element", root)
	}
	return nil
}

func (w *xmlWalker) token() (xml.Token, error) {
	w.text.endToken()
	token, err := w.decoder.Token()
	switch token := token.(type) {
	case xml.StartElement:
		w.depth++
		if w.depth > maxDepth {
			return nil, errTooDeep
		} else if len(token.Attr) > maxNames {
			return nil, fmt.Errorf("an element has more than the limit of %d attributes", maxNames)
		}
	case xml.EndElement:
		w.depth--
	case xml.Comment:
		w.byIgraph = w.byIgraph || strings.Contains(string(token), igraphSignature)
	}
	if fault, ok := errors.AsType[*xml.SyntaxError](err); ok {
		switch {
		case strings.HasPrefix(fault.Msg, "unexpected EOF"):
			return nil, io.ErrUnexpectedEOF
		case strings.Contains(fault.Msg, "entity"):
			return nil, fmt.Errorf("%.80s; entities that a file defines are never expanded, and a plain & is written &amp;", fault.Msg)
		case strings.Contains(fault.Msg, "UTF-8"):
			return nil, fmt.Errorf("the text is %w, and the file declares no other encoding", limits.ErrNotUTF8)
		}
		return nil, fmt.Errorf("not well-formed XML: %.200s", fault.Msg)
	}
	return token, err
}

// children reads to the end of the open element. It passes over whatever of a child visit leaves unread.
func (w *xmlWalker) children(visit func(element) error) error {
	_, err := w.content(false, visit)
	return err
}

// content is children, and also returns the element's own text if that is wanted.
func (w *xmlWalker) content(wanted bool, visit func(element) error) (string, error) {
	var text []byte
	for level := w.depth; w.depth >= level; {
		token, err := w.token()
		if err != nil {
			return "", err
		}
		switch token := token.(type) {
		case xml.CharData:
			if wanted && w.depth == level {
				text = append(text, token...)
				if len(text) > limits.MaxLine {
					return "", errLongToken
				}
			}
		case xml.StartElement:
			if visit != nil && w.depth == level+1 {
				if err := visit(element(token)); err != nil {
					return "", err
				}
			}
		}
	}
	return string(text), nil
}

// declarations are the attributes that a file declares for its nodes, or for its edges.
type declarations struct {
	byID     map[string]declaration
	defaults []Attribute
}

type declaration struct{ name, typeName string }

// declare adds an attribute. An empty fallback is no default.
func (d *declarations) declare(id string, declared declaration, fallback string) {
	if d.byID == nil {
		d.byID = map[string]declaration{}
	}
	d.byID[id] = declared
	if fallback != "" {
		d.defaults = append(d.defaults, Attribute{declared.name, typed(fallback, declared.typeName)})
	}
}

// value reads a value. An attribute that was never declared is text, under its id.
func (d *declarations) value(id, text string) Attribute {
	if declared, known := d.byID[id]; known {
		return Attribute{declared.name, typed(text, declared.typeName)}
	}
	return Attribute{id, text}
}

// fallback reads the <default> of the open declaration.
func (w *xmlWalker) fallback() (text string, err error) {
	err = w.children(func(e element) (err error) {
		if e.Name.Local == "default" {
			text, err = w.content(true, nil)
		}
		return err
	})
	return text, err
}

func (w *xmlWalker) addEdgeElement(e element, directed bool, attributes []Attribute) error {
	if e.get("source") == "" || e.get("target") == "" {
		return errors.New("an edge lacks its source or its target")
	}
	return w.addEdge(e.get("source"), e.get("target"), directed, attributes...)
}
