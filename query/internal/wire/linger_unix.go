//go:build unix

package wire

import (
	"errors"
	"net"

	"golang.org/x/sys/unix"
)

// lingerOn returns a function that waits in the kernel, for a moment, until the socket can be read.
//
// A goroutine that waits in Go's network poller gives up its processor. In a program whose cores are all busy it
// gets one back only some 10 to 20 ms after its data has come. One that waits in a short system call keeps it.
func lingerOn(conn *net.UnixConn) func() {
	const milliseconds = 2
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil
	}
	polled := []unix.PollFd{{Events: unix.POLLIN}}
	poll := func(fd uintptr) {
		polled[0].Fd = int32(fd)
		_, err := unix.Poll(polled, milliseconds)
		for errors.Is(err, unix.EINTR) {
			_, err = unix.Poll(polled, milliseconds)
		}
	}
	return func() { _ = raw.Control(poll) } // the read reports a closed socket
}
