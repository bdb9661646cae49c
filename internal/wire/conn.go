// Package wire carries requests between programs over an owner-only Unix socket.
//
// A message is a 4-byte big-endian length and that many bytes of msgpack. Each reply is two
// messages: a failure, and if that is empty, a result.
package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// MaxMessage is the most bytes in one message.
const MaxMessage = 64 << 20

// ErrTooLong marks a message over MaxMessage.
var ErrTooLong = fmt.Errorf("a request over the socket may have %d MiB", MaxMessage>>20)

// ErrLost marks a request that failed because the other program has gone, or was never there.
var ErrLost = errors.New("lost the connection to the program that has the database open")

// Conn is one end of a connection, for one goroutine at a time. Any may close it.
type Conn struct {
	net.Conn
	link *link // the same connection
	in   *bufio.Reader
	owed atomic.Bool // a reply is to be sent even if the server stops
	// Causes are the errors that keep their identity in transit. Both ends list them in one order.
	Causes []error
}

func newConn(raw *net.UnixConn, causes []error) *Conn {
	l := &link{UnixConn: raw}
	return &Conn{Conn: l, link: l, in: bufio.NewReader(l), Causes: causes}
}

// Send writes messages.
func (c *Conn) Send(messages ...any) error {
	var out []byte
	for _, message := range messages {
		body, err := msgpack.Marshal(message)
		if err != nil {
			return err
		}
		if len(body) > MaxMessage {
			return ErrTooLong
		}
		out = append(binary.BigEndian.AppendUint32(out, uint32(len(body))), body...)
	}
	_, err := c.Write(out)
	return err
}

// Receive reads one message. It allocates only as much as has arrived.
func (c *Conn) Receive(message any) error {
	var header [4]byte
	if _, err := io.ReadFull(c.in, header[:]); err != nil {
		return err
	}
	length := binary.BigEndian.Uint32(header[:])
	if length > MaxMessage {
		return ErrTooLong
	}
	var body bytes.Buffer
	if _, err := io.CopyN(&body, c.in, int64(length)); err != nil {
		return err
	}
	decoder := msgpack.NewDecoder(&body)
	decoder.DisallowUnknownFields(true) // skipping one would recurse as deep as the sender likes
	err := checkLengths(body.Bytes())
	if err == nil {
		err = decoder.Decode(message)
	}
	if err != nil {
		return fmt.Errorf("malformed message: %.200s", err.Error())
	}
	return nil
}

// checkLengths makes sure that a message holds all that it declares, since msgpack allocates a
// slice of the declared length before it reads the elements.
func checkLengths(body []byte) error {
	d := msgpack.NewDecoder(bytes.NewReader(body))
	for pending := 1; pending > 0; pending-- {
		code, err := d.PeekCode()
		n := 0
		switch {
		case err != nil:
		case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
			n, err = d.DecodeArrayLen()
		case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
			n, err = d.DecodeMapLen()
			n *= 2
		default:
			err = d.Skip()
		}
		if pending += n; err != nil {
			return err
		}
	}
	return nil
}

// WaitForHangUp blocks until the other end closes or sends more.
func (c *Conn) WaitForHangUp() { _, _ = c.in.Peek(1) }

// failure is an error in transit.
type failure struct {
	Text   string
	Causes []int

	causes []error
}

func (f *failure) Error() string   { return f.Text }
func (f *failure) Unwrap() []error { return f.causes }

// Reply answers a request with its result, or with err if that is not nil.
func (c *Conn) Reply(result any, err error) error {
	if err == nil {
		return c.Send(failure{}, result)
	}
	f := failure{Text: err.Error()}
	for i, cause := range c.Causes {
		if errors.Is(err, cause) {
			f.Causes = append(f.Causes, i)
		}
	}
	return c.Send(f)
}

// Await reads a reply into result, or returns its error.
func (c *Conn) Await(result any) error {
	var f failure
	err := c.Receive(&f)
	if err == nil && f.Text == "" {
		err = c.Receive(result)
	}
	if err != nil {
		return c.link.explain(err)
	}
	if f.Text == "" {
		return nil
	}
	for _, i := range f.Causes {
		if i >= 0 && i < len(c.Causes) {
			f.causes = append(f.causes, c.Causes[i])
		}
	}
	return &f
}

// Call sends a request and awaits its reply.
func (c *Conn) Call(request, result any) error {
	if err := c.Ask(request); err != nil {
		return err
	}
	return c.Await(result)
}

// Ask sends a request without awaiting a reply. It fails as Call does.
func (c *Conn) Ask(request any) error {
	err := c.Send(request)
	if err == nil || errors.Is(err, ErrTooLong) {
		return err
	}
	return c.link.explain(err)
}

// lost does not wrap err, lest a broken socket pass for the caller's own closed pipe.
func lost(err error) error {
	return fmt.Errorf("%w: %s", ErrLost, err.Error())
}
