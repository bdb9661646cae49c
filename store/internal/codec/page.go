package codec

import (
	"encoding/binary"

	"github.com/gelsumm/gelsumm/internal/csr"
)

// PageCells is the number of cells under one key. It is part of the format.
const PageCells = 64

// A Page is the cells under one key. An unset cell is csr.None.
type Page [PageCells]uint32

// EmptyPage returns a page of unset cells.
func EmptyPage() *Page {
	var p Page
	for i := range p {
		p[i] = csr.None
	}
	return &p
}

// Encode returns the page as a value.
func (p *Page) Encode() []byte {
	value := make([]byte, 0, 4*PageCells)
	for _, cell := range p {
		value = binary.LittleEndian.AppendUint32(value, cell)
	}
	return value
}

// Decode reads what Encode wrote.
func (p *Page) Decode(value []byte) error {
	if len(value) != 4*PageCells {
		return ErrMalformed
	}
	for i := range p {
		p[i] = binary.LittleEndian.Uint32(value[4*i:])
	}
	return nil
}
