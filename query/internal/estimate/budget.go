package estimate

import (
	"cmp"

	"github.com/gelsumm/gelsumm/internal/budget"
	"github.com/gelsumm/gelsumm/internal/spill"
)

// A Budget refuses work that is estimated to need more than Bytes on this many threads. If Bytes is 0 it refuses
// nothing.
type Budget struct {
	Bytes, Threads int
	// Machine is the machine's memory, or 0 if that is unknown. If Bytes is 0, Machine decides what spills.
	Machine int
	// Area is started when work fits only with its edges in files. If it is nil, such work is refused.
	Area *spill.Area
}

// WithArea returns the budget of work that may spill to this area.
func (b Budget) WithArea(area *spill.Area) Budget {
	b.Area = area
	return b
}

// Limit returns the budget, or without one the machine's memory. It is 0 if neither is known.
func (b Budget) Limit() int { return cmp.Or(b.Bytes, b.Machine) }

// A need is the most bytes that some work holds at once: with all in memory, and with its edges in files.
type need struct{ inMemory, spilled int }

// spillBytes covers the buffers through which edges pass to and from their files.
const spillBytes = 16 << 20

func newNeed(held func(spilled bool) int) need { return need{held(false), held(true) + spillBytes} }

func (n need) lowest() int { return min(n.inMemory, n.spilled) }

// fits reports whether this many bytes may stay in memory. Without a budget they may take half of the machine's
// memory. The rest is for garbage, the caches and the application.
func (b Budget) fits(bytes int) bool {
	if b.Bytes > 0 {
		return budget.Need(bytes) <= b.Bytes
	}
	return b.Machine == 0 || bytes <= b.Machine/2
}

func (b Budget) admit(n need, work string) error {
	if b.Area == nil || b.fits(n.inMemory) {
		return budget.Admit(b.Bytes, n.inMemory, work)
	}
	err := budget.Admit(b.Bytes, n.lowest(), work)
	if err == nil {
		b.Area.Start(b.Bytes > 0)
	}
	return err
}
