package gpu

import (
	"math/bits"

	"github.com/gelsumm/gelsumm/embed/gpu/internal/driver"
)

// memoryPool keeps freed buffers for reuse. Mini-batches come and go by the thousand, and a driver
// may stall the device to allocate or free. Reuse needs no wait, since a device works in order.
type memoryPool struct {
	maxPooled int                     // words; a larger buffer has its exact size, and is not kept
	sizes     map[driver.Buffer]int   // in words
	idle      map[int][]driver.Buffer // by size
	spares    []driver.Buffer
}

func newMemoryPool() memoryPool {
	return memoryPool{maxPooled: 1 << 22, sizes: map[driver.Buffer]int{}, idle: map[int][]driver.Buffer{}}
}

// alloc returns room for this many 4-byte words, whose contents are undefined.
func (s *session) alloc(words int) (buffer driver.Buffer) {
	words = max(1, words)
	if words <= s.maxPooled {
		words = 1 << bits.Len(uint(words-1))
	}
	if idle := s.idle[words]; len(idle) > 0 {
		s.idle[words] = idle[1:]
		return idle[0]
	}
	s.do(func() (err error) {
		buffer, err = s.driver.Alloc(4 * words)
		s.sizes[buffer] = words
		return err
	})
	return buffer
}

func (s *session) zeros(words int) driver.Buffer {
	buffer := s.alloc(words)
	s.each("zero", words, buffer)
	return buffer
}

func (s *session) free(buffers ...driver.Buffer) {
	for _, buffer := range buffers {
		s.do(func() error {
			if words := s.sizes[buffer]; words <= s.maxPooled {
				s.idle[words] = append(s.idle[words], buffer)
				return nil
			}
			delete(s.sizes, buffer)
			return s.driver.Free(buffer)
		})
	}
}

// spare returns one of the buffers in which an operation keeps partial results.
func (s *session) spare(which, words int) driver.Buffer {
	for len(s.spares) <= which {
		s.spares = append(s.spares, s.alloc(words))
	}
	if s.sizes[s.spares[which]] < words {
		s.free(s.spares[which])
		s.spares[which] = s.alloc(words)
	}
	return s.spares[which]
}
