package stream

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gelsumm/gelsumm/store"
)

// Objects are in the layout of NATS's object store, so any client can fetch them. They are moved a chunk at a time,
// each of which is tried again. The client's own Put fails as a whole at a change of leader, and its Get cannot be
// cancelled while it waits for a chunk.

func (s *Stream) bucket() string { return "OBJ_" + s.Name }
func (s *Stream) chunks() string { return "$O." + s.Name + ".C." }
func (s *Stream) metas() string  { return "$O." + s.Name + ".M." }

func (s *Stream) meta(name string) string {
	return s.metas() + base64.URLEncoding.EncodeToString([]byte(name))
}

// CreateBucket makes the object store, unless it exists. servers may be 0.
func (s *Stream) CreateBucket(ctx context.Context, servers int) error {
	err := s.on(ctx, s.bucket(), func(context.Context, jetstream.Stream) error { return nil })
	if errors.Is(err, ErrNoStream) {
		err = s.create(ctx, servers, jetstream.StreamConfig{
			Name: s.bucket(), Subjects: []string{s.chunks() + ">", s.metas() + ">"}, AllowRollup: true,
		})
	}
	if errors.Is(err, ErrExists) {
		return nil
	}
	return err
}

// An Object describes one that is stored. Its ModTime is by the servers' clock.
type Object = jetstream.ObjectInfo

// Put stores what write writes, under the name that it returns. The object appears only once it has been read back.
func (s *Stream) Put(ctx context.Context, write func(io.Writer) (name string, err error)) (err error) {
	up := &upload{ctx: ctx, stream: s, object: Object{Bucket: s.Name, NUID: rand.Text()}, sum: sha256.New()}
	defer func() {
		if err != nil && up.object.Chunks > 0 {
			brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), firstTry)
			defer cancel()
			_ = s.Remove(brief, up.object) // or else Sweep does
		}
	}()
	buffered := bufio.NewWriterSize(up, s.MaxMessage())
	up.object.Name, err = write(buffered)
	if err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	up.object.Digest = jetstream.GetObjectDigestValue(up.sum)
	if _, err := io.Copy(io.Discard, s.Open(ctx, up.object)); err != nil {
		return err
	}
	m := nats.NewMsg(s.meta(up.object.Name))
	m.Header.Set(jetstream.MsgRollup, jetstream.MsgRollupSubject)
	m.Data, err = json.Marshal(&up.object)
	if err == nil {
		_, _, err = s.publish(ctx, up.object.NUID, m)
	}
	return err
}

type upload struct {
	ctx    context.Context
	stream *Stream
	object Object
	sum    hash.Hash
}

func (u *upload) Write(p []byte) (int, error) {
	o := &u.object
	for chunk := range slices.Chunk(p, u.stream.MaxMessage()) {
		o.Chunks, o.Size = o.Chunks+1, o.Size+uint64(len(chunk))
		if _, _, err := u.stream.publish(u.ctx, fmt.Sprint(o.NUID, ".", o.Chunks), &nats.Msg{Subject: u.stream.chunks() + o.NUID, Data: chunk}); err != nil {
			return 0, err
		}
	}
	return u.sum.Write(p)
}

// Open returns a reader of the object. It fails with ErrDamaged if a part is missing or altered.
func (s *Stream) Open(ctx context.Context, o Object) io.Reader {
	return &download{ctx: ctx, stream: s, object: o, sum: sha256.New()}
}

type download struct {
	ctx    context.Context
	stream *Stream
	object Object
	sum    hash.Hash
	chunks uint32
	last   uint64 // the position of the last of them
	rest   bytes.Reader
}

func (d *download) Read(p []byte) (int, error) {
	for s := d.stream; d.rest.Len() == 0; d.chunks++ {
		if d.chunks == d.object.Chunks {
			if jetstream.GetObjectDigestValue(d.sum) != d.object.Digest {
				return 0, fmt.Errorf("%w: the object %s fails its checksum", store.ErrDamaged, d.object.Name)
			}
			return 0, io.EOF
		}
		err := s.on(d.ctx, s.bucket(), func(ctx context.Context, bucket jetstream.Stream) error {
			chunk, err := bucket.GetMsg(ctx, d.last+1, jetstream.WithGetMsgSubject(s.chunks()+d.object.NUID))
			if err == nil {
				d.last = chunk.Sequence
				d.rest.Reset(chunk.Data)
				d.sum.Write(chunk.Data)
			}
			return err
		})
		if errors.Is(err, ErrNoMessage) || errors.Is(err, ErrNoStream) {
			return 0, fmt.Errorf("%w: a part of the object %s is missing", store.ErrDamaged, d.object.Name)
		}
		if err != nil {
			return 0, err
		}
	}
	return d.rest.Read(p)
}

// Find returns the object of this name, or ErrNoMessage.
func (s *Stream) Find(ctx context.Context, name string) (Object, error) {
	return s.describe(ctx, s.meta(name))
}

func (s *Stream) describe(ctx context.Context, subject string) (o Object, err error) {
	m, err := s.lastOf(ctx, subject)
	if err != nil {
		return o, err
	}
	if json.Unmarshal(m.Data, &o) != nil || o.Deleted {
		return o, ErrNoMessage
	}
	o.ModTime = m.Time
	return o, nil
}

func (s *Stream) lastOf(ctx context.Context, subject string) (m *jetstream.RawStreamMsg, err error) {
	err = s.on(ctx, s.bucket(), func(ctx context.Context, bucket jetstream.Stream) (err error) {
		m, err = bucket.GetLastMsgForSubject(ctx, subject)
		return err
	})
	if errors.Is(err, ErrNoStream) {
		err = ErrNoMessage
	}
	return m, err
}

// Objects returns all that are stored.
func (s *Stream) Objects(ctx context.Context) (all []Object, err error) {
	names, err := s.subjects(ctx, s.bucket(), s.metas())
	if errors.Is(err, ErrNoStream) {
		return nil, nil
	}
	for _, name := range names {
		o, err := s.describe(ctx, s.metas()+name)
		if err == nil {
			all = append(all, o)
		} else if !errors.Is(err, ErrNoMessage) {
			return nil, err
		}
	}
	return all, err
}

// Remove deletes an object.
func (s *Stream) Remove(ctx context.Context, o Object) error {
	subjects := []string{s.chunks() + o.NUID}
	if o.Name != "" {
		subjects = slices.Insert(subjects, 0, s.meta(o.Name))
	}
	return s.on(ctx, s.bucket(), func(ctx context.Context, bucket jetstream.Stream) error {
		for _, subject := range subjects {
			if err := bucket.Purge(ctx, jetstream.WithPurgeSubject(subject)); err != nil {
				return err
			}
		}
		return nil
	})
}

// Sweep deletes the chunks of uploads that broke off before this time, by the servers' clock.
func (s *Stream) Sweep(ctx context.Context, before time.Time) error {
	uploads, err := s.subjects(ctx, s.bucket(), s.chunks())
	if err != nil {
		return err
	}
	whole, err := s.Objects(ctx)
	if err != nil {
		return err
	}
	for _, id := range uploads {
		if slices.ContainsFunc(whole, func(o Object) bool { return o.NUID == id }) {
			continue
		}
		last, err := s.lastOf(ctx, s.chunks()+id)
		if err == nil && last.Time.Before(before) {
			err = s.Remove(ctx, Object{NUID: id})
		}
		if err != nil && !errors.Is(err, ErrNoMessage) {
			return err
		}
	}
	return nil
}
