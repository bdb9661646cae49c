// Package question holds the refusal of a file that flags would settle.
package question

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"
)

// A Question refuses a file that can be read in more than one way.
type Question struct {
	Problem     error
	Suggestions []Suggestion // likeliest first; there may be none

	Row   int      // the row of the sample that is at fault, from 0
	Shown string   // lines that show the file's first rows
	Hints []string // on ways that are not listed
}

// A Suggestion is one way to take a file, and the flags that ask for it, as a shell takes them.
type Suggestion struct{ Flags, Condition string }

// If returns the suggestion of flags for a condition.
func If(condition, flags string) Suggestion { return Suggestion{flags, condition} }

// New returns a question.
func New(problem error, suggestions ...Suggestion) *Question {
	return &Question{Problem: problem, Suggestions: suggestions}
}

// Error returns only the problem, so that the suggestions can be completed after the error is wrapped.
func (q *Question) Error() string { return q.Problem.Error() }

// Unwrap returns the problem.
func (q *Question) Unwrap() error { return q.Problem }

// Details returns what follows the problem: the first rows, the suggestions and the hints. Each starts a line.
func (q *Question) Details() string {
	var text strings.Builder
	text.WriteString("\n" + q.Shown)
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, s := range q.Suggestions {
		fmt.Fprintf(w, "  if %s:\t%s\n", s.Condition, s.Flags)
	}
	_ = w.Flush() // a Builder takes everything
	for _, hint := range q.Hints {
		text.WriteString("  " + hint + "\n")
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// Quote quotes the argument of a flag, if a shell needs that.
func Quote(text string) string {
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.,:/=", r)
	}) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Split cuts flags into words, and undoes Quote.
func Split(flags string) (words []string) {
	var word []byte
	quoted := false
	for i := 0; i < len(flags); i++ {
		switch c := flags[i]; {
		case c == '\'':
			quoted = !quoted
		case !quoted && c == '\\' && i+1 < len(flags):
			i++
			word = append(word, flags[i])
		case !quoted && c == ' ':
			words, word = append(words, string(word)), nil
		default:
			word = append(word, c)
		}
	}
	return append(words, string(word))
}
