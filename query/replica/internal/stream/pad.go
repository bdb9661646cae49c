package stream

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/nats-io/nats.go"
)

// PadSubject is that of the messages that Pad publishes, after the stream's name.
const PadSubject = "padding"

// padBytes is a little more than a server's largest file of messages.
const padBytes = 9 << 20

// Pad makes the servers begin new files for the stream and the object store, and returns the stream's position in
// those. A server deletes a file once all its messages are removed, and until then keeps their bytes.
func (s *Stream) Pad(ctx context.Context) (position uint64, err error) {
	filler, id := make([]byte, s.MaxMessage()), rand.Text()
	for sent := 0; sent < padBytes; sent += len(filler) {
		for _, subject := range []string{s.chunks() + id, s.Name + "." + PadSubject} {
			position, _, err = s.publish(ctx, fmt.Sprint(id, ".", sent), &nats.Msg{Subject: subject, Data: filler})
			if err != nil {
				return 0, err
			}
		}
	}
	return position, s.Remove(ctx, Object{NUID: id})
}
