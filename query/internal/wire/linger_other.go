//go:build !unix

package wire

import "net"

func lingerOn(*net.UnixConn) func() { return nil }
