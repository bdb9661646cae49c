package main

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// commands holds the constructor of each command. A command's file registers its own.
var commands []func(*app) *cobra.Command

func register(newCommand func(*app) *cobra.Command) { commands = append(commands, newCommand) }

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "gelsumm",
		Short: "A graph database in which every node has a vector",
		Example: `  gelsumm demo
  gelsumm embed edges.tsv -o vectors.txt
  gelsumm import db edges.tsv && gelsumm similar db 42`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.graph, "graph", "", "the `name` of a graph in the database (default \"default\")")
	flags.IntVar(&a.threads, "threads", 0, "cores to use (default all)")
	flags.BoolVar(&a.noSync, "no-sync", false, "do not wait for the disk, so a power cut may lose writes; needed to write on Windows")
	flags.Var(&a.memory, "memory", "a budget such as 8GiB; edges that do not fit spill to disk (default: the machine's memory)")
	flags.StringVar(&a.device, "device", "auto", "where to train: auto, cpu, gpu, or a `name` from 'gelsumm devices'")
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "print no reports or progress")
	for _, newCommand := range commands {
		root.AddCommand(newCommand(a))
	}
	refuseUnknownTopics(root)
	wrapHelp(root)
	return root
}

// refuseUnknownTopics makes cobra's own commands fail on a name that they do not know.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Example = "  gelsumm help import"
			command.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			command.Example = "  source <(gelsumm completion bash)"
			command.RunE = func(*cobra.Command, []string) error { return errors.New("name a shell: bash, zsh, fish or powershell") }
		}
	}
}

func (a *app) applyCommonFlags(command *cobra.Command) error {
	if command.Flags().Changed("graph") && a.graph == "" {
		return errors.New("--graph needs a name")
	}
	if command.Flags().Changed("threads") {
		if a.threads < 1 || a.threads > limits.MaxThreads {
			return fmt.Errorf("--threads is %d; it must be from 1 to %d", a.threads, limits.MaxThreads)
		}
		runtime.GOMAXPROCS(a.threads)
	}
	a.memory.holdCollector()
	return nil
}

// arguments accepts from least to most arguments; a negative most sets no bound.
func arguments(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("too few arguments; the form is: gelsumm %s", command.Use)
		case most >= 0 && len(args) > most:
			return fmt.Errorf("unexpected argument %q; the form is: gelsumm %s", args[most], command.Use)
		case len(args) > 0 && strings.TrimSpace(args[0]) == "":
			return errors.New("the first argument is empty")
		}
		return nil
	}
}

// complete offers a flag's values to shell completion.
func complete(command *cobra.Command, flag string, values ...string) {
	_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}
