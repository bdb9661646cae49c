// Package kernels holds the one source of the GPU kernels, and the PTX that is made from it.
package kernels

//go:generate go run ./gen

import (
	"embed"
	"fmt"
	"strings"

	"github.com/gelsumm/gelsumm/embed/internal/skipgram"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// The shapes that the kernels are compiled for.
const (
	GroupSize = 256 // threads in a group of every kernel but learn
	StepSize  = 128 // threads in a group of learn: at least one for each pair of an input and an output
	TileRows  = 128 // of a product, at 8 by 4 numbers per thread
	TileCols  = 64
	TileDepth = 16
)

// PTX is Source, compiled for NVIDIA's driver.
//
//go:embed kernels.ptx
var PTX string

//go:embed *.cl
var files embed.FS

// Source returns the kernels as one text, which is both OpenCL C and CUDA C++.
func Source() string {
	var source strings.Builder
	define := func(name string, value any) { fmt.Fprintf(&source, "#define %s %v\n", name, value) }
	define("GROUP_SIZE", GroupSize)
	define("STEP_SIZE", StepSize)
	define("TILE_ROWS", TileRows)
	define("TILE_COLS", TileCols)
	define("TILE_DEPTH", TileDepth)
	define("OUTPUTS", simd.Outputs)
	define("INPUTS", skipgram.MaxSharing)
	define("MAX_REPEAT_RATE", fmt.Sprintf("%ff", skipgram.MaxRepeatRate))
	define("RELU", uint8(tensor.ReLU))
	define("SIGMOID", uint8(tensor.Sigmoid))
	define("TANH", uint8(tensor.Tanh))
	for _, name := range []string{"portable.cl", "products.cl", "elements.cl", "rows.cl", "sample.cl", "skipgram.cl"} {
		text, _ := files.ReadFile(name) // embedded
		fmt.Fprintf(&source, "#line 1 %q\n%s", name, text)
	}
	return source.String()
}
