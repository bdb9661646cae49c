package commit

import "sync"

// AllGraphs stands for a graph's name in work that concerns the whole database.
const AllGraphs = ""

// Pins records the work that may need data as it was when the work began: snapshots, backups and
// staging areas. Time is counted in epochs, so that a deletion can wait for just the work that is older.
// The zero value is ready to use.
type Pins struct {
	held sync.WaitGroup

	mu    sync.Mutex // guards the rest
	epoch uint64
	open  map[Pin]int
}

// A Pin is one piece of work on a graph.
type Pin struct {
	graph string
	epoch uint64
}

// Pin records work on a graph, or on AllGraphs, until Unpin is called.
func (p *Pins) Pin(graph string) Pin {
	p.held.Add(1)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open == nil {
		p.open = map[Pin]int{}
	}
	pin := Pin{graph, p.epoch}
	p.open[pin]++
	return pin
}

// Unpin ends the work.
func (p *Pins) Unpin(pin Pin) {
	defer p.held.Done()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open[pin]--
	if p.open[pin] == 0 {
		delete(p.open, pin)
	}
}

// NextEpoch starts an epoch, and returns its number. All present pins are older.
func (p *Pins) NextEpoch() uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.epoch++
	return p.epoch
}

// PinnedBefore reports whether work from before an epoch may be using a graph, or for AllGraphs any graph.
func (p *Pins) PinnedBefore(epoch uint64, graph string) bool {
	return p.any(func(pin Pin) bool {
		return pin.epoch < epoch && (graph == AllGraphs || pin.graph == AllGraphs || pin.graph == graph)
	})
}

// PinnedWhole reports whether there is work on AllGraphs.
func (p *Pins) PinnedWhole() bool {
	return p.any(func(pin Pin) bool { return pin.graph == AllGraphs })
}

func (p *Pins) any(matches func(Pin) bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for pin := range p.open {
		if matches(pin) {
			return true
		}
	}
	return false
}

// AwaitUnpinned returns once there is no pin. None may be added meanwhile, unless another is held.
func (p *Pins) AwaitUnpinned() { p.held.Wait() }
