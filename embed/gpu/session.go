package gpu

import (
	"cmp"
	"context"
	"fmt"
	"unsafe"

	"github.com/gelsumm/gelsumm/embed/gpu/internal/driver"
	"github.com/gelsumm/gelsumm/embed/gpu/internal/kernels"
)

// maxQueued bounds the launches that a cancellation has to wait for.
const maxQueued = 128

// session is a device.Session. It keeps the first failure, after which it leaves the device alone
// until Close. So its callers need not check each step.
type session struct {
	ctx    context.Context
	device driver.Device
	driver driver.Context
	err    error
	queued int
	memoryPool
}

func newSession(ctx context.Context, d driver.Device) (*session, error) {
	s := &session{ctx: ctx, device: d, memoryPool: newMemoryPool()}
	s.do(func() (err error) {
		s.driver, err = d.Open(driver.Program{Source: kernels.Source(), PTX: kernels.PTX})
		return err
	})
	if s.err != nil {
		return nil, s.err
	}
	return s, nil
}

func (s *session) String() string { return describe(s.device) }

func (s *session) Err() error { return s.err }

func (s *session) Close() error {
	s.fail(s.driver.Close())
	return s.err
}

func (s *session) fail(err error) {
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("%s: %w", s, err)
	}
}

func (s *session) do(call func() error) {
	s.err = cmp.Or(s.err, s.ctx.Err())
	if s.err == nil {
		s.fail(call())
	}
}

type number interface{ float32 | uint32 | uint64 }

func bytesOf[T number](numbers []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(numbers))), len(numbers)*int(unsafe.Sizeof(T(0))))
}

func (s *session) write(dst driver.Buffer, src []byte) {
	if len(src) > 0 {
		s.do(func() error { return s.driver.Write(dst, src) })
	}
}

// read waits first, since OpenCL need not tell a read that an earlier kernel failed.
func (s *session) read(dst []byte, src driver.Buffer) {
	s.wait()
	if len(dst) > 0 {
		s.do(func() error { return s.driver.Read(dst, src) })
	}
}

func upload[T number](s *session, numbers []T) driver.Buffer {
	src := bytesOf(numbers)
	buffer := s.alloc(len(src) / 4)
	s.write(buffer, src)
	return buffer
}

func (s *session) uploadOffsets(offsets []int) driver.Buffer {
	wide := make([]uint64, len(offsets))
	for i, offset := range offsets {
		wide[i] = uint64(offset)
	}
	return upload(s, wide)
}

func (s *session) wait() {
	s.queued = 0
	s.do(s.driver.Wait)
}

func (s *session) launch(kernel string, groups, size int, args ...any) {
	if groups == 0 {
		return
	}
	s.do(func() error {
		if err := s.driver.Launch(kernel, groups, size, args...); err != nil {
			return fmt.Errorf("kernel %s: %w", kernel, err)
		}
		return nil
	})
	s.queued++
	if s.queued == maxQueued {
		s.wait()
	}
}

// each launches a thread for each of count things. count is the kernel's last argument.
func (s *session) each(kernel string, count int, args ...any) {
	s.launch(kernel, ceilDiv(count, kernels.GroupSize), kernels.GroupSize, append(args, uint64(count))...)
}

// teams launches a team for each row, with a thread for each of its width elements up to a warp.
// The rows and the team's size are the kernel's last arguments.
func (s *session) teams(kernel string, rows, width int, args ...any) {
	const warp = 32
	lanes := 1
	for lanes < min(width, warp) {
		lanes *= 2
	}
	s.launch(kernel, ceilDiv(rows, kernels.GroupSize/lanes), kernels.GroupSize, append(args, uint32(rows), uint32(lanes))...)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
