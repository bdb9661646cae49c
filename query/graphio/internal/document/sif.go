package document

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// SIF parses Cytoscape's Simple Interaction Format: a node alone, or a node, a type and its targets.
// Names may hold spaces if the file has tabs.
func SIF(g *Graph) error {
	lines := g.text.lines()
	tabbed := lines.Peek().Each("#", func(line string) error {
		if strings.Contains(line, "\t") {
			return io.EOF
		}
		return nil
	}) != nil
	first := true
	return lines.Each("#", func(line string) error {
		var words []string
		if tabbed {
			for word := range strings.SplitSeq(line, "\t") {
				word = strings.TrimSpace(word)
				if word != "" {
					words = append(words, word)
				}
			}
		} else if strings.Contains(line, "\t") {
			return errors.New("a tab, although spaces part the names on the lines before; use one or the other")
		} else {
			words = strings.Fields(line)
		}
		header := first && len(words) > 2 && slices.Contains([]string{"interaction", "interaction_type", "type", "relation"}, strings.ToLower(words[1]))
		header, first = header && slices.Contains([]string{"source", "from", "node1", "participant_a"}, strings.ToLower(words[0])), false
		switch {
		case header && len(words) == 3:
			g.note("skipped the first row as a header")
			return nil
		case header, len(words) > 3 && isFraction(words[len(words)-1]) && !isFraction(words[0]):
			return fmt.Errorf("%.40q would be a node, since all that follows SIF's type is a target; read a table with --source 1 --type-column 2 --target 3", words[len(words)-1])
		case len(words) == 1:
			return g.addNode(words[0])
		case len(words) == 2:
			return errors.New("two fields, where SIF has a node alone, or a node, a type and targets; for pairs of nodes use --format edgelist")
		}
		for _, target := range words[2:] {
			if err := g.addEdge(words[0], target, false, Attribute{"interaction", words[1]}); err != nil {
				return err
			}
		}
		return nil
	})
}

func isFraction(word string) bool { return strings.Contains(word, ".") && table.IsNumber(word) }
