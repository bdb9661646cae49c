package ivf

import (
	"encoding/binary"

	"github.com/gelsumm/gelsumm/store"
)

// appendText appends a node's id and, if described, its kind, split and labels. Each follows its length, and
// those that are empty at the end are left out.
func appendText(text []byte, node store.Node, described bool) []byte {
	add := func(field string) { text = append(binary.AppendUvarint(text, uint64(len(field))), field...) }
	add(node.ID)
	switch {
	case !described:
	case node.Split != "" || len(node.Labels) > 0:
		add(node.Kind)
		add(node.Split)
		for _, label := range node.Labels {
			add(label)
		}
	case node.Kind != "":
		add(node.Kind)
	}
	return text
}

// idEnd returns the length of the part of a text that holds the id.
func idEnd(text []byte) int {
	length, size := binary.Uvarint(text)
	return size + int(length)
}

func idOf(text []byte) string { return nodeOf(text[:idEnd(text)]).ID }

func nodeOf(text []byte) (node store.Node) {
	all, at := string(text), 0
	next := func() string {
		length, size := binary.Uvarint(text[at:])
		at += size + int(length)
		return all[at-int(length) : at]
	}
	node.ID, node.Kind, node.Split = next(), next(), next()
	for at < len(text) {
		node.Labels = append(node.Labels, next())
	}
	return node
}
