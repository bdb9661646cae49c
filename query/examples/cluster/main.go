// Cluster runs three NATS servers and two copies of the example service on this machine, until it is interrupted.
// It starts a copy again when that ends, so you can kill one and watch the other go on. docs/replicas.md explains it.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gelsumm/gelsumm/internal/natscluster"
)

const servicePackage = "github.com/gelsumm/gelsumm/query/examples/service"

func main() {
	natscluster.Main()
	addresses := flag.String("listen", "localhost:8080,localhost:8081", "the `addresses` of the copies")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	if err := run(ctx, strings.Split(*addresses, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "cluster:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, addresses []string) (err error) {
	dir, err := os.MkdirTemp("", "gelsumm-cluster")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	c, err := startCluster(ctx, dir, os.Stderr)
	if err != nil {
		return err
	}
	defer c.Close()
	fmt.Printf("NATS is at %s\nthe data is in %s until the end\n", c.URL(), dir)
	copies, ctx := errgroup.WithContext(ctx)
	for i, address := range addresses {
		copies.Go(func() error { return c.keepRunning(ctx, fmt.Sprint("copy-", i+1), address) })
	}
	return copies.Wait()
}

// A cluster is the NATS servers, and the program that a copy runs.
type cluster struct {
	*natscluster.Cluster
	dir, program string
	log          io.Writer
}

func startCluster(ctx context.Context, dir string, log io.Writer) (c *cluster, err error) {
	c = &cluster{dir: dir, program: filepath.Join(dir, "service.exe"), log: log}
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", c.program, servicePackage).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the service: %w\n%s", err, output)
	}
	c.Cluster, err = natscluster.Start(dir, 3)
	return c, err
}

func (c *cluster) keepRunning(ctx context.Context, name, address string) error {
	for ctx.Err() == nil {
		running, err := c.startCopy(ctx, name, "-listen", address)
		if err != nil && ctx.Err() == nil {
			return err
		}
		if err == nil {
			fmt.Printf("%s serves http://%s as process %d\n", name, running.address, running.process.Process.Pid)
			fmt.Printf("%s has ended: %v\n", name, running.wait())
		}
	}
	return nil
}

// A service is a copy that is running.
type service struct {
	address string
	process *exec.Cmd
	logged  chan struct{} // closed when its output ends
}

// startCopy returns once a copy is serving. It is asked to stop when ctx ends.
func (c *cluster) startCopy(ctx context.Context, name string, flags ...string) (*service, error) {
	process := exec.CommandContext(ctx, c.program, append(flags, "-nats", c.URL(), "-db", filepath.Join(c.dir, name))...)
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) }
	process.WaitDelay = time.Minute
	output, err := process.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	s, serving := &service{process: process, logged: make(chan struct{})}, make(chan string, 1)
	go func() {
		defer close(s.logged)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if _, address, found := strings.Cut(lines.Text(), " serving address="); found {
				serving <- address
			} else {
				fmt.Fprintf(c.log, "%s: %s\n", name, lines.Text())
			}
		}
	}()
	select {
	case s.address = <-serving:
		return s, nil
	case <-s.logged:
		return nil, fmt.Errorf("%s did not start: %s", name, s.wait())
	}
}

// wait returns how the copy ended.
func (s *service) wait() *os.ProcessState {
	<-s.logged
	_ = s.process.Wait() // the state says more
	return s.process.ProcessState
}
