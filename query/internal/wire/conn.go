// Package wire carries requests and replies between programs, over a Unix socket that only its owner can use.
//
// A request is a 4-byte big-endian length and that many bytes of msgpack values. The server bounds it and checks it before
// decoding. A reply is a stream of msgpack values of any length, so that a large one is never held whole.
package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// MaxRequest is the most bytes in one request.
const MaxRequest = 64 << 20

var (
	// ErrTooLong marks a request over MaxRequest.
	ErrTooLong = fmt.Errorf("a request over the socket may have %d MiB", MaxRequest>>20)
	// ErrMalformed marks bytes that are not what was expected.
	ErrMalformed = errors.New("malformed message")
)

const (
	lengthBytes = 4
	bufferBytes = 64 << 10
	// hangUpDelay is how long work runs before a goroutine watches for its client to hang up. Most calls are over by then.
	hangUpDelay = 10 * time.Millisecond
)

// Linger makes a read wait briefly in the kernel; see lingerOn. Tests with many clients and servers in one process
// turn it off, since those would take the processors from each other.
var Linger = true

// Conn is one end of a connection, for one goroutine at a time. Any may call Abort and CloseWrite.
type Conn struct {
	link    link
	in      *bufio.Reader
	out     *bufio.Writer
	request bytes.Buffer // the one being sent, or the last one received
	encoder *msgpack.Encoder
	decoder *msgpack.Decoder
}

func newConn(raw *net.UnixConn) *Conn {
	c := &Conn{link: link{raw: raw}, encoder: msgpack.NewEncoder(nil), decoder: msgpack.NewDecoder(nil)}
	if Linger {
		c.link.linger = lingerOn(raw)
	}
	c.in, c.out = bufio.NewReaderSize(&c.link, bufferBytes), bufio.NewWriterSize(&c.link, bufferBytes)
	return c
}

// Abort closes the connection. Its calls then fail with reason, unless it had failed before.
func (c *Conn) Abort(reason error) {
	_ = c.link.fail(reason)
	_ = c.link.raw.Close() // the reason is what callers are told
}

// Err returns why the connection has failed, or nil.
func (c *Conn) Err() error {
	if reason := c.link.reason.Load(); reason != nil {
		return *reason
	}
	return nil
}

// CloseWrite hangs up this end's half. A reply can still arrive.
func (c *Conn) CloseWrite() { _ = c.link.raw.CloseWrite() } // it fails only on a closed connection

// Watch sets a function that a blocked read or write calls about 20 times a second, with the time that it has
// waited. An error fails the connection. With nil they wait for ever.
func (c *Conn) Watch(watch func(waited time.Duration) error) { c.link.watch = watch }

func (c *Conn) resetRequest() {
	c.request.Reset()
	if c.request.Cap() > bufferBytes {
		c.request = bytes.Buffer{}
	}
}

// Send writes a request. After ErrTooLong nothing has been written.
func (c *Conn) Send(values ...any) error {
	defer c.resetRequest()
	c.request.Write(make([]byte, lengthBytes))
	c.encoder.Reset(&c.request)
	if err := c.encoder.EncodeMulti(values...); err != nil {
		return err
	}
	length := c.request.Len() - lengthBytes
	if length > MaxRequest {
		return ErrTooLong
	}
	binary.BigEndian.PutUint32(c.request.Bytes(), uint32(length))
	_, err := c.link.Write(c.request.Bytes())
	return err
}

// Await reads the next value of a reply.
func (c *Conn) Await(value any) error {
	c.decoder.Reset(c.in)
	c.decoder.UseLooseInterfaceDecoding(true) // numbers in an any become int64 and float64
	if err := c.decoder.Decode(value); err != nil {
		return c.link.fail(malformed(err)) // unless the link has failed first
	}
	return nil
}

// Receive reads a request, whose values Decode then gives. It allocates only as much as has arrived.
func (c *Conn) Receive() error {
	c.resetRequest()
	header, err := c.in.Peek(lengthBytes)
	if err != nil {
		return err
	}
	length := int64(binary.BigEndian.Uint32(header))
	if length > MaxRequest {
		return ErrTooLong
	}
	if _, err := io.CopyN(&c.request, c.in, lengthBytes+length); err != nil {
		return err
	}
	c.request.Next(lengthBytes)
	return malformed(c.checkLengths())
}

// Decode reads the next value of the request.
func (c *Conn) Decode(value any) error {
	c.decoder.Reset(&c.request)
	c.decoder.DisallowUnknownFields(true) // skipping one would recurse as deep as the sender likes
	return malformed(c.decoder.Decode(value))
}

// checkLengths makes sure that a request holds all that it declares, since msgpack allocates a
// slice of the declared length before it reads the elements.
func (c *Conn) checkLengths() error {
	d, rest := c.decoder, bytes.NewReader(c.request.Bytes())
	d.Reset(rest)
	for pending := 0; pending > 0 || rest.Len() > 0; {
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
		if err != nil {
			return err
		}
		pending = max(pending-1, 0) + n
	}
	return nil
}

func malformed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %.200s", ErrMalformed, err.Error())
}

// Reply writes a reply.
func (c *Conn) Reply(values ...any) error {
	c.encoder.Reset(c.out)
	if err := c.encoder.EncodeMulti(values...); err != nil {
		return err
	}
	return c.out.Flush()
}

// Drain discards requests until the client hangs up.
func (c *Conn) Drain() { _, _ = io.Copy(io.Discard, c.in) }

// OnHangUp calls hungUp, on another goroutine, if the client hangs up before stop is called. The connection
// must not be used until then.
func (c *Conn) OnHangUp(hungUp func()) (stop func()) {
	watched := make(chan struct{})
	timer := time.AfterFunc(hangUpDelay, func() {
		defer close(watched)
		linger := c.link.linger // it would hold up stop
		defer func() { c.link.linger = linger }()
		c.link.linger = nil
		if _, err := c.in.Peek(1); errors.Is(err, ErrLost) {
			hungUp()
		}
	})
	return func() {
		if !timer.Stop() {
			c.link.interrupt()
			<-watched
			c.link.interrupts.Add(-1)
		}
	}
}
