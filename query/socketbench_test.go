package query

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query/internal/wire"
)

const (
	helperVariable = "GELSUMM_SOCKET_HELPER" // "spin", or the folder to connect to
	askedNodes     = 2000
	callsPerRound  = 200
)

// timeRound returns how long one round of recommendations or searches takes.
func timeRound(t testing.TB, db *DB, call string, round int) time.Duration {
	start := time.Now()
	for i := range callsPerRound {
		id := name(uint32(100 + (round*callsPerRound+i)%askedNodes))
		if call == "Similar" {
			must(t, errorOf(db.Similar(t.Context(), id, 10)))
		} else {
			must(t, errorOf(db.Recommend(t.Context(), id, 10)))
		}
	}
	return time.Since(start)
}

// spin keeps every core busy until ctx ends.
func spin(ctx context.Context) {
	for range runtime.GOMAXPROCS(0) {
		go func() {
			for ctx.Err() == nil {
				continue
			}
		}()
	}
}

func TestSocketHelper(t *testing.T) {
	switch job := os.Getenv(helperVariable); job {
	case "":
		t.Skip("run by BenchmarkSocket")
	case "spin":
		spin(t.Context())
		must(t, errorOf(io.Copy(io.Discard, os.Stdin)))
	default:
		wire.Linger = true
		db := open(t, job, Options{Connect: true})
		for round, calls := 0, bufio.NewScanner(os.Stdin); calls.Scan(); round++ {
			fmt.Println(int64(timeRound(t, db, calls.Text(), round)))
		}
	}
}

// startHelper runs TestSocketHelper in another process until the benchmark ends.
func startHelper(b *testing.B, job string) (io.Writer, io.Reader) {
	helper := exec.CommandContext(b.Context(), os.Args[0], "-test.run=TestSocketHelper")
	helper.Env = append(os.Environ(), helperVariable+"="+job)
	in, err := helper.StdinPipe()
	must(b, err)
	out, err := helper.StdoutPipe()
	must(b, err)
	must(b, helper.Start())
	b.Cleanup(func() { _ = helper.Wait() }) // it has been killed
	return in, out
}

// BenchmarkSocket gives the time of a call from another process as a multiple of the same call's in the serving one.
// The cores are idle, or kept busy by a third process, or by goroutines of the serving one.
func BenchmarkSocket(b *testing.B) {
	wire.Linger = true
	local, _ := bothBackEnds(b, 20_000)
	must(b, local.Train(b.Context(), Settings{}))
	for _, cores := range []string{"idle", "busy_host", "busy_server"} {
		for _, call := range []string{"Recommend", "Similar"} {
			b.Run(cores+"/"+call, func(b *testing.B) {
				for round := range 2 * askedNodes / callsPerRound { // fills the caches, and has the index built
					timeRound(b, local, call, round)
				}
				toClient, fromClient := startHelper(b, local.dir)
				switch cores {
				case "busy_host":
					startHelper(b, "spin")
				case "busy_server":
					spin(b.Context())
				}
				var here, there time.Duration
				for round := 0; b.Loop(); round++ {
					here += timeRound(b, local, call, round)
					var took time.Duration
					must(b, errorOf(fmt.Fprintln(toClient, call)))
					must(b, errorOf(fmt.Fscanln(fromClient, &took)))
					there += took
				}
				b.ReportMetric(float64(here.Microseconds())/float64(callsPerRound*b.N), "local-µs")
				b.ReportMetric(float64(there)/float64(here), "socket/local")
			})
		}
	}
}
