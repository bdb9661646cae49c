package natscluster

import (
	"io"
	"net"
	"sync/atomic"
)

// A relay joins each connection to its own port with one to a target, which can change.
type relay struct {
	listener net.Listener
	target   atomic.Value // an address, or the empty string to hang up
}

func newRelay() (*relay, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return nil, err
	}
	r := &relay{listener: listener}
	r.leadTo("")
	go func() {
		for {
			in, err := listener.Accept()
			if err != nil {
				return
			}
			go r.join(in)
		}
	}()
	return r, nil
}

func (r *relay) join(in net.Conn) {
	defer in.Close()
	target := r.target.Load().(string)
	if target == "" {
		return
	}
	out, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go func() {
		defer out.Close()
		_, _ = io.Copy(out, in) // either end's failure ends both
	}()
	_, _ = io.Copy(in, out)
}

func (r *relay) address() string { return r.listener.Addr().String() }

func (r *relay) leadTo(target string) { r.target.Store(target) }

func (r *relay) close() {
	if r != nil {
		_ = r.listener.Close() // it has no data to lose
	}
}
