package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newValues) }

func newValues(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "values DB [NAME...]",
		Short: "Print the values that an application stores with its graph",
		Long: `Print name<TAB>value for the named values, or for all. A line of 'gelsumm update' sets them, in
the same commit as its change, so a consumer of events can keep its offset here.`,
		Example: `  gelsumm values db
  offset=$(gelsumm values db offset | cut -f2)`,
		Args: arguments(1, -1),
	}
	asJSON := addJSONFlag(command)
	show := func(name, value string) error {
		if *asJSON {
			return a.printJSON(map[string]string{"name": name, "value": value})
		}
		return a.printRow(name, value)
	}
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		return a.readSnapshot(ctx, args[0], func(s *query.Snapshot) error {
			if len(args) == 1 {
				for name, value := range s.Values() {
					if err := show(name, value); err != nil {
						return err
					}
				}
			}
			var unset []error
			for _, name := range args[1:] {
				if value := s.Value(name); value == "" {
					unset = append(unset, fmt.Errorf("the value %.100q is not set", name))
				} else if err := show(name, value); err != nil {
					return err
				}
			}
			return errors.Join(unset...)
		})
	})
	return command
}
