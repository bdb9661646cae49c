// Package natscluster runs NATS servers on loopback, each in a process of its own, for tests and examples.
//
// The system chooses every port. Servers and clients reach a server through a relay in this process, so its addresses
// outlast it, and no other program can take them while it is down.
package natscluster

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const loopback = "127.0.0.1"

// variable holds the config of a process that is to be a server.
const variable = "GELSUMM_NATS_SERVER"

type config struct {
	Name, Dir string
	Advertise string   // its address for other servers, or empty if there are none
	Routes    []string // theirs
}

type addresses struct{ Clients, Routes string }

// Main must be called first in main or TestMain. In a process that Start began, it is the server, and never returns.
func Main() {
	text, isServer := os.LookupEnv(variable)
	if !isServer {
		return
	}
	if err := serve(text); err != nil {
		fmt.Fprintln(os.Stderr, "NATS server:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// serve runs a server until standard input ends, as it does when the parent dies.
func serve(text string) error {
	var c config
	if err := json.Unmarshal([]byte(text), &c); err != nil {
		return err
	}
	options := &server.Options{
		ServerName: c.Name, Host: loopback, Port: server.RANDOM_PORT, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: c.Dir, SyncAlways: true,
	}
	if c.Advertise != "" {
		options.Cluster = server.ClusterOpts{Name: "local", Host: loopback, Port: server.RANDOM_PORT, Advertise: c.Advertise, NoAdvertise: true}
		for _, route := range c.Routes {
			options.Routes = append(options.Routes, &url.URL{Scheme: "nats", Host: route})
		}
	}
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	s.Start()
	if !s.ReadyForConnections(time.Minute) {
		return errors.New("it did not start")
	}
	listening := addresses{Clients: s.Addr().String()}
	if c.Advertise != "" {
		listening.Routes = s.ClusterAddr().String()
	}
	if err := json.NewEncoder(os.Stdout).Encode(listening); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// A Cluster is one or more servers with JetStream, which sync each write.
type Cluster struct{ Servers []*Server }

// A Server is one of them. It belongs to one goroutine at a time.
type Server struct {
	config          config
	clients, routes *relay
	process         *exec.Cmd
}

// Start runs n servers that keep their data under dir. JetStream answers a moment later, once they have a leader.
func Start(dir string, n int) (c *Cluster, err error) {
	c = &Cluster{}
	for i := range n {
		s := &Server{config: config{Name: fmt.Sprint("nats-", i+1)}}
		s.config.Dir = filepath.Join(dir, s.config.Name)
		c.Servers = append(c.Servers, s)
		var failed error
		s.clients, err = newRelay()
		s.routes, failed = newRelay()
		if err = errors.Join(err, failed); err != nil {
			c.Close()
			return nil, err
		}
	}
	for _, s := range c.Servers {
		for _, other := range c.Servers {
			if other != s {
				s.config.Advertise, s.config.Routes = s.routes.address(), append(s.config.Routes, other.routes.address())
			}
		}
		if err := s.Start(); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

// URL returns what a client connects to: the addresses of all servers.
func (c *Cluster) URL() string {
	var urls []string
	for _, s := range c.Servers {
		urls = append(urls, "nats://"+s.clients.address())
	}
	return strings.Join(urls, ",")
}

// Close kills the servers.
func (c *Cluster) Close() {
	for _, s := range c.Servers {
		s.Kill()
		s.clients.close()
		s.routes.close()
	}
}

// Dir returns the server's folder.
func (s *Server) Dir() string { return s.config.Dir }

// Name returns the name by which JetStream knows the server.
func (s *Server) Name() string { return s.config.Name }

// Start runs a server that is not running.
func (s *Server) Start() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	text, _ := json.Marshal(s.config) // strings always can be
	process := exec.Command(self)
	process.Env, process.Stderr = append(os.Environ(), variable+"="+string(text)), os.Stderr
	_, noInput := process.StdinPipe() // open until Wait
	output, noOutput := process.StdoutPipe()
	if err := errors.Join(noInput, noOutput); err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	s.process = process
	var listening addresses
	if err := json.NewDecoder(bufio.NewReader(output)).Decode(&listening); err != nil {
		s.Kill()
		return fmt.Errorf("starting %s: %w", s.config.Name, err)
	}
	s.clients.leadTo(listening.Clients)
	s.routes.leadTo(listening.Routes)
	return nil
}

// Kill ends the server at once, if it is running.
func (s *Server) Kill() {
	if s.process == nil {
		return
	}
	s.clients.leadTo("")
	s.routes.leadTo("")
	_ = s.process.Process.Kill() // it may have ended already
	_ = s.process.Wait()         // which reports the kill
	s.process = nil
}
