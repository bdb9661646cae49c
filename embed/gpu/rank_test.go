package gpu

import (
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/embed/gpu/internal/driver"
	"github.com/gelsumm/gelsumm/embed/internal/device"
)

func TestTheBestGPUIsChosenOnFactsThatCompare(t *testing.T) {
	processor := driver.Device{ID: "processor", Memory: 64 << 30, Units: 128}
	integrated := driver.Device{ID: "integrated", GPU: true, Integrated: true, Memory: 32 << 30, Units: 96}
	small := driver.Device{ID: "small card", GPU: true, Memory: 6 << 30, Units: 128}
	large := driver.Device{ID: "large card", GPU: true, Memory: 16 << 30, Units: 30}
	actual := slices.Clone(backEnds)
	t.Cleanup(func() { backEnds = actual })
	backEnds[0].list = func() ([]driver.Device, error) { return nil, nil }
	for want, machine := range map[string][]driver.Device{
		"integrated": {processor, integrated},
		"small card": {processor, integrated, small},
		"large card": {integrated, small, large},
	} {
		backEnds[1].list = func() ([]driver.Device, error) { return machine, nil }
		if got, err := find(device.Best); err != nil || got.ID != want {
			t.Errorf("got %q and %v, want %q", got.ID, err, want)
		}
	}
}
