package query

import "github.com/gelsumm/gelsumm/store"

// A remoteFilter asks the caller's program which nodes pass its Where. It asks about each node once.
// While the nodes come in ascending order, as in a scan, it asks about more and more of them at a time.
type remoteFilter struct {
	*filters
	view       *store.View
	verdicts   map[uint32]bool // by node number
	next, span uint32          // the last question covered the span numbers before next
}

// A candidate is a node as Where or Boost sees it.
type candidate struct {
	Node       Node
	Properties Properties
	Boost      bool `msgpack:",omitempty"` // its boost is asked for, and not its verdict
}

func (f *remoteFilter) keeps(number uint32, node store.Node) bool {
	if !f.describes(node) {
		return false
	}
	if verdict, known := f.verdicts[number]; known {
		return verdict
	}
	const nearby, longestSpan, mostText = 16, 1024, 4 << 20
	if number >= f.next && number-f.next < nearby+f.span {
		f.span = min(max(2*f.span, 1), longestSpan)
	} else {
		f.span = 1
	}
	f.next = min(number+f.span, f.view.Head().Order)
	numbers, candidates := []uint32{number}, []candidate{{Node: Node(node), Properties: f.propertiesOf(f.view, number)}}
	for later, text := number+1, 0; later < f.next && text < mostText; later++ {
		if node := f.view.Node(later); node.ID != "" && f.describes(node) {
			properties := f.propertiesOf(f.view, later)
			numbers, candidates = append(numbers, later), append(candidates, candidate{Node: Node(node), Properties: properties})
			for _, value := range properties {
				s, _ := value.(string)
				text += len(s)
			}
		}
	}
	var verdicts []bool
	if f.ask(candidates, &verdicts) != nil || len(verdicts) != len(numbers) {
		return false // the call fails with that error
	}
	for i, verdict := range verdicts {
		f.verdicts[numbers[i]] = verdict
	}
	return verdicts[0]
}

// answer answers the question of a remoteFilter or a boost, in the caller's program.
func (o *readOptions) answer(decode func(question any) error) (any, error) {
	var candidates []candidate
	if err := decode(&candidates); err != nil {
		return nil, err
	}
	if len(candidates) == 1 && candidates[0].Boost {
		return o.boost(candidates[0].Node, candidates[0].Properties), nil
	}
	verdicts := make([]bool, len(candidates))
	for i, c := range candidates {
		verdicts[i] = o.where(c.Node, c.Properties)
	}
	return verdicts, nil
}
