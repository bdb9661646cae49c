package backend

import (
	"errors"
	"time"
)

// Version changes with any call's name, input or output, and with the list of causes. Both ends must have the same.
const Version = 4

// ErrVersion means that the two programs cannot understand each other.
var ErrVersion = errors.New("the program that has the database open uses another version of gelsumm; use the same version in both, or close that program")

// pingCall is the name of a call that only checks the version.
const pingCall = "ping"

// verdictTime is how long one end waits for the other to send or take the outcome of a call that has been called off.
// It is enough for a commit's sync.
const verdictTime = time.Second

// A request comes before a call's input, or with no Call before the answer to a question. Its form never changes.
type request struct {
	Version int    `msgpack:"v"`
	Call    string `msgpack:"c,omitempty"`
	Graph   string `msgpack:"g,omitempty"`
}

// A reply comes before a call's output, or a question. Its form never changes.
type reply struct {
	Asks   bool   `msgpack:"q,omitempty"`
	Error  string `msgpack:"e,omitempty"`
	Causes []int  `msgpack:"i,omitempty"` // places in the list of causes
	Last   bool   `msgpack:"l,omitempty"` // the server has given the connection up, and nothing follows
}

// failure is an error that has crossed the socket.
type failure struct {
	text   string
	causes []error
}

func (f *failure) Error() string   { return f.text }
func (f *failure) Unwrap() []error { return f.causes }

func replyFor(err error, causes []error) (r reply) {
	if err == nil {
		return r
	}
	r.Error = err.Error()
	for i, cause := range causes {
		if errors.Is(err, cause) {
			r.Causes = append(r.Causes, i)
		}
	}
	return r
}

func (r *reply) err(causes []error) error {
	switch r.Error {
	case "":
		return nil
	case ErrVersion.Error():
		return ErrVersion
	}
	f := &failure{text: r.Error}
	for _, i := range r.Causes {
		if i >= 0 && i < len(causes) {
			f.causes = append(f.causes, causes[i])
		}
	}
	return f
}
