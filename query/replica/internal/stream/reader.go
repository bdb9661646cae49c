package stream

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A Reader has a consumer of its own, which lives in one server's memory and takes no acknowledgements. It may lose
// messages, or fall silent for good. So its user checks each position, and opens another.
type Reader struct {
	stream   *Stream
	name     string
	messages jetstream.MessagesContext
	stop     func() bool
}

const (
	readerPrefix = "replica-"
	// readerLife is how long a server keeps a consumer that is not asked for messages.
	readerLife = 10 * time.Second
	// pullMessages and pullBytes bound one request for messages.
	pullMessages, pullBytes = 4000, 8 << 20
)

// ErrQuiet means that no message came in time.
var ErrQuiet = nats.ErrTimeout

// Read starts to read at about this position, until ctx ends.
func (s *Stream) Read(ctx context.Context, from uint64) (*Reader, error) {
	r := &Reader{stream: s}
	err := s.retry(ctx, func(ctx context.Context) error {
		r.name = readerPrefix + rand.Text() // another name may be placed on another server
		consumer, err := s.js.CreateConsumer(ctx, s.Name, jetstream.ConsumerConfig{
			Name: r.name, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: max(from, 1),
			AckPolicy: jetstream.AckNonePolicy, Replicas: 1, MemoryStorage: true, InactiveThreshold: readerLife,
		})
		if err != nil {
			return err
		}
		r.messages, err = consumer.Messages(jetstream.PullMaxMessagesWithBytesLimit(pullMessages, pullBytes+int(s.js.Conn().MaxPayload())))
		return err
	})
	if err != nil {
		return nil, err
	}
	r.stop = context.AfterFunc(ctx, r.messages.Stop)
	return r, nil
}

// Next returns the next message, or ErrQuiet after waiting so long.
func (r *Reader) Next(wait time.Duration) (Message, error) {
	m, err := r.messages.Next(jetstream.NextMaxWait(wait))
	if err != nil {
		return Message{}, err
	}
	meta, err := m.Metadata()
	if err != nil {
		return Message{}, err
	}
	return Message{meta.Sequence.Stream, meta.Timestamp, strings.TrimPrefix(m.Subject(), r.stream.Name+"."), m.Headers(), m.Data(), meta.NumPending}, nil
}

// Close ends the reading.
func (r *Reader) Close() {
	r.stop()
	r.messages.Stop()
	if r.stream.Connected() {
		ctx, cancel := context.WithTimeout(context.Background(), 2*pause)
		defer cancel()
		_ = r.stream.js.DeleteConsumer(ctx, r.stream.Name, r.name) // or else it ends after readerLife
	}
}

// Slowest returns the lowest position that any Reader has been given, or the highest number if there is none.
func (s *Stream) Slowest(ctx context.Context) (position uint64, err error) {
	err = s.on(ctx, s.Name, func(ctx context.Context, found jetstream.Stream) error {
		position = math.MaxUint64
		consumers := found.ListConsumers(ctx)
		for info := range consumers.Info() {
			if strings.HasPrefix(info.Name, readerPrefix) {
				position = min(position, info.Delivered.Stream)
			}
		}
		if err := consumers.Err(); !errors.Is(err, jetstream.ErrEndOfData) {
			return err
		}
		return nil
	})
	return position, err
}
