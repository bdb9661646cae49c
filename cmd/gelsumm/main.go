// Gelsumm stores graphs and gives every node a vector. Run "gelsumm help" for its commands.
//
// Each command is a file that registers its constructor.
package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)   // a second interrupt ends the process at once
	signal.Ignore(syscall.SIGPIPE) // a closed pipe becomes an error, so the database is still closed
	os.Exit(run(ctx, os.Args[1:]))
}

// app is what the commands share.
type app struct {
	ctx     context.Context // ends at an interrupt
	stdout  *bufio.Writer   // data
	stderr  *display        // reports and progress
	graph   string
	device  string
	threads int
	memory  memoryFlag
	quiet   bool
	noSync  bool
	running bool // the call was parsed, so an error is a failure unless it is a wrongCall

	usedStream atomic.Bool // output has left, or a pipe was read, so the work cannot start again
	losses     int         // of servers, since work last got done
}

// wrongCall is an error in the arguments, which exits with status 2.
type wrongCall struct{ error }

func wrongCallf(format string, args ...any) error { return wrongCall{fmt.Errorf(format, args...)} }

func run(ctx context.Context, args []string) (status int) {
	a := &app{ctx: ctx, stderr: newDisplay(os.Stderr)}
	a.stdout = bufio.NewWriterSize(a.streamTo(os.Stdout), 64<<10)
	root := newRoot(a)
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	a.stderr.clear()
	err = cmp.Or(err, a.stdout.Flush())
	switch {
	case err == nil, errors.Is(err, syscall.EPIPE):
		return 0
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		fmt.Fprintln(a.stderr, "gelsumm: interrupted")
		return 1
	case !a.running, errors.As(err, new(wrongCall)), errors.Is(err, query.ErrBadSetting):
		fmt.Fprintf(a.stderr, "gelsumm: %v\nRun '%s --help' for usage.\n", err, command.CommandPath())
		return 2
	}
	fmt.Fprintf(a.stderr, "gelsumm: %v\n", err)
	return 1
}

// action adapts a command's body to cobra.
func (a *app) action(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := a.applyCommonFlags(command); err != nil {
			return err
		}
		a.running = true
		return body(command.Context(), args)
	}
}

// report tells the user how things went, unless --quiet is set.
func (a *app) report(format string, args ...any) {
	if !a.quiet {
		fmt.Fprintf(a.stderr, format+"\n", args...)
	}
}
