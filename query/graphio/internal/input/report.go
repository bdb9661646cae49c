package input

import (
	"errors"
	"fmt"

	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
)

// Report is graphio.Report, which describes it.
type Report struct {
	Name    string
	Format  formats.Format
	Layout  string
	Records int
	Notes   []string
}

// Error is a fault in a file, or a refusal by the Sink, and where it was met.
type Error struct {
	Name string
	Line int // from 1, or 0 for the file as a whole; in a binary format, the row
	Err  error
	// Flags, if there are any, are all that the likeliest reading needs, as a shell takes them.
	Flags string

	binary bool
}

func (e *Error) Error() string {
	cause := fmt.Sprint(e.Err)
	if q, asked := errors.AsType[*question.Question](e.Err); asked {
		cause += q.Details()
	}
	switch {
	case e.Line == 0:
		return fmt.Sprintf("%s: %s", e.Name, cause)
	case e.binary:
		return fmt.Sprintf("%s: row %d: %s", e.Name, e.Line, cause)
	}
	return fmt.Sprintf("%s: line %d: %s", e.Name, e.Line, cause)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Describe adds a phrase to the layout in the report.
func (in *Input) Describe(format string, args ...any) {
	if in.Report.Layout != "" {
		in.Report.Layout += ", "
	}
	in.Report.Layout += fmt.Sprintf(format, args...)
}

// Note adds to the report what was skipped or assumed.
func (in *Input) Note(format string, args ...any) {
	in.Report.Notes = append(in.Report.Notes, fmt.Sprintf(format, args...))
}
