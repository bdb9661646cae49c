package bulk

const (
	maxDigits = 7 // bounds the pages at 40 MB
	pageSize  = 256
)

// numbering maps ids to node numbers. Most large files name their nodes by small integers, which
// index an array several times faster than a map can hash them.
type numbering struct {
	pages []*[pageSize]uint32 // a node's number plus one, by the value of its id
	other map[string]uint32
}

func (n *numbering) get(id string) (u uint32, known bool) {
	i, small := smallInteger(id)
	if !small {
		u, known = n.other[id]
		return u, known
	}
	if i/pageSize >= uint(len(n.pages)) || n.pages[i/pageSize] == nil {
		return 0, false
	}
	u = n.pages[i/pageSize][i%pageSize]
	return u - 1, u != 0
}

func (n *numbering) set(id string, u uint32) {
	i, small := smallInteger(id)
	if !small {
		if n.other == nil {
			n.other = map[string]uint32{}
		}
		n.other[id] = u
		return
	}
	for i/pageSize >= uint(len(n.pages)) {
		n.pages = append(n.pages, nil)
	}
	if n.pages[i/pageSize] == nil {
		n.pages[i/pageSize] = new([pageSize]uint32)
	}
	n.pages[i/pageSize][i%pageSize] = u + 1
}

// smallInteger accepts one spelling of each value, so that 007 and 7 stay apart.
func smallInteger(id string) (value uint, ok bool) {
	if id == "" || len(id) > maxDigits || id[0] == '0' && len(id) > 1 {
		return 0, false
	}
	for i := range len(id) {
		digit := id[i] - '0'
		if digit > 9 {
			return 0, false
		}
		value = 10*value + uint(digit)
	}
	return value, true
}
