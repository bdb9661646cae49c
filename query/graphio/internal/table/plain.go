package table

import "strings"

// longestPlainLine keeps a plain line within the limits on lines and columns.
const longestPlainLine = 4096

// What a byte is to a plainSplitter.
const (
	special = iota
	ordinary
	separator
)

// A plainSplitter cuts most lines of most large files in one pass: those whose fields are all
// unquoted words or numbers with nothing around them. Its fields are those that a Splitter would give.
type plainSplitter struct {
	classes [256]uint8
	fields  []string
}

func newPlainSplitter(delimiter byte, marks string) *plainSplitter {
	s := new(plainSplitter)
	if delimiter == Colons || delimiter == WholeLine {
		return s
	}
	for c := byte('!'); c <= '~'; c++ {
		if strings.IndexByte("\"{#`"+marks, c) < 0 {
			s.classes[c] = ordinary
		}
	}
	if strings.IndexByte(`"{#`+marks, delimiter) < 0 {
		s.classes[delimiter] = separator
	}
	if delimiter == Spaces {
		s.classes['\t'] = separator
	}
	return s
}

// next takes the next line if it is plain, and returns its fields in a slice that the next call reuses.
func (s *plainSplitter) next(l *Lines) (row []string, plain bool) {
	text, row, start := l.text[:min(len(l.text), longestPlainLine)], s.fields[:0], 0
	classes := &s.classes
	for i := 0; ; i++ {
		for uint(i) < uint(len(text)) && classes[text[i]] == ordinary {
			i++
		}
		if uint(i) >= uint(len(text)) {
			break
		}
		class := classes[text[i]]
		if i == start || class == special && text[i] != '\n' {
			break
		}
		row, start = append(row, text[start:i]), i+1
		if class == special {
			l.text, s.fields = l.text[start:], row
			l.Number++
			return row, true
		}
	}
	return nil, false
}
