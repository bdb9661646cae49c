// Package device is where package embed finds the GPU back ends, if the program imports them.
package device

import (
	"context"

	"github.com/gelsumm/gelsumm/embed/internal/skipgram"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// Best names the most capable GPU.
const Best = "gpu"

// Session is one training's hold on a device. One goroutine uses it at a time.
type Session interface {
	tensor.Engine
	skipgram.Device
	// String names the device.
	String() string
	// Close frees all of the session's memory, and returns its first failure.
	Close() error
}

// Open starts a session on Best, or on a device named as in "cuda:0". The session fails once ctx ends.
// Open is nil unless package embed/gpu is linked, whose initialization sets it.
var Open func(ctx context.Context, name string) (Session, error)
