// Package gpu lets models train on a GPU. Import it for that effect:
//
//	import _ "github.com/gelsumm/gelsumm/embed/gpu"
//
// It needs no cgo and no toolkit: NVIDIA's driver or OpenCL is loaded when a training first wants
// one. On Linux the import makes a binary depend on the system's C library.
//
// The kernels have run only on OpenCL implementations for the CPU. Neither back end has run on a GPU.
package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/embed/gpu/internal/driver"
	"github.com/gelsumm/gelsumm/embed/internal/device"
)

func init() { device.Open = open }

// Device is something that a model can train on.
type Device struct {
	ID     string `json:"id"` // for query.Options.Device, such as cuda:0
	Name   string `json:"name"`
	GPU    bool   `json:"gpu"`    // false for a CPU behind OpenCL, which is used only when it is named
	Memory int64  `json:"memory"` // in bytes
}

// backEnds are in order of preference.
var backEnds = []struct {
	name string
	list func() ([]driver.Device, error)
	rank func(a, b driver.Device) int // puts the better first
}{{"cuda", driver.CUDA, rankSameVendor}, {"opencl", driver.OpenCL, rankAcrossVendors}}

// rankSameVendor prefers a separate card, and then more compute units.
func rankSameVendor(a, b driver.Device) int {
	return cmp.Or(discreteFirst(a, b), cmp.Compare(b.Units, a.Units))
}

// rankAcrossVendors prefers a separate card, and then more memory. It ignores compute units: one
// vendor's integrated GPU may count more of them than another's large card.
func rankAcrossVendors(a, b driver.Device) int {
	return cmp.Or(discreteFirst(a, b), cmp.Compare(b.Memory, a.Memory))
}

func discreteFirst(a, b driver.Device) int {
	switch {
	case a.Integrated == b.Integrated:
		return 0
	case a.Integrated:
		return 1
	}
	return -1
}

// Devices loads the drivers and lists the devices that they find. It may return both a list and an error. The error
// has one line for each driver that found nothing or left a device out, with the reason.
func Devices() ([]Device, error) {
	var devices []Device
	var problems []error
	for _, backEnd := range backEnds {
		found, err := backEnd.list()
		for _, d := range found {
			devices = append(devices, Device{ID: d.ID, Name: d.Name, GPU: d.GPU, Memory: d.Memory})
		}
		if err != nil || len(found) == 0 {
			problems = append(problems, fmt.Errorf("%s: %w", backEnd.name, cmp.Or(err, errors.New("no device"))))
		}
	}
	return devices, errors.Join(problems...)
}

func open(ctx context.Context, name string) (device.Session, error) {
	d, err := find(name)
	if err != nil {
		return nil, err
	}
	return newSession(ctx, d)
}

// find loads no more drivers than it must. The best GPU is the highest ranked of the first back end that has one.
func find(name string) (driver.Device, error) {
	var reasons []string
	for _, backEnd := range backEnds {
		if name != device.Best && !strings.HasPrefix(name, backEnd.name) {
			continue
		}
		found, err := backEnd.list()
		slices.SortStableFunc(found, backEnd.rank)
		var others []string
		for _, d := range found {
			if d.ID == name || d.GPU && name == device.Best {
				return d, nil
			}
			others = append(others, describe(d))
		}
		switch {
		case err != nil:
			reasons = append(reasons, fmt.Sprintf("%s: %v", backEnd.name, err))
		case len(found) == 0:
			reasons = append(reasons, backEnd.name+": no device")
		default:
			reasons = append(reasons, fmt.Sprintf("%s has only %s", backEnd.name, strings.Join(others, ", ")))
		}
	}
	wanted := "device " + name
	if name == device.Best {
		wanted = "GPU"
	}
	return driver.Device{}, fmt.Errorf("found no %s: %s", wanted, strings.Join(reasons, "; "))
}

func describe(d driver.Device) string { return fmt.Sprintf("%s (%s)", d.ID, d.Name) }
