package gpu

import (
	"maps"
	"strings"
	"testing"

	"github.com/gelsumm/gelsumm/embed/gpu/internal/driver"
	"github.com/gelsumm/gelsumm/embed/internal/device"
)

// lazyDriver notes the kernels that it is asked for, and only pretends to run one of them.
type lazyDriver struct {
	driver.Context
	skipped  string
	launched map[string]bool
}

// Alloc clears the memory, which might still hold an earlier self-test's right answer.
func (d lazyDriver) Alloc(bytes int) (driver.Buffer, error) {
	buffer, err := d.Context.Alloc(bytes)
	if err != nil {
		return 0, err
	}
	return buffer, d.Write(buffer, make([]byte, bytes))
}

func (d lazyDriver) Launch(kernel string, groups, size int, args ...any) error {
	d.launched[kernel] = true
	if kernel == d.skipped {
		return nil
	}
	return d.Context.Launch(kernel, groups, size, args...)
}

func TestTheTrialPassesOnlyIfEveryKernelWorks(t *testing.T) {
	s := testSession(t)
	sound, launched := s.driver, map[string]bool{}
	s.driver = lazyDriver{sound, "", launched}
	if err := device.SelfTest(s); err != nil {
		t.Fatal(err)
	}
	for kernel := range maps.Clone(launched) {
		if kernel == "zero" {
			continue // Alloc has done its work
		}
		s.driver = lazyDriver{sound, kernel, launched}
		if err := device.SelfTest(s); err == nil || !strings.Contains(err.Error(), "where the CPU gives") {
			t.Errorf("without %s: got %v", kernel, err)
		}
	}
}
