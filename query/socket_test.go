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
	"strings"
	"testing"

	"github.com/dgraph-io/badger/v4"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/edit"
)

func TestAConnectedHandleAnswersAsTheServingOneDoes(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
	dir := t.TempDir()
	server := open(t, dir, Options{Serve: true})
	setEdges(t, server, Edge{"a", "b", 1})
	if info, err := os.Stat(filepath.Join(dir, "gelsumm.sock")); runtime.GOOS != "windows" && (err != nil || info.Mode().Perm() != 0o600) {
		t.Errorf("the socket is %v, %v", info, err)
	}
	framed := func(body string) []byte {
		return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	}
	call := func(name, input string) []byte {
		header, err := msgpack.Marshal(map[string]any{"v": backend.Version, "c": name, "g": DefaultGraph})
		must(t, err)
		return framed(string(header) + input)
	}
	encoded := func(input any) string {
		encoded, err := msgpack.Marshal(input)
		must(t, err)
		return string(encoded)
	}
	for what, c := range map[string]struct {
		send []byte
		want string
	}{
		"text":            {[]byte("GET / HTTP/1.1\r\n\r\n"), "64 MiB"},
		"oversized":       {[]byte{0xff, 0xff, 0xff, 0xff}, "64 MiB"},
		"empty":           {framed(""), "version"},
		"not msgpack":     {framed("\xc1"), "malformed"},
		"an old client":   {framed("\x81\xa4Verb\xa4ping"), "version"},
		"deeply nested":   {call("Update", "\x81\xa1x"+string(bytes.Repeat([]byte{0x91}, 100_000))), "malformed"},
		"too many edits":  {call("Update", "\x81\xa5Edits\xdd\x7f\xff\xff\xff"), "malformed"},
		"a huge list":     {call("Update", "\x81\xa5Edits\x91\x81\xa1v\xdd\x7f\xff\xff\xff"), "malformed"},
		"a huge string":   {call("DropModel", "\xdb\x7f\xff\xff\xff"), "malformed"},
		"outside a scope": {call("Snapshot.Node", encoded("a")), "out of place"},
		"unknown call":    {call("Dance", "\x80"), "no call"},
		"bad edit":        {call("Update", encoded(transaction{Edits: edit.List{{Kind: edit.AddNode, ID: "c"}, {Kind: 99, ID: "d"}}})), "unknown edit"},
		"bad setting":     {call("Train", encoded(Settings{Dim: 1 << 40})), "dim"},
		"bad option":      {call("Similar", encoded(readInput[[]string]{Options: &readOptions{Offset: -1}})), "offset"},
	} {
		conn, err := net.Dial("unix", socketIn(t, dir))
		must(t, err)
		must(t, errorOf(conn.Write(c.send)))
		var refusal struct {
			Text string `msgpack:"e"`
		}
		if err := msgpack.NewDecoder(conn).Decode(&refusal); err != nil || !strings.Contains(refusal.Text, c.want) {
			t.Errorf("%s: got %+v, %v", what, refusal, err)
		}
		must(t, conn.Close())
	}
	if stats := statsOf(t, open(t, dir, Options{Connect: true})); stats.Nodes != 2 {
		t.Errorf("afterwards there are %d nodes", stats.Nodes)
	}
}

func TestAStaleSocketIsHarmless(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
	_, connected, p := behindProxy(t)
	wantLost := func(err error) {
		t.Helper()
		if !errors.Is(err, ErrDisconnected) || errors.Is(err, ErrDamaged) || errors.Is(err, ErrInDoubt) || errors.Is(err, io.EOF) {
			t.Errorf("got %v", err)
		}
	}
	for _, call := range []func() error{
		func() error { return errorOf(connected.Export(t.Context())) },
		func() error { return connected.Backup(t.Context(), io.Discard) },
		func() error { return connected.Check(t.Context()) },
	} {
		p.fault.Store(nil)
		before := p.relayed.Load()
		must(t, call())
		whole := p.relayed.Load() - before
		for _, passed := range []int64{0, partOfAReply, whole / 2, whole - 1} {
			p.fault.Store(&fault{replyBytes: passed, cut: true})
			wantLost(call())
		}
	}

	update := func(id string) error {
		return connected.Update(t.Context(), func(tx *Tx) error { return tx.AddNode(id) })
	}
	p.fault.Store(&fault{cut: true})
	wantLost(update("never sent"))
	for id, f := range map[string]*fault{
		"not delivered": {answersPings: true, cut: true},
		"stored":        {answersPings: true, replyBytes: partOfAReply, cut: true},
	} {
		p.fault.Store(f)
		if err := update(id); !errors.Is(err, ErrInDoubt) || errors.Is(err, ErrDisconnected) {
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
	t.Parallel()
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
