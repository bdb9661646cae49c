package model

import "github.com/gelsumm/gelsumm/query/internal/estimate"

// AdmitBeside checks work that holds this many bytes beside the reader's Whole.
func (r *Reader) AdmitBeside(work string, bytes int) error {
	return r.Env.Budget.Analysing(work, r.Model.Settings, estimate.Stored(r.View.Head()), int(r.Model.SummaryRecord(r.View).Order), bytes)
}
