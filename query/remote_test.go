package query

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"testing"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/internal/wire"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/query/internal/remote"
)

func TestAConnectedHandleAnswersAsTheServingOneDoes(t *testing.T) {
	dir := t.TempDir()
	lent, err := badger.Open(badger.DefaultOptions(dir).WithLogger(nil).WithMemTableSize(8 << 20))
	must(t, err)
	defer lent.Close()
	_, err = Open(dir, &Options{Connect: true})
	wantError(t, err, ErrInUse)

	server := open(t, "", Options{Badger: lent, Serve: true})
	client := open(t, dir, Options{Connect: true})
	planted(t, client, 600)
	must(t, client.Train(t.Context(), Settings{Model: "line", Dim: 600, Samples: 4})) // several pages of rows
	must(t, client.Update(t.Context(), func(tx *Tx) error { return errors.Join(tx.RemoveNode("5"), tx.SetLabels("6", "x")) }))
	if !reflect.DeepEqual(exported(t, client), exported(t, server)) || !reflect.DeepEqual(statsOf(t, client), statsOf(t, server)) {
		t.Error("the two handles disagree")
	}
	_, err = client.Vector(t.Context(), "5")
	wantError(t, err, ErrUnknownNode)
	wantError(t, client.DropGraph(t.Context(), "absent"), ErrNoGraph)
	wantError(t, client.Update(t.Context(), func(tx *Tx) error { return tx.SetEdge("1", "2", tx.Weight("1", "2")+1) }), errors.ErrUnsupported)
	must(t, client.Check(t.Context()))

	must(t, server.Close())
	if _, err := client.Stats(); err == nil {
		t.Error("a read succeeded with nobody serving")
	}
	must(t, client.Close())
}

func TestBadRequestsGetErrorsAndServingGoesOn(t *testing.T) {
	dir := t.TempDir()
	server := open(t, dir, Options{Serve: true})
	setEdges(t, server, Edge{"a", "b", 1})
	if info, err := os.Stat(filepath.Join(dir, "gelsumm.sock")); runtime.GOOS != "windows" && (err != nil || info.Mode().Perm() != 0o600) {
		t.Errorf("the socket is %v, %v", info, err)
	}
	framed := func(body string) []byte {
		return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	}
	for what, send := range map[string]any{
		"text":              []byte("GET / HTTP/1.1\r\n\r\n"),
		"oversized":         []byte{0xff, 0xff, 0xff, 0xff},
		"empty":             framed(""),
		"not msgpack":       framed("\xc1"),
		"deeply nested":     framed("\x81\xa1x" + string(bytes.Repeat([]byte{0x91}, 100_000))),
		"too many edits":    framed("\x81\xa5Edits\xdd\x7f\xff\xff\xff"),
		"a huge list":       framed("\x81\xa5Edits\x91\x81\xa1v\xdd\x7f\xff\xff\xff"),
		"a huge string":     framed("\x81\xa4Verb\xdb\x7f\xff\xff\xff"),
		"bad store request": append(framed("\x81\xa4Verb\xa5store"), framed("\x01")...),
		"unknown verb":      remote.Request{Verb: "dance", Graph: DefaultGraph},
		"bad edit":          remote.Request{Verb: remote.Update, Graph: DefaultGraph, Edits: edit.List{{Kind: edit.AddNode, ID: "c"}, {Kind: 99, ID: "d"}}},
		"bad setting":       remote.Request{Verb: remote.Train, Graph: DefaultGraph, Settings: Settings{Dim: 1 << 40}},
	} {
		c, err := wire.Dial(dir, causes)
		must(t, err)
		if raw, isRaw := send.([]byte); isRaw {
			_, err = c.Write(raw)
		} else {
			err = c.Send(send)
		}
		must(t, err)
		var refusal struct {
			Text   string
			Causes []int
		}
		if err := c.Receive(&refusal); err != nil || refusal.Text == "" {
			t.Errorf("%s: got %+v, %v", what, refusal, err)
		}
		must(t, c.Close())
	}
	if stats := statsOf(t, open(t, dir, Options{Connect: true})); stats.Nodes != 2 {
		t.Errorf("afterwards there are %d nodes", stats.Nodes)
	}
}

func TestAStaleSocketIsHarmless(t *testing.T) {
	dir, err := os.MkdirTemp("", "") // short enough for a socket address
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, open(t, dir, Options{}).Close())
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, "gelsumm.sock")})
	must(t, err)
	stale.SetUnlinkOnClose(false)
	must(t, stale.Close())

	setEdges(t, open(t, dir, Options{Connect: true, Serve: true}), Edge{"a", "b", 1})
	if stats := statsOf(t, open(t, dir, Options{Connect: true})); stats.Edges != 1 {
		t.Errorf("got %+v", stats)
	}
}

func TestAConnectionLostMidway(t *testing.T) {
	server, connected, p := behindProxy(t)
	wantLost := func(err error) {
		t.Helper()
		if !errors.Is(err, wire.ErrLost) || errors.Is(err, ErrDamaged) || errors.Is(err, ErrInDoubt) || errors.Is(err, io.EOF) {
			t.Errorf("got %v", err)
		}
	}
	for _, passed := range []int64{0, 2, firstReplyBytes, 2000} {
		p.fault.Store(&fault{replyBytes: passed, cut: true})
		wantLost(errorOf(connected.Export(t.Context())))
		wantLost(connected.Backup(t.Context(), io.Discard))
		wantLost(connected.Check(t.Context()))
	}

	whole := backupOf(t, server)
	p.fault.Store(&fault{replyBytes: int64(len(whole)) + firstReplyBytes, cut: true}) // all but the mark of its end
	wantLost(connected.Backup(t.Context(), io.Discard))

	update := func(id string) error {
		return connected.Update(t.Context(), func(tx *Tx) error { return tx.AddNode(id) })
	}
	p.fault.Store(&fault{cut: true})
	wantLost(update("never sent"))
	for id, f := range map[string]*fault{
		"not delivered": {answersPings: true, cut: true},
		"stored":        {answersPings: true, replyBytes: 2, cut: true},
	} {
		p.fault.Store(f)
		if err := update(id); !errors.Is(err, ErrInDoubt) || errors.Is(err, wire.ErrLost) {
			t.Errorf("%s: got %v", id, err)
		}
	}

	p.fault.Store(nil)
	must(t, connected.View(t.Context(), func(s *Snapshot) error {
		for _, id := range []string{"never sent", "not delivered", "stored"} {
			if _, found := s.Node(id); found != (id == "stored") {
				t.Errorf("node %q: found %v", id, found)
			}
		}
		return nil
	}))
}

func TestAForwardedWriteThatTimesOutIsNotStored(t *testing.T) {
	dir := t.TempDir()
	server := open(t, dir, Options{Serve: true})
	planted(t, server, 60)
	must(t, server.Train(t.Context(), quick))
	connected := open(t, dir, Options{Connect: true})
	must(t, server.Update(t.Context(), func(*Tx) error { // the server answers, but this has the turn
		for name, c := range contextCalls(t) {
			if c.role != writes {
				continue
			}
			if err := c.within(shortDeadline, connected); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s: got %v", name, err)
			}
		}
		return nil
	}))
	wantUntouched(t, server)
}
