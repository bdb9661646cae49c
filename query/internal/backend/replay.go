package backend

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/store"
)

// A Replica is a target that may follow a log. While it does, each call that Writes goes to Append and not to its
// function. The log's reader then runs the function on every replica, by [Table.Replay].
type Replica interface {
	Replicated() bool
	// Append takes a pointer to the call's input, and returns a pointer to its output, or nil.
	Append(ctx context.Context, call string, in any) (out any, err error)
}

func throughLog[T, In, Out any](name string, run func(T, context.Context, In) (Out, error)) func(T, context.Context, In) (Out, error) {
	return func(on T, ctx context.Context, in In) (out Out, err error) {
		replica, is := any(on).(Replica)
		if !is || !replica.Replicated() {
			return run(on, ctx, in)
		}
		got, err := replica.Append(ctx, name, new(in))
		if got, _ := got.(*Out); got != nil {
			out = *got
		}
		return out, err
	}
}

// A replayer carries out a call whose input is encoded, and returns a pointer to its output.
type replayer func(ctx context.Context, target any, input []byte) (out any, err error)

func replayerOf[T, In, Out any](run func(T, context.Context, In) (Out, error)) replayer {
	return func(ctx context.Context, target any, input []byte) (any, error) {
		var in In
		if err := NewDecoder(bytes.NewReader(input)).Decode(&in); err != nil {
			return nil, Unknown(err)
		}
		on, fits := target.(T)
		if !fits {
			return nil, Unknown(errors.New("a call is out of place"))
		}
		out, err := run(on, ctx, in)
		return &out, err
	}
}

// Replay carries out a call on target itself. The error is ErrNewerFormat if this release does not know the call, or a
// part of its input.
func (t Table) Replay(ctx context.Context, target any, call string, input []byte) (out any, err error) {
	if t[call].replay == nil {
		return nil, Unknown(fmt.Errorf("there is no call %.40q", call))
	}
	return t[call].replay(ctx, target, input)
}

// NewEncoder returns an encoder that leaves out empty fields, so that adding a field changes nothing until it is used.
func NewEncoder(w io.Writer) *msgpack.Encoder {
	e := msgpack.NewEncoder(w)
	e.SetOmitEmpty(true)
	return e.SetSortMapKeys(true)
}

// NewDecoder returns a decoder that refuses the fields of a later release.
func NewDecoder(r io.Reader) *msgpack.Decoder {
	d := msgpack.NewDecoder(r)
	d.DisallowUnknownFields(true)
	return d
}

// Unknown returns the error for a sound message that this release cannot read. Skipping that would part it from the
// replicas that can.
func Unknown(cause error) error {
	return fmt.Errorf("%w: the log has a write that this release does not know (%s); upgrade gelsumm", store.ErrNewerFormat, cause.Error())
}

// A Read is a lookup that a transaction has made, and a digest of what it found. Its form never changes.
type Read struct {
	After  int      `msgpack:"a"` // so many edits
	Call   string   `msgpack:"c"`
	Input  []byte   `msgpack:"i"`
	Digest [16]byte `msgpack:"d"`
}

// Holds reports whether a lookup finds the same on target as it did before.
func (t Table) Holds(ctx context.Context, target any, r Read) (bool, error) {
	out, err := t.Replay(ctx, target, r.Call, r.Input)
	if err != nil {
		return false, err
	}
	found, err := digest(out)
	return found == r.Digest, err
}

// Recording returns a handle that makes each lookup on what open returns, and then passes it to note.
func Recording[S any](t Table, open func() (S, error), note func(Read, error)) Handle[S] {
	return Handle[S]{remote: recorder{t, func() (any, error) { return open() }, note}}
}

type recorder struct {
	table Table
	open  func() (any, error)
	note  func(Read, error)
}

func (r recorder) send(ctx context.Context, name string, _ Effect, in, out any) (err error) {
	read := Read{Call: name}
	defer func() { r.note(read, err) }()
	target, err := r.open()
	if err != nil {
		return err
	}
	var input bytes.Buffer
	if err := NewEncoder(&input).Encode(in); err != nil {
		return err
	}
	read.Input = input.Bytes()
	found, err := r.table.Replay(ctx, target, name, read.Input)
	if err != nil {
		return err
	}
	reflect.ValueOf(out).Elem().Set(reflect.ValueOf(found).Elem())
	read.Digest, err = digest(found)
	return err
}

func (p *page[Item]) items() (all []any) {
	for i := range p.Items {
		all = append(all, &p.Items[i])
	}
	return all
}

// digest ignores the order of an iterator's items and of a map's keys. Every release must compute the same digest
// of the same graph, so a lookup whose output changes needs a new name.
func digest(out any) ([16]byte, error) {
	parts := []any{out}
	if p, is := out.(interface{ items() []any }); is {
		parts = p.items()
	}
	encoded := make([][]byte, len(parts))
	for i, part := range parts {
		var b bytes.Buffer
		if err := NewEncoder(&b).Encode(part); err != nil {
			return [16]byte{}, err
		}
		encoded[i] = b.Bytes()
	}
	slices.SortFunc(encoded, bytes.Compare)
	sum := sha256.Sum256(slices.Concat(encoded...))
	return [16]byte(sum[:]), nil
}
