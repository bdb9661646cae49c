package main

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/internal/unpack"
	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newRestore) }

func newRestore(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "restore DB FILE",
		Short:   "Make a database from a backup, in a new or empty folder",
		Example: "  gelsumm restore copy db.backup",
		Args:    arguments(2, 2),
		RunE: a.action(func(ctx context.Context, args []string) error {
			if err := cmp.Or(a.refuseGraph(), checkInput(args[1])); err != nil {
				return err
			}
			return a.readInput(ctx, args[1], func(r io.Reader) (err error) {
				r, err = unwrapBackup(r)
				if err != nil {
					return fmt.Errorf("%s is not a gelsumm backup, or its start is damaged: %w", args[1], err)
				}
				return query.Restore(ctx, args[0], r)
			})
		}),
	}
}

// unwrapBackup takes off whatever compression lies around a backup, which is itself a gzip stream.
func unwrapBackup(r io.Reader) (io.Reader, error) {
	for range unpack.MaxLayers {
		source := bufio.NewReader(r)
		codec := unpack.Detect(source)
		if codec == "" || codec == unpack.Gzip && !holdsCompressedData(source) {
			return source, nil
		}
		var err error
		r, err = codec.Open(source)
		if err != nil {
			return nil, err
		}
	}
	return nil, unpack.ErrTooDeep
}

// holdsCompressedData looks into the start of a gzip stream without consuming it.
func holdsCompressedData(source *bufio.Reader) bool {
	start, _ := source.Peek(source.Size()) // an error comes again on reading
	inside, err := gzip.NewReader(bytes.NewReader(start))
	return err == nil && unpack.Detect(bufio.NewReader(inside)) != ""
}
