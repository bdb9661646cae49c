package replica

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/replicated"
	"github.com/gelsumm/gelsumm/query/replica/internal/stream"
	"github.com/gelsumm/gelsumm/store"
)

// The subjects, after the stream's name, and the objects' names. These are part of the format.
const (
	changesSubject = "changes" // lines of the event stream, from any program
	callsSubject   = "calls"   // an envelope
	largePrefix    = "large."  // and an envelope's id: the subject of one whose input is the object of the same name
	graphHeader    = "Gelsumm-Graph"
)

// lateness is how long after it was sent a write may reach the log. A copy that comes later is passed over, so none
// outlives its receipt or its object.
const lateness = replicated.Window - stream.Patience

// errPadding is the outcome of a message that is only there to be passed over.
var errPadding = errors.New("padding")

// An envelope is a write by a replica. It is sent as its CRC-32 and its msgpack, whose names are part of the format.
type envelope struct {
	ID    string         `msgpack:"id"` // of this try
	Sent  int64          `msgpack:"t"`  // in Unix milliseconds
	Graph string         `msgpack:"g"`
	Call  string         `msgpack:"c"`
	Key   replicated.Key `msgpack:"k"`
	Input []byte         `msgpack:"i,omitempty"`
}

func (e *envelope) encode() ([]byte, error) {
	body, err := msgpack.Marshal(e)
	return append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(body)), body...), err
}

// decode turns a message of the stream into a write, or gives it the outcome that it is invalid.
// An error means that this replica cannot tell which.
func (f *follower) decode(ctx context.Context, raw stream.Message, log string) (*replicated.Message, error) {
	m := &replicated.Message{Mark: store.Mark{Log: log, Position: raw.Position, Time: raw.Time.UnixNano()}}
	large := strings.HasPrefix(raw.Subject, largePrefix)
	if raw.Subject == stream.PadSubject {
		m.Err = errPadding
		return m, nil
	}
	if raw.Subject == changesSubject {
		m.Graph, m.Call = cmp.Or(raw.Header.Get(graphHeader), query.DefaultGraph), replicated.Update
		m.Key = hashKey(raw.Header.Get(jetstream.MsgIDHeader))
		m.Change, m.Size, m.Err = graphio.ParseChanges(string(raw.Data))
		return m, nil
	}
	if raw.Subject != callsSubject && !large || len(raw.Data) <= 4 || binary.BigEndian.Uint32(raw.Data) != crc32.ChecksumIEEE(raw.Data[4:]) {
		m.Err = fmt.Errorf("%w: no replica sent this message on %s.%.100s; publish events on %[2]s.%[4]s", query.ErrInvalid, f.stream.Name, raw.Subject, changesSubject)
		return m, nil
	}
	var e envelope
	if err := backend.NewDecoder(bytes.NewReader(raw.Data[4:])).Decode(&e); err != nil {
		return nil, backend.Unknown(err)
	}
	m.Write, m.Sender = replicated.Write{Graph: e.Graph, Call: e.Call, Key: e.Key, Input: e.Input}, e.ID
	if late := raw.Time.Sub(time.UnixMilli(e.Sent)); late > lateness {
		m.Err = fmt.Errorf("%w: the write reached the log %v after it was sent; check the clocks of both machines", ErrUnavailable, late.Round(time.Second))
		return m, nil
	}
	if !large {
		return m, nil
	}
	object, err := f.stream.Find(ctx, raw.Subject)
	if err == nil {
		m.Input, err = io.ReadAll(f.stream.Open(ctx, object))
	}
	if errors.Is(err, stream.ErrNoMessage) || errors.Is(err, query.ErrDamaged) {
		return nil, fmt.Errorf("%w: the object of message %d cannot be read: %w", ErrBehind, raw.Position, err)
	}
	return m, err
}
