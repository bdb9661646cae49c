// Package stream is all that a replica asks of NATS JetStream: a stream of messages, and an object store beside it.
//
// Every request goes to a stream's leader, so no answer is out of date, and is tried again while servers fail over.
package stream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gelsumm/gelsumm/query/internal/replicated"
)

// Errors that callers test with errors.Is.
var (
	ErrUnavailable = errors.New("NATS is unavailable")
	ErrNoStream    = jetstream.ErrStreamNotFound
	ErrNoMessage   = jetstream.ErrMsgNotFound
	ErrExists      = jetstream.ErrStreamNameAlreadyInUse
)

const (
	// Patience is how long a request is tried again. An election takes NATS up to nine seconds.
	Patience = time.Minute
	// firstTry is how long a request's first try waits for its answer. Each later one waits a little longer.
	firstTry = time.Second
	// pause comes between two tries.
	pause = 100 * time.Millisecond

	idKey = "gelsumm.log" // in the stream's metadata
)

// A Stream is the log of this name, which need not exist. It is safe for concurrent use.
type Stream struct {
	Name string
	js   jetstream.JetStream
}

// New returns the stream of this name.
func New(js jetstream.JetStream, name string) *Stream { return &Stream{name, js} }

// Connected reports whether a request would reach a server.
func (s *Stream) Connected() bool { return s.js.Conn().IsConnected() }

// MaxMessage returns the bytes that a message can surely have, beside its headers and in base64.
func (s *Stream) MaxMessage() int {
	return int(min(max(s.js.Conn().MaxPayload()/2, 512), 512<<10))
}

// Sleep waits for d, or until ctx ends, and returns ctx's error.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// retry calls try until NATS has carried it out or refused it. It sends nothing while the connection is down, since
// the client would keep that and send it at any later time.
func (s *Stream) retry(ctx context.Context, try func(context.Context) error) error {
	err := nats.ErrDisconnected
	for end, wait := time.Now().Add(Patience), firstTry; time.Now().Before(end) && !s.js.Conn().IsClosed(); {
		if s.Connected() && ctx.Err() == nil {
			bounded, cancel := context.WithTimeout(ctx, wait)
			err = try(bounded)
			if bounded.Err() != nil {
				wait += firstTry / 2
			}
			cancel()
			if err == nil || final(err) {
				return err
			}
		}
		if ended := Sleep(ctx, pause); ended != nil {
			return fmt.Errorf("waiting for NATS: %w", ended)
		}
	}
	if s.js.Conn().IsClosed() {
		err = nats.ErrConnectionClosed
	}
	return fmt.Errorf("%w: %s", ErrUnavailable, err.Error()) // not wrapped, since a try's deadline is not the caller's
}

// final reports whether an error is a refusal, after which nothing is stored and another try would fare no better.
func final(err error) bool {
	const noPeers, storeFailed = 10005, 10077 // the first lasts only while servers are away
	api, is := errors.AsType[*jetstream.APIError](err)
	switch {
	case !is:
		return slices.ContainsFunc([]error{ErrNoStream, ErrNoMessage, ErrExists, nats.ErrMaxPayload}, func(e error) bool { return errors.Is(err, e) })
	case api.ErrorCode == storeFailed:
		return strings.HasPrefix(api.Description, "maximum") // bytes or messages
	case api.ErrorCode == jetstream.JSErrCodeJetStreamNotEnabledForAccount:
		return true
	}
	return api.ErrorCode != noPeers && (api.Code == http.StatusBadRequest || api.Code == http.StatusNotFound)
}

// on calls use with the named stream, again if need be.
func (s *Stream) on(ctx context.Context, name string, use func(context.Context, jetstream.Stream) error) error {
	return s.retry(ctx, func(ctx context.Context) error {
		found, err := s.js.Stream(ctx, name)
		if err != nil {
			return err
		}
		if cluster := found.CachedInfo().Cluster; cluster != nil && cluster.Leader == "" { // any server answers then
			return errors.New("the stream has no leader")
		}
		return use(ctx, found)
	})
}

// State is what a stream holds.
type State struct {
	ID          string // that Create gave it, or empty
	First, Last uint64 // the positions of its messages; First is past Last if there are none
}

// State returns what the stream holds, or ErrNoStream.
func (s *Stream) State(ctx context.Context) (state State, err error) {
	err = s.on(ctx, s.Name, func(_ context.Context, found jetstream.Stream) error {
		info := found.CachedInfo()
		state = State{info.Config.Metadata[idKey], max(info.State.FirstSeq, 1), info.State.LastSeq}
		return nil
	})
	return state, err
}

// Create makes the stream, whose first message will have this position. servers may be 0.
func (s *Stream) Create(ctx context.Context, id string, first uint64, servers int) error {
	return s.create(ctx, servers, jetstream.StreamConfig{
		Name: s.Name, Subjects: []string{s.Name + ".>"}, Metadata: map[string]string{idKey: id}, FirstSeq: first,
		Duplicates: replicated.Window, DenyDelete: true,
	})
}

func (s *Stream) create(ctx context.Context, servers int, config jetstream.StreamConfig) error {
	config.Storage, config.Discard = jetstream.FileStorage, jetstream.DiscardNew // a limit then refuses messages, and drops none
	return s.retry(ctx, func(ctx context.Context) error {
		config.Replicas = servers
		if servers == 0 && s.js.Conn().ConnectedClusterName() != "" {
			config.Replicas = 3
		}
		_, err := s.js.CreateStream(ctx, config)
		return err
	})
}

// Publish stores a message, and returns its position. After an error, inDoubt says whether it may be stored.
// JetStream drops most of the copies that trying again makes, by their id.
func (s *Stream) Publish(ctx context.Context, subject, id string, data []byte) (position uint64, inDoubt bool, err error) {
	return s.publish(ctx, id, &nats.Msg{Subject: s.Name + "." + subject, Data: data})
}

func (s *Stream) publish(ctx context.Context, id string, m *nats.Msg) (position uint64, inDoubt bool, err error) {
	err = s.retry(ctx, func(ctx context.Context) error {
		ack, err := s.js.PublishMsg(ctx, m, jetstream.WithMsgID(id), jetstream.WithRetryAttempts(0))
		if err == nil {
			position = ack.Sequence
		} else if !final(err) && !errors.Is(err, jetstream.ErrNoStreamResponse) {
			inDoubt = true
		}
		return err
	})
	if err != nil && final(err) {
		err = fmt.Errorf("%w: it refuses the message: %w", ErrUnavailable, err)
	}
	return position, inDoubt, err
}

// A Message is one of the stream's.
type Message struct {
	Position uint64
	Time     time.Time
	Subject  string // without the stream's name
	Header   nats.Header
	Data     []byte
	Pending  uint64 // the messages after it, if a Reader gave it
}

// Get returns the message at a position, or ErrNoMessage.
func (s *Stream) Get(ctx context.Context, position uint64) (m Message, err error) {
	err = s.on(ctx, s.Name, func(ctx context.Context, found jetstream.Stream) error {
		raw, err := found.GetMsg(ctx, position)
		if err == nil {
			m = Message{raw.Sequence, raw.Time, strings.TrimPrefix(raw.Subject, s.Name+"."), raw.Header, raw.Data, 0}
		}
		return err
	})
	return m, err
}

// Subjects returns the last parts of the subjects that have messages and start with prefix, which ends in a dot.
func (s *Stream) Subjects(ctx context.Context, prefix string) ([]string, error) {
	return s.subjects(ctx, s.Name, s.Name+"."+prefix)
}

func (s *Stream) subjects(ctx context.Context, name, prefix string) (ends []string, err error) {
	err = s.on(ctx, name, func(ctx context.Context, found jetstream.Stream) error {
		info, err := found.Info(ctx, jetstream.WithSubjectFilter(prefix+">"))
		if err == nil {
			ends = slices.Sorted(maps.Keys(info.State.Subjects))
		}
		return err
	})
	for i := range ends {
		ends[i] = strings.TrimPrefix(ends[i], prefix)
	}
	return ends, err
}

// Trim removes the messages before a position.
func (s *Stream) Trim(ctx context.Context, position uint64) error {
	if position <= 1 { // to NATS, these mean all
		return nil
	}
	return s.on(ctx, s.Name, func(ctx context.Context, found jetstream.Stream) error {
		return found.Purge(ctx, jetstream.WithPurgeSequence(position))
	})
}
