package embed

import (
	"context"
	"fmt"
)

// CheckDevice returns an error that wraps ErrBadSetting if device can name no device.
func CheckDevice(device string) error {
	if device == "" || device == "auto" || device == "cpu" {
		return nil
	}
	return fmt.Errorf("%w: device is %q; choose from auto, cpu", ErrBadSetting, device)
}

// trainOnDevice runs a training on the job's device.
func trainOnDevice(ctx context.Context, job Job, train func(context.Context, Job) (Trained, error)) (Trained, error) {
	trained, err := train(ctx, job)
	trained.Device = "cpu"
	return trained, err
}
