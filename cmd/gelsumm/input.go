package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/query/graphio"
)

// inputName is a file's name in messages.
func inputName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// checkInput refuses a path that is no file, without opening it: it may be a pipe.
func checkInput(path string) error {
	if path == "-" {
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("%s: no such file", path)
	case err == nil && info.IsDir():
		return fmt.Errorf("%s is a directory, not a file", path)
	}
	return err
}

// checkGraphInput is checkInput for a graph's files, which may be folders of Parquet parts.
func checkGraphInput(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	return checkInput(path)
}

// readInput calls use on a file, or on standard input for "-". Reads fail once ctx ends, even
// those that wait on a terminal or a pipe.
func (a *app) readInput(ctx context.Context, path string, use func(io.Reader) error) (err error) {
	file := os.Stdin
	if info, err := os.Stat(path); path == "-" || err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		a.usedStream.Store(true)
	}
	if path != "-" {
		file, err = os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
	}
	if info, err := file.Stat(); err == nil && info.IsDir() && path != "-" {
		return use(file)
	} else if err == nil && info.Mode().IsRegular() {
		tracked := &trackedFile{file: file, ctx: ctx, report: func(done int64) {
			a.progress("reading "+inputName(path), int(done>>10), int(info.Size()>>10))
		}}
		err := use(tracked)
		if tracked.jumped.Load() {
			return err
		}
		return extrapolate(err, tracked.done, info.Size())
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	defer context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })()
	go func() {
		_, err := io.Copy(writer, file)
		writer.CloseWithError(err)
	}()
	return use(reader)
}

// trackedFile reports how much of a file has been read. It can seek, which Parquet and zip need.
type trackedFile struct {
	file   *os.File
	ctx    context.Context
	report func(done int64)
	done   int64
	jumped atomic.Bool // it was read out of order, so done is no measure
}

func (t *trackedFile) Read(p []byte) (int, error) {
	if err := t.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := t.file.Read(p)
	t.done += int64(n)
	t.report(t.done)
	return n, err
}

func (t *trackedFile) ReadAt(p []byte, offset int64) (int, error) {
	t.jumped.Store(true)
	return t.file.ReadAt(p, offset)
}

func (t *trackedFile) Seek(offset int64, whence int) (int64, error) {
	return t.file.Seek(offset, whence)
}

// nodeArguments returns the ids named on a command line, with those on standard input, one a
// line, in place of "-".
func (a *app) nodeArguments(ctx context.Context, args []string) (ids []string, err error) {
	for _, arg := range args {
		if arg != "-" {
			ids = append(ids, arg)
			continue
		}
		err := a.readInput(ctx, arg, func(r io.Reader) error {
			read, err := graphio.ReadIDs(r)
			ids = append(ids, read...)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("standard input: %w", err)
		}
	}
	return ids, nil
}
