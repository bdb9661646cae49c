package main

import (
	"context"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"
)

func init() { register(newDevicesCommand) }

// deviceRow is a line of the devices command.
type deviceRow struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	GPU    bool   `json:"gpu"`
	Memory int64  `json:"memory,omitempty"`
}

func newDevicesCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "devices",
		Short: "List the devices that a model can train on",
		Long: "Print id<TAB>kind<TAB>memory<TAB>name, and report why a driver found nothing. Give an id to --device.\n" +
			"A CPU behind OpenCL is slow, and is used only when it is named.",
		Example: "  gelsumm devices\n  gelsumm train db --device cuda:0",
		Args:    arguments(0, 0),
	}
	asJSON := addJSONFlag(command)
	command.RunE = a.action(func(context.Context, []string) error {
		found, problems := driverDevices()
		for _, d := range append([]deviceRow{{ID: "cpu", Name: count(runtime.GOMAXPROCS(0), "thread")}}, found...) {
			if err := a.printDevice(d, *asJSON); err != nil {
				return err
			}
		}
		if err := a.stdout.Flush(); err != nil {
			return err
		}
		if problems != nil {
			a.report("%v", problems)
		}
		return nil
	})
	return command
}

func (a *app) printDevice(d deviceRow, asJSON bool) error {
	if asJSON {
		return a.printJSON(d)
	}
	kind, memory := "cpu", "-"
	if d.GPU {
		kind = "gpu"
	}
	if d.Memory > 0 {
		memory = fmt.Sprintf("%.1f GiB", float64(d.Memory)/(1<<30))
	}
	return a.printRow(d.ID, kind, memory, d.Name)
}
