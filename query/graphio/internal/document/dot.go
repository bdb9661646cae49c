package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// gonum's parser holds a whole file and its syntax tree, and recurses along a chain of edges.
const (
	maxDOTBytes     = 64 << 20
	maxDOTOperators = 1 << 21
	maxDOTTokens    = 1 << 22 // ids, values and subgraphs, each of which takes about 150 bytes
)

var (
	declaresLatin1 = regexp.MustCompile(`(?i)charset"?\s*=\s*"?(latin-?1|l1|iso[-_]?8859-1)\b`)
	dotEscapes     = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, "\\\n", "")
	igraphEscapes  = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n")
)

type dotWalker struct {
	*Graph
	directed bool
	escapes  *strings.Replacer
	strict   map[[2]string]int    // the edge between two nodes, if there may be only one
	named    map[string]*dotScope // a subgraph may be opened again
}

// A dotScope is the graph or a subgraph.
type dotScope struct {
	parent         *dotScope
	onNode, onEdge []Attribute // the defaults that it sets
	members        []string
	has            map[string]bool
}

// DOT parses Graphviz's language. Ports, and attributes of graphs, concern only the drawing.
func DOT(g *Graph) error {
	source, err := io.ReadAll(io.LimitReader(readerFunc(func(p []byte) (int, error) {
		g.text.endToken()
		return g.text.Read(p)
	}), maxDOTBytes+1))
	if err != nil {
		return err
	} else if len(source) > maxDOTBytes {
		return fmt.Errorf("the file is larger than the limit of %d bytes for DOT; save the graph as GraphML or an edge list", maxDOTBytes)
	}
	if !utf8.Valid(source) {
		if !declaresLatin1.Match(source) {
			return fmt.Errorf("the text is %w, and the file declares no other charset", limits.ErrNotUTF8)
		}
		source, _ = charmap.ISO8859_1.NewDecoder().Bytes(source) // every byte is a character
	}
	source = []byte(plainLineEnds.Replace(string(source)) + "\n")
	source, err = scanDOT(source)
	if err != nil {
		return err
	}
	file, err := dot.ParseBytes(source)
	if err != nil {
		return fmt.Errorf("cannot parse the DOT: %.200s", err.Error())
	} else if len(file.Graphs) != 1 {
		return errSeveralGraphs
	}
	graph := file.Graphs[0]
	w := &dotWalker{Graph: g, directed: graph.Directed, escapes: dotEscapes, named: map[string]*dotScope{}}
	g.Captions = true
	if bytes.HasPrefix(source, []byte("/* "+igraphSignature)) {
		g.NamedBy, w.escapes = []string{"name"}, igraphEscapes
	}
	if graph.Strict {
		w.strict = map[[2]string]int{}
	}
	return w.statements(graph.Stmts, &dotScope{})
}

// scanDOT counts tokens, braces and edge operators outside quotes, HTML and comments. It returns
// the source with each "x" + "y" as "xy", since gonum's parser does not join them.
func scanDOT(source []byte) ([]byte, error) {
	var joined []byte
	copied := 0 // of source, into joined
	depth, operators, angles, tokens, inWord := 0, 0, 0, 0, false
	for i := 0; i < len(source); i++ {
		afterWord := inWord
		inWord = source[i] > ' ' && strings.IndexByte(`"#,-/:;<=>[]{}`, source[i]) < 0
		if angles == 0 &&
			(inWord && !afterWord || source[i] == '"' || source[i] == '<' || source[i] == '{') {
			tokens++
			if tokens > maxDOTTokens {
				return nil, fmt.Errorf("the file has more than the limit of %d ids and values for DOT; save the graph as GraphML or an edge list", maxDOTTokens)
			}
		}
		skipPast := func(end string) {
			if n := bytes.Index(source[i+1:], []byte(end)); n >= 0 {
				i += n + len(end)
			} else {
				i = len(source)
			}
		}
		switch c, pair := source[i], string(source[i:min(i+2, len(source))]); {
		case c == '<':
			angles++
		case angles > 0:
			if c == '>' {
				angles--
			}
		case c == '"':
			for i++; i < len(source) && source[i] != '"'; i++ {
				if source[i] == '\\' {
					i++
				}
			}
			if i < len(source) {
				sum, isSum := bytes.CutPrefix(bytes.TrimLeft(source[i+1:], " \t\n"), []byte("+"))
				if next := len(source) - len(bytes.TrimLeft(sum, " \t\n")); isSum && next < len(source) && source[next] == '"' {
					joined, copied, i = append(joined, source[copied:i]...), next+1, next-1
				}
			}
		case c == '#', pair == "//":
			skipPast("\n")
		case pair == "/*":
			i++
			skipPast("*/")
		case pair == "--", pair == "->":
			i, operators = i+1, operators+1
			if operators > maxDOTOperators {
				return nil, fmt.Errorf("the file has more than the limit of %d edges for DOT; save the graph as GraphML or an edge list", maxDOTOperators)
			}
		case c == '{':
			depth++
			if depth > maxDepth {
				return nil, errTooDeep
			}
		case c == '}':
			depth--
		}
	}
	if depth > 0 {
		return nil, fmt.Errorf("a brace, a quote or a comment is never closed: %w", io.ErrUnexpectedEOF)
	}
	return append(joined, source[copied:]...), nil
}

func (w *dotWalker) statements(statements []ast.Stmt, scope *dotScope) (err error) {
	for _, statement := range statements {
		switch s := statement.(type) {
		case *ast.NodeStmt:
			if _, err = w.vertex(s.Node, scope); err == nil {
				err = w.addNode(w.unquote(s.Node.ID), w.attributes(s.Attrs)...)
			}
		case *ast.EdgeStmt:
			err = w.chain(s, scope)
		case *ast.Subgraph:
			_, err = w.vertex(s, scope)
		case *ast.AttrStmt:
			switch s.Kind {
			case ast.NodeKind:
				scope.onNode, err = override(scope.onNode, w.attributes(s.Attrs))
			case ast.EdgeKind:
				scope.onEdge, err = override(scope.onEdge, w.attributes(s.Attrs))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func override(defaults, changes []Attribute) ([]Attribute, error) {
	for _, change := range changes {
		take(&defaults, change.Name)
		defaults = append(defaults, change)
		if len(defaults) > maxNames {
			return nil, fmt.Errorf("more than the limit of %d attributes have defaults", maxNames)
		}
	}
	return defaults, nil
}

func (s *dotScope) defaults(of func(*dotScope) []Attribute) []Attribute {
	if s == nil {
		return nil
	}
	return append(s.parent.defaults(of), of(s)...)
}

// vertex returns the nodes that one end of an edge stands for.
func (w *dotWalker) vertex(vertex ast.Vertex, scope *dotScope) ([]string, error) {
	if subgraph, ok := vertex.(*ast.Subgraph); ok {
		name := w.unquote(subgraph.ID)
		inner := w.named[name]
		if inner == nil || inner.parent != scope || name == "" {
			inner = &dotScope{parent: scope, has: map[string]bool{}}
			w.named[name] = inner
		}
		err := w.statements(subgraph.Stmts, inner)
		return inner.members, err
	}
	id := w.unquote(vertex.(*ast.Node).ID)
	for s := scope; s.parent != nil && !s.has[id]; s = s.parent {
		s.has[id], s.members = true, append(s.members, id)
		if err := w.spend(1); err != nil {
			return nil, err
		}
	}
	if w.declares(id) {
		return []string{id}, nil
	}
	return []string{id}, w.addNode(id, scope.defaults(func(s *dotScope) []Attribute { return s.onNode })...)
}

func (w *dotWalker) chain(s *ast.EdgeStmt, scope *dotScope) error {
	own := w.attributes(s.Attrs)
	all := append(scope.defaults(func(s *dotScope) []Attribute { return s.onEdge }), own...)
	sources, err := w.vertex(s.From, scope)
	for link := s.To; link != nil && err == nil; link = link.To {
		if link.Directed != w.directed {
			return errors.New("a digraph joins nodes with ->, and a graph with --")
		}
		var targets []string
		targets, err = w.vertex(link.Vertex, scope)
		if err == nil {
			err = w.spend(len(sources) * len(targets)) // before any is made
		}
		for i := 0; i < len(sources)*len(targets) && err == nil; i++ {
			w.items-- // the edge counts itself
			err = w.join(sources[i/len(targets)], targets[i%len(targets)], own, all)
		}
		sources = targets
	}
	return err
}

// join adds an edge with all its attributes, or in a strict graph gives its own to the edge that is there.
func (w *dotWalker) join(source, target string, own, all []Attribute) error {
	if w.strict != nil {
		pair := [2]string{source, target}
		if !w.directed {
			slices.Sort(pair[:])
		}
		if edge, there := w.strict[pair]; there {
			return w.describeEdge(edge, own)
		}
		w.strict[pair] = len(w.Edges)
	}
	return w.addEdge(source, target, w.directed, all...)
}

func (w *dotWalker) attributes(list []*ast.Attr) (attributes []Attribute) {
	for _, a := range list {
		name, value := w.unquote(a.Key), w.unquote(a.Val)
		switch {
		case name == "label" && value == `\N`: // Graphviz's own default, the node's id
		case name == "label" || name == "name":
			attributes = append(attributes, Attribute{name, value})
		default:
			attributes = append(attributes, Attribute{name, numberOrText(value)})
		}
	}
	return attributes
}

func (w *dotWalker) unquote(id string) string {
	switch {
	case strings.HasPrefix(id, `"`):
		return w.escapes.Replace(id[1 : len(id)-1])
	case strings.HasPrefix(id, "<"):
		return id[1 : len(id)-1]
	}
	return id
}
