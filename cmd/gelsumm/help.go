package main

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
)

// Help is as wide as the terminal, within these bounds: the longer descriptions are written for the
// greater, and flags cannot be laid out in less than the smaller.
const leastHelpWidth, mostHelpWidth = 60, 100

// wrapHelp makes the help of every command break its lines between words.
func wrapHelp(root *cobra.Command) {
	show, usage := root.HelpFunc(), root.UsageTemplate()
	root.SetHelpFunc(func(command *cobra.Command, args []string) {
		width := mostHelpWidth
		if columns, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && columns > 0 {
			width = min(max(columns, leastHelpWidth), mostHelpWidth)
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.DefValue == "[]" && flag.Value.Type() == "float64Slice" {
				flag.DefValue = "" // pflag knows that other empty lists are no default to show
			}
		})
		command.Long = wrapText(command.Long, width)
		command.SetUsageTemplate(strings.ReplaceAll(usage, ".FlagUsages ", ".FlagUsagesWrapped "+strconv.Itoa(width)+" "))
		show(command, args)
	})
}

// wrapText fills again each paragraph that is too wide, unless it has indented lines.
func wrapText(text string, width int) string {
	paragraphs := strings.Split(text, "\n\n")
	for i, paragraph := range paragraphs {
		lines := strings.Split(paragraph, "\n")
		if !slices.ContainsFunc(lines, func(line string) bool { return len(line) > width }) || strings.Contains("\n"+paragraph, "\n ") {
			continue
		}
		lines = nil
		for _, word := range strings.Fields(paragraph) {
			if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
				lines[last] += " " + word
			} else {
				lines = append(lines, word)
			}
		}
		paragraphs[i] = strings.Join(lines, "\n")
	}
	return strings.Join(paragraphs, "\n\n")
}
