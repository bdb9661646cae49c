package replicated

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/internal/limits"
)

type (
	givenKey struct{}
	takenKey struct{}
)

type callersKey struct {
	key   Key
	taken atomic.Bool // by a write that is under way, or has succeeded
}

// WithKey returns a context for one write, which has this key however often it is tried.
func WithKey(ctx context.Context, key Key) context.Context {
	return context.WithValue(ctx, givenKey{}, &callersKey{key: key})
}

// TakeKey returns the context of a write, whose key is the one that WithKey gave, or else a new one. It refuses a
// context that another write has used, since this one would pass for a repeat and be lost.
func TakeKey(ctx context.Context) (keyed context.Context, ended func(succeeded bool), err error) {
	given, has := ctx.Value(givenKey{}).(*callersKey)
	if !has {
		given = &callersKey{}
		_, _ = rand.Read(given.key[:]) // it never fails
	}
	if given.taken.Swap(true) {
		return nil, nil, fmt.Errorf("%w: another write has used this context's key; call WithKey for each write", limits.ErrInvalid)
	}
	return context.WithValue(ctx, takenKey{}, given.key), given.taken.Store, nil
}

// HasCallersKey reports whether a context comes from WithKey.
func HasCallersKey(ctx context.Context) bool { return ctx.Value(givenKey{}) != nil }

// KeyOf returns the key of a context from TakeKey, or none.
func KeyOf(ctx context.Context) Key {
	key, _ := ctx.Value(takenKey{}).(Key)
	return key
}
