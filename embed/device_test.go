package embed

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"math"
	"strings"
	"testing"

	"github.com/gelsumm/gelsumm/embed/internal/device"
	"github.com/gelsumm/gelsumm/embed/internal/skipgram"
	"github.com/gelsumm/gelsumm/internal/tensor"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

func TestCheckDevice(t *testing.T) {
	for name, valid := range map[string]bool{
		"": true, "auto": true, "cpu": true, "gpu": true, "cuda:0": true, "opencl:12": true,
		"cuda": false, "cuda:": false, "cuda:-1": false, "GPU": false, "gpu\n": false, "metal:0": false,
	} {
		if err := CheckDevice(name); (err == nil) != valid || !valid && !errors.Is(err, ErrBadSetting) {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

// cpuSession computes on the CPU, and reports a failure when it is closed.
type cpuSession struct {
	tensor.Engine
	skipgram.Reference
	wrong   bool // its products are NaN
	failure error
	closed  *int
}

func (s cpuSession) Mul(dst, a, b tensor.Dense, form tensor.Form) {
	s.Engine.Mul(dst, a, b, form)
	if s.wrong {
		s.Combine(dst, float32(math.NaN()), dst, 0, dst)
	}
}

func (cpuSession) String() string { return "card" }

func (s cpuSession) Close() error {
	*s.closed++
	return s.failure
}

func TestOnlyAutoFallsBack(t *testing.T) {
	g, trouble := testgraphs.Planted(1, minSkipGramOrder, 2, 2, false), errors.New("trouble")
	small, large := Settings{}, Settings{Model: "deepwalk", Epochs: 1000}
	for name, c := range map[string]struct {
		device                  string
		settings                Settings
		atOpen, inUse, inModel  error
		wrong                   bool
		opens                   int
		trainedOn, warning, err string
	}{
		"cpu":                   {device: "cpu", settings: large, trainedOn: "cpu"},
		"small job":             {settings: small, trainedOn: "cpu"},
		"large job":             {settings: large, opens: 1, trainedOn: "card"},
		"no driver":             {settings: large, atOpen: trouble, opens: 1, trainedOn: "cpu", warning: "trouble"},
		"failure":               {settings: large, inUse: trouble, opens: 1, trainedOn: "cpu", warning: "trouble"},
		"wrong result":          {settings: large, wrong: true, opens: 1, trainedOn: "cpu", warning: "card failed its test: the product A·B gave NaN"},
		"the model's own error": {settings: large, inModel: trouble, opens: 1, err: "trouble"},
		"gpu":                   {device: "gpu", settings: small, opens: 1, trainedOn: "card"},
		"gpu, no driver":        {device: "gpu", settings: large, atOpen: trouble, opens: 1, err: "trouble"},
		"named, failure":        {device: "cuda:1", settings: large, inUse: trouble, opens: 1, err: "trouble"},
	} {
		t.Run(name, func(t *testing.T) {
			opens, closed := 0, 0
			defer func(before func(context.Context, string) (device.Session, error)) { device.Open = before }(device.Open)
			device.Open = func(context.Context, string) (device.Session, error) {
				opens++
				return cpuSession{Engine: tensor.NewCPU(1), wrong: c.wrong, failure: c.inUse, closed: &closed}, c.atOpen
			}
			var log bytes.Buffer
			job := skipGramJob(t, g, c.settings, 1)
			job.Device, job.Logger = c.device, slog.New(slog.NewTextHandler(&log, nil))
			trained, err := trainOnDevice(t.Context(), job, func(context.Context, Job) (Trained, error) { return Trained{}, c.inModel })
			if (err != nil) != (c.err != "") || err != nil && err.Error() != c.err || err == nil && trained.Device != c.trainedOn {
				t.Errorf("got %v, on %q", err, trained.Device)
			}
			if opens != c.opens || c.atOpen == nil && closed != opens {
				t.Errorf("opened %d times and closed %d", opens, closed)
			}
			if (trained.GPUFailure != "") != (c.warning != "") || !strings.Contains(trained.GPUFailure, c.warning) {
				t.Errorf("the GPU's failure is given as %q", trained.GPUFailure)
			}
			if (log.Len() > 0) != (c.warning != "") || !strings.Contains(log.String(), c.warning) {
				t.Errorf("logged %q", log.String())
			}
		})
	}
}
