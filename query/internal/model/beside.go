package model

import (
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/estimate"
)

// budget returns one under which the reader's Whole spills, unless that is in memory already.
func (r *Reader) budget() estimate.Budget {
	if r.area == nil {
		r.area = spill.New(r.Env.Spill)
	}
	b := r.Env.Budget
	if r.loaded == nil || r.area.Started() {
		b.Area = r.area
	}
	return b
}

// AdmitBeside checks work that holds this many bytes beside the reader's Whole.
func (r *Reader) AdmitBeside(work string, bytes int) error {
	summary := r.Model.SummaryRecord(r.View)
	return r.budget().Analysing(work, r.Model.Settings, estimate.Stored(r.View.Head()).WithSummary(summary), int(summary.Order), bytes)
}
