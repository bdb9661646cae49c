// Package mockcuda_test runs the CUDA back end against testdata/libcuda.cpp. It is a package of its
// own because a library, once loaded, stands in for the driver in the whole process.
package mockcuda_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gelsumm/gelsumm/embed"
	_ "github.com/gelsumm/gelsumm/embed/gnn"
	"github.com/gelsumm/gelsumm/embed/gpu"
	"github.com/gelsumm/gelsumm/embed/gpu/internal/dynamic"
	"github.com/gelsumm/gelsumm/embed/gpu/internal/kernels"
	"github.com/gelsumm/gelsumm/embed/gpu/internal/testjobs"
	"github.com/gelsumm/gelsumm/embed/internal/device"
	"github.com/gelsumm/gelsumm/internal/tensor/enginetest"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/query"
)

const outOfMemory, launchFailed = 2, 719

var mock struct {
	Build   func(source string) int32                `c:"mockBuild"`
	Machine func(version, devices, capability int32) `c:"mockMachine"`
	Fail    func(call, result int32)                 `c:"mockFail"` // counting from now; call 0 is none
	Calls   func() int32                             `c:"mockCalls"`
	Wrongs  func() int32                             `c:"mockWrongs"` // rules broken, and contexts left alive or current
}

var load = sync.OnceValue(func() error {
	dir, err := os.MkdirTemp("", "mockcuda")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	library := filepath.Join(dir, "libcuda.so.1")
	output, err := exec.Command("g++", "-std=c++17", "-shared", "-fPIC", "-I", os.Getenv("GELSUMM_TEST_CUDA_INCLUDE"),
		"-Wl,-soname,libcuda.so.1", "-o", library, "testdata/libcuda.cpp", "-l:libOpenCL.so.1").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	if err := dynamic.Bind(&mock, library); err != nil {
		return err
	}
	if status := mock.Build(kernels.Source()); status != 0 {
		return fmt.Errorf("OpenCL error %d", status)
	}
	return nil
})

// useMock gives the test a sound machine with two cards.
func useMock(t *testing.T) {
	if os.Getenv("GELSUMM_TEST_CUDA_INCLUDE") == "" {
		t.Skip("set GELSUMM_TEST_CUDA_INCLUDE to the folder of cuda.h")
	}
	must(t, load())
	mock.Machine(12040, 2, 9)
	mock.Fail(0, 0)
	t.Cleanup(func() {
		if n := mock.Wrongs(); n != 0 {
			t.Errorf("%d rules broken or contexts left", n)
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var tinyModels = []embed.Settings{
	{Dim: 2}, {Model: "deepwalk", Dim: 4, Walks: 1, WalkLength: 2}, {Model: "line", Dim: 4, Samples: 2},
	{Model: "gcn", Dim: 2, Epochs: 1},
}

func tinyJob(t *testing.T, s embed.Settings, name string) embed.Job {
	s, err := s.Resolved()
	must(t, err)
	g := testgraphs.Planted(1, 20, 2, 2, true)
	return embed.Job{Summary: g, Nodes: g.Order(), Data: testjobs.Labelled(g, 2), Settings: s, Device: name}
}

func TestKernelsConform(t *testing.T) {
	useMock(t)
	session, err := device.Open(t.Context(), "cuda:0")
	must(t, err)
	enginetest.Run(t, session)
	must(t, session.Close())
}

func TestDevicesAreListedOrExplained(t *testing.T) {
	useMock(t)
	devices, _ := gpu.Devices()
	if want := (gpu.Device{ID: "cuda:1", Name: "Mock 1", GPU: true, Memory: 80 << 30}); len(devices) < 2 || devices[1] != want {
		t.Errorf("got %v", devices)
	}
	if trained, err := embed.Train(t.Context(), tinyJob(t, tinyModels[0], "gpu")); trained.Device != "cuda:1 (Mock 1)" {
		t.Errorf("trained on %q, not on the card with more units: %v", trained.Device, err)
	}
	for want, machine := range map[string][3]int32{
		"cuda: the driver is too old: it has CUDA 11.8, and 12.0 is needed": {11080, 1, 9},
		"cuda: Mock 0 is too old": {13000, 1, 5},
		"cuda: no device":         {13000, 0, 9},
	} {
		mock.Machine(machine[0], machine[1], machine[2])
		_, listing := gpu.Devices()
		_, training := embed.Train(t.Context(), tinyJob(t, tinyModels[0], "cuda:0"))
		if !strings.Contains(fmt.Sprint(listing), want) || !strings.Contains(fmt.Sprint(training), want) {
			t.Errorf("got %q and %q, want %q", listing, training, want)
		}
	}
}

func TestEachFailedCallIsReported(t *testing.T) {
	useMock(t)
	mock.Machine(12000, 1, 6)
	failures := []struct {
		result int32
		words  string
	}{{outOfMemory, ": out of memory"}, {launchFailed, ": CUDA_ERROR_LAUNCH_FAILED"}, {12345, ": error 12345"}}
	for _, s := range tinyModels {
		job, sawLog := tinyJob(t, s, "cuda:0"), false
		for call := int32(1); ; call++ {
			failure := failures[int(call)%len(failures)]
			mock.Fail(call, failure.result)
			_, err := embed.Train(t.Context(), job)
			if mock.Calls() < call {
				must(t, err)
				t.Logf("%s: failed each of %d calls", job.Settings.Model, call-1)
				break
			}
			if !strings.Contains(fmt.Sprint(err), failure.words) || mock.Wrongs() != 0 {
				t.Fatalf("%s, call %d: got %v, and %d wrongs", job.Settings.Model, call, err, mock.Wrongs())
			}
			sawLog = sawLog || strings.HasSuffix(err.Error(), "the compiler's words")
		}
		if !sawLog {
			t.Error("no error had the compiler's log")
		}
	}
}

// Only a buffer too large to be kept for reuse is freed before the session ends.
func TestEachFailureAroundALargeBufferIsReported(t *testing.T) {
	useMock(t)
	for call := int32(1); ; call++ {
		mock.Fail(0, 0)
		session, err := device.Open(t.Context(), "cuda:0")
		must(t, err)
		mock.Fail(call, launchFailed)
		session.Free(session.New(1, 1<<22+1).Memory)
		if err, injected := session.Close(), mock.Calls() >= call; (err != nil) != injected {
			t.Fatalf("call %d: got %v", call, err)
		} else if !injected {
			return
		}
	}
}

// Every call is made by a new goroutine, and the sessions run at once.
func TestSessionsChangeThreads(t *testing.T) {
	useMock(t)
	var sessions sync.WaitGroup
	for range 4 {
		session, err := device.Open(t.Context(), "gpu")
		must(t, err)
		sessions.Go(func() {
			x, got := session.New(1, 1), []float32{0}
			session.Upload(x, []float32{1})
			for range 50 {
				var step sync.WaitGroup
				step.Go(func() { session.Combine(x, 1, x, 1, x) })
				step.Wait()
			}
			session.Download(got, x)
			if err := session.Close(); err != nil || got[0] != 1<<50 {
				t.Errorf("got %v and %v", got, err)
			}
		})
	}
	sessions.Wait()
}

func TestCancellingFreesTheDevice(t *testing.T) {
	useMock(t) // which checks at the end that no context is left
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	job := tinyJob(t, embed.Settings{Model: "line", Samples: 10_000_000}, "gpu")
	job.Progress = func(_ string, done, _ int) {
		if done > 0 {
			cancel()
		}
	}
	if _, err := embed.Train(ctx, job); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func openPlanted(t *testing.T, order int, options query.Options) *query.DB {
	db, err := query.Open(t.TempDir(), &options)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	must(t, db.Update(t.Context(), func(tx *query.Tx) (err error) {
		testgraphs.EachEdge(testgraphs.Planted(1, order, 2, 3, false), func(u, v uint32, w float64) {
			err = errors.Join(err, tx.SetEdge(fmt.Sprint(u), fmt.Sprint(v), w))
		})
		return err
	}))
	return db
}

func TestAFailureLeavesTheStoredModel(t *testing.T) {
	useMock(t)
	db := openPlanted(t, 40, query.Options{Device: "gpu"})
	must(t, db.Train(t.Context(), query.Settings{Dim: 4}))
	calls := mock.Calls()
	stored := func() ([]query.ModelStats, [][]float32) {
		stats, err := db.Stats()
		must(t, err)
		vectors, err := db.Vectors(t.Context(), []string{"0", "1", "39"}, query.NoTrain())
		must(t, errors.Join(err, db.Check(t.Context())))
		return stats.Models, vectors
	}
	models, vectors := stored()
	if models[0].Device != "cuda:1 (Mock 1)" {
		t.Errorf("trained on %q", models[0].Device)
	}
	for _, call := range []int32{calls / 4, calls / 2, calls} {
		mock.Fail(call, launchFailed)
		if err := db.Train(t.Context(), query.Settings{Dim: 4, Seed: 1}); !strings.Contains(fmt.Sprint(err), "CUDA_ERROR_LAUNCH_FAILED") {
			t.Errorf("call %d: got %v", call, err)
		}
		if m, v := stored(); !reflect.DeepEqual(m, models) || !reflect.DeepEqual(v, vectors) {
			t.Errorf("call %d: the model changed", call)
		}
	}
}

func TestAutoFallsBackToTheCPUsResult(t *testing.T) {
	useMock(t)
	var warnings bytes.Buffer
	db := openPlanted(t, 1200, query.Options{Threads: 1, Logger: slog.New(slog.NewTextHandler(&warnings, &slog.HandlerOptions{Level: slog.LevelWarn}))})
	must(t, db.Train(t.Context(), query.Settings{}))
	if mock.Calls() != 0 {
		t.Errorf("a small job made %d calls", mock.Calls())
	}
	large, onCPU := query.Settings{Model: "deepwalk", Ratio: 1}, openPlanted(t, 1200, query.Options{Threads: 1, Device: "cpu"})
	session, err := device.Open(t.Context(), "gpu")
	must(t, err)
	must(t, errors.Join(device.SelfTest(session), session.Close()))
	mock.Fail(mock.Calls()+150, outOfMemory) // past the self-test, and some batches into the training
	must(t, errors.Join(db.Train(t.Context(), large), onCPU.Train(t.Context(), large)))
	stats, err := db.Stats()
	must(t, err)
	if got := stats.Models[len(stats.Models)-1].Device; got != "cpu" || !strings.Contains(warnings.String(), "out of memory") {
		t.Errorf("trained on %q, and warned %q", got, warnings.String())
	}
	got, err := db.Vector(t.Context(), "7")
	must(t, err)
	if want, err := onCPU.Vector(t.Context(), "7"); err != nil || !slices.Equal(got, want) {
		t.Errorf("the vector differs from the CPU's; error %v", err)
	}
}
