package document

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/gonum/graph/formats/rdf"
)

const xmlSchema = "http://www.w3.org/2001/XMLSchema#"

// NQuads parses N-Quads and so N-Triples. A statement whose object is a literal gives its subject an
// attribute, and any other is a directed edge. Both are named by the predicate.
func NQuads(g *Graph) error {
	return g.text.lines().Each("#", func(line string) error {
		if !utf8.ValidString(line) {
			return errors.New("the line is not UTF-8; save the file as UTF-8")
		}
		statement, err := rdf.ParseNQuad(line)
		if err != nil {
			return fmt.Errorf("not a statement of N-Triples or N-Quads, such as <http://a> <http://b> <http://c> . (%.100s)", err.Error())
		}
		if statement.Label.Value != "" {
			g.note("joined the file's named graphs into one")
		}
		subject, subjectErr := resource(statement.Subject)
		predicate, predicateErr := resource(statement.Predicate)
		object, objectErr := resource(statement.Object)
		if err := errors.Join(subjectErr, predicateErr, objectErr); err != nil {
			return err
		}
		if !strings.HasPrefix(statement.Object.Value, `"`) {
			return g.addEdge(subject, object, true, Attribute{"predicate", predicate})
		}
		_, datatype, _, _ := statement.Object.Parts() // it has just been read
		return g.addNode(subject, Attribute{predicate, typed(object, strings.TrimPrefix(datatype, xmlSchema))})
	})
}

// resource spells a term: an IRI without its brackets, a blank node with its "_:", a literal as its text.
func resource(term rdf.Term) (string, error) {
	if plain := !strings.Contains(term.Value, `\`); plain && strings.HasPrefix(term.Value, "<") {
		return term.Value[1 : len(term.Value)-1], nil
	} else if strings.HasPrefix(term.Value, "_:") {
		return term.Value, nil
	}
	text, _, _, err := term.Parts()
	return text, err
}
