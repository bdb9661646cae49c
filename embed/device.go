package embed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/gelsumm/gelsumm/embed/internal/device"
	"github.com/gelsumm/gelsumm/internal/parallel"
)

const (
	// minWork is how many multiply-adds per CPU thread (some seconds of work) make starting a GPU worthwhile.
	minWork = 2e10
	// minSkipGramOrder is how many supernodes per CPU thread a GPU needs to run enough steps in parallel.
	minSkipGramOrder = 512
)

var (
	deviceName      = regexp.MustCompile(`^(|auto|cpu|gpu|(cuda|opencl):[0-9]+)$`)
	errNoGPUSupport = errors.New("this program was built without GPU support (package embed/gpu)")
)

// CheckDevice returns an error that wraps ErrBadSetting if device can name no device.
func CheckDevice(device string) error {
	if deviceName.MatchString(device) {
		return nil
	}
	return fmt.Errorf("%w: device is %q; choose from auto, cpu, gpu, cuda:N, opencl:N", ErrBadSetting, device)
}

// trainOnDevice runs a training on the job's device. Only auto falls back to the CPU.
func trainOnDevice(ctx context.Context, job Job, train func(context.Context, Job) (Trained, error)) (Trained, error) {
	gpuFailure := ""
	switch job.Device {
	case "cpu":
	case "", "auto":
		if device.Open == nil || !gainsFromGPU(job) {
			break
		}
		trained, failure, err := trainOnGPU(ctx, job, device.Best, true, train)
		if failure == nil || ctx.Err() != nil {
			return trained, cmp.Or(ctx.Err(), err)
		}
		gpuFailure = failure.Error()
		if job.Logger != nil {
			job.Logger.Warn("training on the CPU", "reason", failure)
		}
	default:
		trained, failure, err := trainOnGPU(ctx, job, job.Device, false, train)
		return trained, cmp.Or(ctx.Err(), failure, err)
	}
	trained, err := train(ctx, job)
	trained.Device, trained.GPUFailure = "cpu", gpuFailure
	return trained, err
}

// trainOnGPU returns a failure of the device separately from an error that the model would have on any device. With
// selfTest, the device must first match the CPU on a tiny input.
func trainOnGPU(ctx context.Context, job Job, name string, selfTest bool, train func(context.Context, Job) (Trained, error)) (trained Trained, failure, err error) {
	if device.Open == nil {
		return trained, errNoGPUSupport, nil
	}
	session, failure := device.Open(ctx, name)
	if failure != nil {
		return trained, failure, nil
	}
	defer func() { failure = cmp.Or(session.Close(), failure) }()
	if selfTest {
		if failure := device.SelfTest(session); failure != nil {
			return trained, failure, nil
		}
	}
	job.Engine = session
	trained, err = train(ctx, job)
	trained.Device = session.String()
	return trained, nil, err
}

// gainsFromGPU reports whether a GPU would be faster, from a rough count of the multiply-adds that it would do.
func gainsFromGPU(job Job) bool {
	const sparseCost = 4 // of a multiply-add that waits for memory, against one in a dense product
	s, threads := job.Settings, parallel.Threads(job.Threads)
	order, entries, dim := float64(job.Summary.Order()), float64(len(job.Summary.Targets)), float64(s.Dim)
	layer := dim * (sparseCost*entries + 2*order*dim)
	var work float64
	switch s.Model {
	case "deepwalk", "line":
		pairs := order * float64(s.Walks) * float64(s.Epochs) * float64(s.WalkLength*s.Window)
		if s.Model == "line" {
			pairs = float64(lineEdges(job))
		}
		if job.Summary.Order() >= minSkipGramOrder*threads {
			work = 3 * pairs * float64(1+s.Negatives) * dim
		}
	case "netmf", "blend":
		work = 5 * layer
	default: // two layers, forward and backward, of which the first reads the features
		if job.Data != nil {
			layer += sparseCost * dim * float64(len(job.Data.Features.Values)) / 2
		}
		work = 5 * layer * float64(s.Epochs)
	}
	return work >= minWork*float64(threads)
}
