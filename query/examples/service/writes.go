package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

// An event is one entry of the shop's stream. Offsets start at 1 and ascend, perhaps with gaps.
type event struct {
	Offset int64     `json:"offset"`
	User   string    `json:"user"`
	Action string    `json:"action"`
	Item   string    `json:"item"`
	Time   time.Time `json:"time"`
}

// A receipt says how many events were new, and where the stream goes on.
type receipt struct {
	Stored int   `json:"stored"`
	Next   int64 `json:"next"`
}

// offsetName names the value that holds the offset of the last stored event.
const offsetName = "offset"

func parseOffset(value string) (int64, error) { return strconv.ParseInt(cmp.Or(value, "0"), 10, 64) }

func (e event) store(tx *query.Tx) error {
	user, item := userPrefix+e.User, itemPrefix+e.Item
	return errors.Join(
		tx.SetKind(user, "user"),
		tx.SetKind(item, "item"),
		tx.AddWeight(query.TypedEdge{Source: user, Target: item, Type: e.Action, Directed: true, Weight: 1, Time: e.Time}),
	)
}

// storeEvents stores the events that are new, and the last one's offset, all or nothing.
func (s *shop) storeEvents(ctx context.Context, events []event) (r receipt, err error) {
	err = s.db.Update(ctx, func(tx *query.Tx) error {
		r = receipt{} // on a replica, this function may run again
		last, err := parseOffset(tx.Value(offsetName))
		if err != nil {
			return err
		}
		for _, e := range events {
			if e.Offset <= last {
				continue // it has been stored before
			}
			if err := e.store(tx); err != nil {
				return fmt.Errorf("offset %d: %w", e.Offset, err)
			}
			last, r.Stored = e.Offset, r.Stored+1
		}
		r.Next = last + 1
		return tx.SetValue(offsetName, strconv.FormatInt(last, 10))
	})
	return r, err
}

func (s *shop) postEvents(ctx context.Context, r *http.Request) (any, error) {
	var events []event
	for decoder, last := strictDecoder(r.Body), int64(0); ; {
		var e event
		err := decoder.Decode(&e)
		if errors.Is(err, io.EOF) {
			return s.storeEvents(ctx, events)
		}
		if err = cmp.Or(err, e.check(last)); err != nil {
			return nil, fmt.Errorf("%w: event %d: %w", query.ErrInvalid, len(events)+1, err)
		}
		events, last = append(events, e), e.Offset
	}
}

func (e event) check(lastOffset int64) error {
	switch {
	case e.Offset <= lastOffset || e.Offset == math.MaxInt64:
		return fmt.Errorf("the offset must be above %d and below %d", lastOffset, int64(math.MaxInt64))
	case e.User == "" || e.Item == "" || e.Time.IsZero():
		return errors.New("it needs a user, an item and a time")
	case e.Action != viewed && e.Action != bought:
		return fmt.Errorf("the action must be %s or %s", viewed, bought)
	}
	return nil
}

func (s *shop) getNextOffset(ctx context.Context, _ *http.Request) (any, error) {
	var last int64
	err := s.db.View(ctx, func(snapshot *query.Snapshot) (err error) {
		last, err = parseOffset(snapshot.Value(offsetName))
		return err
	})
	return map[string]int64{"next": last + 1}, err
}

// A product is what the shop says about an item.
type product struct {
	Title      string    `json:"title"`
	InStock    bool      `json:"in_stock"`
	Brand      string    `json:"brand,omitempty"`
	Categories []string  `json:"categories,omitempty"`
	Released   time.Time `json:"released,omitzero"`
}

func (s *shop) putItem(ctx context.Context, r *http.Request) (any, error) {
	p, id := product{InStock: true}, itemPrefix+r.PathValue("id")
	if err := strictDecoder(r.Body).Decode(&p); err != nil {
		return nil, fmt.Errorf("%w: %w", query.ErrInvalid, err)
	}
	return p, s.db.Update(ctx, func(tx *query.Tx) error {
		return errors.Join(
			tx.SetKind(id, "item"),
			tx.SetProperty(id, "title", p.Title),
			tx.SetProperty(id, "in_stock", p.InStock),
			tx.SetProperty(id, "brand", orNone(p.Brand)),
			tx.SetProperty(id, "categories", p.Categories),
			tx.SetProperty(id, "released", orNone(p.Released)),
		)
	})
}

// orNone turns a zero into nil, which removes a property.
func orNone[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// signIn gives a user all that was stored for a visitor.
func (s *shop) signIn(ctx context.Context, r *http.Request) (any, error) {
	var body struct {
		Visitor string `json:"visitor"`
	}
	if err := strictDecoder(r.Body).Decode(&body); err != nil {
		return nil, fmt.Errorf("%w: %w", query.ErrInvalid, err)
	}
	if body.Visitor == "" {
		return nil, fmt.Errorf("%w: it needs a visitor", query.ErrInvalid)
	}
	return body, s.db.Update(ctx, func(tx *query.Tx) error {
		return tx.MergeNode(userPrefix+body.Visitor, userPrefix+r.PathValue("id"))
	})
}

// strictDecoder refuses unknown keys, so that a misspelt one cannot lose data.
func strictDecoder(r io.Reader) *json.Decoder {
	decoder := json.NewDecoder(r)
	decoder.DisallowUnknownFields()
	return decoder
}
