package spill

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
)

// A mapping is a nameless file in the address space.
type mapping struct {
	bytes []byte
	unmap func()
	own   bool // it holds one array
}

var mappedBytes atomic.Int64

// Bytes returns the disk that all areas take now.
func Bytes() int { return int(mappedBytes.Load()) }

func (m *mapping) release() {
	m.unmap()
	mappedBytes.Add(-int64(len(m.bytes)))
}

// newMapping uses the first folder that takes a file. A full disk ends the search.
func (p *policy) newMapping(size int) (*mapping, error) {
	onDisk := slices.DeleteFunc(slices.Clone(p.place.Folders), InMemory)
	var refused error
	for _, folder := range append(onDisk, p.place.Folders...) {
		file, err := createUnnamed(folder)
		if err != nil && !isFull(err) {
			refused = cmp.Or(refused, err)
			continue
		}
		var m *mapping
		if err == nil {
			m, err = p.fill(file, folder, size)
			if err == nil {
				mappedBytes.Add(int64(size))
				return m, nil
			}
			_ = file.Close() // it holds nothing
		}
		if isFull(err) {
			err = fmt.Errorf("%w: %s has no room for another %d MiB", ErrDiskFull, folder, size>>20+1)
		}
		return nil, err
	}
	return nil, cmp.Or(refused, errors.New("there is no folder to use"))
}

// fill gives a new file its size, and maps it.
func (p *policy) fill(file *os.File, folder string, size int) (*mapping, error) {
	if p.place.Room != nil && folder == p.place.Folders[0] {
		wanted := size
		if !p.required.Load() { // a file that the work can do without leaves room for what the work stores
			wanted += size + Bytes()
		}
		if err := p.place.Room(wanted); err != nil {
			return nil, err
		}
	}
	if err := reserve(file, size); err != nil {
		return nil, err
	}
	return mapFile(file, size)
}
