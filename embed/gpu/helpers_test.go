package gpu

import (
	"os"
	"testing"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
)

// testDevice returns the device that GELSUMM_TEST_DEVICE names. If that is missing, the test fails.
func testDevice(t testing.TB) string {
	t.Helper()
	name := os.Getenv("GELSUMM_TEST_DEVICE")
	if name == "" {
		t.Skip("set GELSUMM_TEST_DEVICE to a device, such as opencl:0")
	}
	return name
}

func testSession(t testing.TB) *session {
	t.Helper()
	d, err := find(testDevice(t))
	if err != nil {
		t.Fatal(err)
	}
	s, err := newSession(t.Context(), d)
	if err != nil {
		t.Fatal(err)
	}
	s.maxPooled = 0 // so that Oclgrind knows where each buffer ends
	t.Cleanup(func() {
		if err := s.driver.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func newJob(t testing.TB, g *csr.Graph, s embed.Settings, device string) embed.Job {
	t.Helper()
	s, err := s.Resolved()
	if err != nil {
		t.Fatal(err)
	}
	return embed.Job{Summary: g, Nodes: g.Order(), Settings: s, Threads: 1, Device: device}
}

func train(t testing.TB, job embed.Job) embed.Trained {
	t.Helper()
	trained, err := embed.Train(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return trained
}
