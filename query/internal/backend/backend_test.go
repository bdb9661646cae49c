package backend

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/query/internal/wire"
	"github.com/gelsumm/gelsumm/store"
)

var errKnown = errors.New("an error that both ends know")

// A host stands in for a database.
type host struct {
	work    func(context.Context) error
	lent    atomic.Int64 // scopes that are open
	written atomic.Uint64
}

type numbers struct{}

type echoed struct {
	Text   string
	Values []float32
}

// asking is an input whose function answers each of Questions questions.
type asking struct {
	Questions int
	answer    func(int) int
	ask       func(question, answer any) error
}

func (a *asking) Bind(ask func(question, answer any) error) { a.ask = ask }

func (a *asking) Answer(decode func(any) error) (any, error) {
	var question int
	err := decode(&question)
	return a.answer(question), err
}

func (h *host) carryOut(ctx context.Context, _ None) error { return h.work(ctx) }

var (
	table = Table{}
	echo  = Declare(table, "echo", Reads, func(_ *host, _ context.Context, in echoed) (echoed, error) {
		if in.Text == "bad" {
			return in, fmt.Errorf("bad: %w", errKnown)
		}
		return in, nil
	})
	sum = Declare(table, "sum", Reads, func(h *host, _ context.Context, in asking) (sum int, err error) {
		h.lent.Add(1)
		defer h.lent.Add(-1)
		for i := 0; i < in.Questions && err == nil; i++ {
			var answer int
			err = in.ask(i, &answer)
			sum += answer
		}
		return sum, err
	})
	train = DeclareAction(table, "train", Trains, (*host).carryOut)
	write = DeclareAction(table, "write", Writes, (*host).carryOut)
	lend  = DeclareScope(table, "lend", func(h *host, _ context.Context, use func(numbers) error) error {
		h.lent.Add(1)
		defer h.lent.Add(-1)
		return use(numbers{})
	})
	half  = DeclareLookup(table, "half", func(_ numbers, n int) int { return n / (2 - n%2*2) }) // panics on an odd number
	count = DeclareSeq(table, "count", func(_ numbers, n int) iter.Seq[int] {
		return func(yield func(int) bool) {
			for i := 0; i < n && yield(i); {
				i++
			}
		}
	})
)

// socketFolder returns a folder whose path is short enough for a socket address.
func socketFolder(t *testing.T) string {
	dir, err := os.MkdirTemp("", "")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type fixture struct {
	*host
	server Server
	client *Client
	handle Handle[*host]
	stop   func()
}

func serving(t *testing.T, adjust ...func(*Server)) *fixture {
	causes := []error{errKnown, context.Canceled, wire.ErrLost, store.ErrClosed}
	f := &fixture{host: &host{}, client: &Client{Dir: socketFolder(t), Causes: causes}}
	f.server = Server{
		Table: table, Causes: causes, Logger: slog.New(slog.DiscardHandler), Graph: func(string) (any, error) { return f.host, nil },
		Written: f.written.Load, IdleBytes: 1 << 20, IdleTime: time.Hour,
	}
	for _, change := range adjust {
		change(&f.server)
	}
	f.handle = Connected[*host](f.client, "g")
	f.start(t)
	t.Cleanup(func() { must(t, f.client.Close()) })
	return f
}

func (f *fixture) start(t *testing.T) {
	var err error
	f.stop, err = f.server.Serve(f.client.Dir)
	must(t, err)
	t.Cleanup(f.stop)
}

func TestACallArrivesWholeAndItsOutcomeReturns(t *testing.T) {
	t.Parallel()
	f := serving(t)
	for _, h := range []Handle[*host]{f.handle, {Local: f.host}} {
		for _, in := range []echoed{{"good", make([]float32, 300_000)}, {Text: "bad"}} {
			out, err := echo.On(t.Context(), h, in)
			if !reflect.DeepEqual(out, in) || errors.Is(err, errKnown) != (in.Text == "bad") || (err == nil) != (in.Text == "good") {
				t.Errorf("%s gave %d values and %v", in.Text, len(out.Values), err)
			}
		}
	}
	f.work = func(context.Context) error { return errKnown }
	if err := write.Do(t.Context(), f.handle, None{}); !errors.Is(err, errKnown) || errors.Is(err, store.ErrInDoubt) {
		t.Errorf("a refusal arrived as %v", err)
	}
	if err := echo.Do(t.Context(), f.handle, echoed{Text: strings.Repeat("x", wire.MaxRequest)}); !errors.Is(err, store.ErrTooLarge) {
		t.Errorf("a request past the limit gave %v", err)
	}
	if len(f.client.open) != 1 {
		t.Errorf("the calls took %d connections", len(f.client.open))
	}
}

func TestAReadOnlyClientOnlyReads(t *testing.T) {
	t.Parallel()
	f := serving(t)
	f.client.ReadOnly = true
	must(t, echo.Do(t.Context(), f.handle, echoed{}))
	for _, call := range []Call[*host, None, None]{train, write} {
		if err := call.Do(t.Context(), f.handle, None{}); !errors.Is(err, store.ErrReadOnly) {
			t.Errorf("%s gave %v", call.name, err)
		}
	}
}

func TestAClientOutlivesItsServer(t *testing.T) {
	t.Parallel()
	f := serving(t)
	f.work = func(context.Context) error { return nil }
	for _, call := range []Call[*host, None, None]{train, write} {
		must(t, f.client.Ping())
		f.stop()
		f.start(t)
		must(t, call.Do(t.Context(), f.handle, None{}))
	}
	f.stop()
	if err := f.client.Ping(); !errors.Is(err, wire.ErrLost) {
		t.Errorf("with nobody serving: %v", err)
	}
}

func TestAnotherVersionIsRefused(t *testing.T) {
	t.Parallel()
	f := serving(t)
	conn, err := wire.Dial(f.client.Dir)
	must(t, err)
	defer conn.Abort(nil)
	must(t, conn.Send(request{Version: Version + 1, Call: "echo"}, echoed{}))
	if _, err := f.client.await(conn, nil, &echoed{}); !errors.Is(err, ErrVersion) {
		t.Errorf("another client got %v", err)
	}

	other := &Client{Dir: socketFolder(t)}
	defer other.Close()
	listener, err := net.Listen("unix", filepath.Join(other.Dir, "gelsumm.sock"))
	must(t, err)
	defer listener.Close()
	go func() {
		if raw, err := listener.Accept(); err == nil {
			_, _ = raw.Write(append(binary.BigEndian.AppendUint32(nil, 1), 0x80))
			_, _ = io.Copy(io.Discard, raw)
		}
	}()
	if err := other.Ping(); !errors.Is(err, ErrVersion) {
		t.Errorf("another server gave %v", err)
	}
}

func TestBadRequestsGetErrorsAndServingGoesOn(t *testing.T) {
	t.Parallel()
	f := serving(t)
	framed := func(body string) []byte {
		return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	}
	call := func(name, in string) []byte {
		return framed(fmt.Sprintf("\x82\xa1v%c\xa1c%s%s", Version, append([]byte{0xa0 + byte(len(name))}, name...), in))
	}
	for what, raw := range map[string][]byte{
		"text":          []byte("GET / HTTP/1.1\r\n\r\n"),
		"oversized":     {0xff, 0xff, 0xff, 0xff},
		"empty":         framed(""),
		"not msgpack":   framed("\xc1"),
		"deeply nested": call("echo", "\x81\xa1x"+strings.Repeat("\x91", 100_000)+"\x00"),
		"a huge list":   call("echo", "\x81\xa6Values\xdd\x7f\xff\xff\xff"),
		"a huge string": call("echo", "\x81\xa4Text\xdb\x7f\xff\xff\xff"),
		"no input":      call("echo", ""),
		"unknown call":  call("dance", "\xc0"),
		"out of place":  call("half", "\x02"),
		"an answer":     call("", "\x02"),
	} {
		conn, err := net.Dial("unix", filepath.Join(f.client.Dir, "gelsumm.sock"))
		must(t, err)
		_, err = conn.Write(raw)
		must(t, err)
		var refusal reply
		if err := msgpack.NewDecoder(conn).Decode(&refusal); err != nil || refusal.Error == "" {
			t.Errorf("%s: got %+v, %v", what, refusal, err)
		}
		must(t, conn.Close())
	}
	must(t, echo.Do(t.Context(), f.handle, echoed{}))
}

func TestACancelledWriteSaysWhatCameOfIt(t *testing.T) {
	t.Parallel()
	for _, stored := range []bool{false, true} {
		f := serving(t)
		ctx, cancel := context.WithCancel(t.Context())
		f.work = func(served context.Context) error {
			cancel()
			<-served.Done()
			if stored {
				return nil
			}
			return served.Err()
		}
		if err := write.Do(ctx, f.handle, None{}); (err == nil) != stored || !stored && !errors.Is(err, context.Canceled) {
			t.Errorf("a write that was stored (%v) gave %v", stored, err)
		}
		must(t, f.client.Ping())
	}
}

func TestAServerThatStopsStillGivesItsVerdict(t *testing.T) {
	t.Parallel()
	for _, stored := range []bool{true, false} {
		f := serving(t)
		f.work = func(served context.Context) error {
			go f.stop()
			<-served.Done()
			if stored {
				return nil
			}
			return served.Err()
		}
		err := write.Do(t.Context(), f.handle, None{})
		if errors.Is(err, store.ErrInDoubt) || stored != (err == nil) || !stored && !errors.Is(err, wire.ErrLost) {
			t.Errorf("stored %v: %v", stored, err)
		}
	}
}

func TestOnlyAWriteIsInDoubtWhenItsHandleCloses(t *testing.T) {
	t.Parallel()
	for _, call := range []Call[*host, None, None]{train, write} {
		f := serving(t)
		f.work = func(served context.Context) error {
			_ = f.client.Close()
			<-t.Context().Done() // so that no reply can settle it
			return served.Err()
		}
		if err := call.Do(t.Context(), f.handle, None{}); err == nil || errors.Is(err, store.ErrInDoubt) != (call.effect == Writes) {
			t.Errorf("%s gave %v", call.name, err)
		}
		if err := call.Do(t.Context(), f.handle, None{}); !errors.Is(err, store.ErrClosed) {
			t.Errorf("%s on a closed handle gave %v", call.name, err)
		}
	}
}

func TestACallAsksTheCallersFunction(t *testing.T) {
	t.Parallel()
	f := serving(t)
	double := func(n int) int {
		out, err := echo.On(t.Context(), f.handle, echoed{Values: make([]float32, n)}) // it may make calls of its own
		must(t, err)
		return 2 * len(out.Values)
	}
	if got, err := sum.On(t.Context(), f.handle, asking{Questions: 5, answer: double}); got != 20 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
	func() {
		defer func() { _ = recover() }()
		_ = sum.Do(t.Context(), f.handle, asking{Questions: 5, answer: func(int) int { panic("in the caller") }})
		t.Error("the panic was lost")
	}()
	f.awaitRelease(t, func() {})
	must(t, f.client.Ping())
}

func TestIteratorsOfAScopeInterleaveAndStop(t *testing.T) {
	t.Parallel()
	f := serving(t)
	for _, h := range []Handle[*host]{f.handle, {Local: f.host}} {
		err := lend.Do(t.Context(), h, func(s Handle[numbers]) error {
			next, stop := iter.Pull(count.On(s, 1<<40))
			defer stop()
			for _, n := range []int{0, pageItems, 2*pageItems + 1} {
				got := slices.Collect(count.On(s, n))
				if len(got) != n || n > 0 && got[n-1] != n-1 {
					t.Errorf("counted to %d of %d", len(got), n)
				}
			}
			for i := range count.On(s, 3*pageItems) {
				if other, _ := next(); other != i || half.On(s, 2*i) != i {
					t.Fatalf("at %d the other is at %d", i, other)
				}
			}
			return errKnown
		})
		if !errors.Is(err, errKnown) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAScopeReportsALookupThatFailed(t *testing.T) {
	t.Parallel()
	f := serving(t)
	var kept Handle[numbers]
	err := lend.Do(t.Context(), f.handle, func(s Handle[numbers]) error {
		kept = s
		half.On(s, 1)
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "divide by zero") || half.On(kept, 2) != 0 {
		t.Errorf("got %v", err)
	}
}

// awaitRelease calls step until the server holds nothing for its client.
func (f *fixture) awaitRelease(t *testing.T, step func()) {
	for start := time.Now(); f.lent.Load() > 0; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("the snapshot is still held")
		}
		step()
	}
}

func TestAnIdleClientLosesItsSnapshotAndIsToldWhy(t *testing.T) {
	t.Parallel()
	clients := map[string]func(f *fixture, idle func()) error{
		"scope": func(f *fixture, idle func()) error {
			return lend.Do(t.Context(), f.handle, func(s Handle[numbers]) error {
				idle()
				half.On(s, 2)
				return nil
			})
		},
		"callback": func(f *fixture, idle func()) error {
			return sum.Do(t.Context(), f.handle, asking{Questions: 2, answer: func(int) int { idle(); return 0 }})
		},
	}
	for name, client := range clients {
		for reason, limit := range map[string]func(*Server){
			"were written":   func(*Server) {},
			"idle for 100ms": func(s *Server) { s.IdleBytes, s.IdleTime = 1<<40, 100*time.Millisecond },
		} {
			f := serving(t, limit)
			err := client(f, func() {
				f.written.Add(100)
				time.Sleep(120 * time.Millisecond)
				if reason == "were written" && f.lent.Load() == 0 {
					t.Error("one small write ended the snapshot")
				}
				f.awaitRelease(t, func() { f.written.Add(200_000) })
			})
			if !errors.Is(err, store.ErrClosed) || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s: got %v, want %s", name, err, reason)
			}
		}
	}
}

func TestAClientThatKeepsReadingKeepsItsSnapshot(t *testing.T) {
	t.Parallel()
	f := serving(t)
	must(t, lend.Do(t.Context(), f.handle, func(s Handle[numbers]) error {
		for range 6 {
			f.written.Add(f.server.IdleBytes / 3)
			time.Sleep(60 * time.Millisecond)
			half.On(s, 2)
		}
		return nil
	}))
}
