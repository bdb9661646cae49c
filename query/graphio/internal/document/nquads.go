package document

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/gonum/graph/formats/rdf"

	"github.com/gelsumm/gelsumm/internal/limits"
)

const xmlSchema = "http://www.w3.org/2001/XMLSchema#"

// gonum's parser refuses short names such as <ann>, so a line that it refuses is parsed again with this before each IRI.
const scheme = "x:"

var literalOrIRI = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|<[^<>]*>`)

// NQuads parses N-Quads and so N-Triples. A statement whose object is a literal gives its subject an
// attribute, and any other is a directed edge. Both are named by the predicate. A blank node belongs to
// its file, so its key ends in a digest of the file's statements.
func NQuads(g *Graph) error {
	digest := sha256.New()
	err := g.text.lines().Each("#", func(line string) error {
		_, _ = io.WriteString(digest, line) // a hash takes everything
		return g.addStatement(line)
	})
	suffix, lost := fmt.Sprintf(".%x", digest.Sum(nil)[:6]), 0
	for i, node := range g.Nodes {
		if strings.HasPrefix(node.Key, "_:") {
			g.Nodes[i].Key += suffix
		}
		values, names := map[Attribute]bool{}, map[string]bool{}
		for _, a := range node.Attributes {
			values[a], names[a.Name] = true, true
		}
		lost += len(values) - len(names)
	}
	if lost > 0 {
		g.note(fmt.Sprintf("left out %d literals, since a property keeps only the last that its subject and predicate have", lost))
	}
	return err
}

func (g *Graph) addStatement(line string) error {
	if !utf8.ValidString(line) {
		return fmt.Errorf("the line is %w", limits.ErrNotUTF8)
	}
	prefix := ""
	statement, err := rdf.ParseNQuad(line)
	if err != nil {
		prefix = scheme
		statement, err = rdf.ParseNQuad(literalOrIRI.ReplaceAllStringFunc(line, func(term string) string {
			if term[0] == '<' {
				return "<" + scheme + term[1:]
			}
			return term
		}))
	}
	if err != nil {
		return fmt.Errorf("not a statement of N-Triples or N-Quads, such as <http://a> <http://b> <http://c> . (%.100s)", err.Error())
	}
	if statement.Label.Value != "" {
		g.note("joined the file's named graphs into one")
	}
	subject, subjectErr := resource(statement.Subject, prefix)
	predicate, predicateErr := resource(statement.Predicate, prefix)
	object, objectErr := resource(statement.Object, prefix)
	if err := errors.Join(subjectErr, predicateErr, objectErr); err != nil {
		return err
	}
	if !strings.HasPrefix(statement.Object.Value, `"`) {
		return g.addEdge(subject, object, true, Attribute{"predicate", predicate})
	}
	_, datatype, _, _ := statement.Object.Parts() // it has just been read
	return g.addNode(subject, Attribute{predicate, typed(object, strings.TrimPrefix(datatype, prefix+xmlSchema))})
}

// resource spells a term: an IRI without its brackets and prefix, a blank node with its "_:", a literal as its text.
func resource(term rdf.Term, prefix string) (string, error) {
	if plain := !strings.Contains(term.Value, `\`); plain && strings.HasPrefix(term.Value, "<") {
		return term.Value[1+len(prefix) : len(term.Value)-1], nil
	} else if strings.HasPrefix(term.Value, "_:") {
		return term.Value, nil
	}
	text, _, kind, err := term.Parts()
	if kind == rdf.IRI {
		text = strings.TrimPrefix(text, prefix)
	}
	return text, err
}
