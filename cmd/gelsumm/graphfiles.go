package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query/graphio"
)

// graphFiles are the files that make up a graph, and the flags that say how to read them.
type graphFiles struct {
	graphio.Files
	duplicates string
}

func addGraphFileFlags(command *cobra.Command) *graphFiles {
	g := new(graphFiles)
	flags, o := command.Flags(), &g.Options
	flags.StringArrayVar(&g.Nodes, "nodes", nil, "a `file` of node ids, or a table with id, kind, label, split and feature columns;\nhere and in the other files of nodes, KIND=FILE makes the ids KIND:id")
	flags.StringArrayVar(&g.Features, "features", nil, "a `file` of features: \"node index:value ...\", a table, .npy or .npz")
	flags.StringArrayVar(&g.Labels, "labels", nil, "a `file` of node and label")
	flags.StringArrayVar(&g.Split, "split", nil, "a `file` of node and train, val or test")
	flags.StringArrayVar(&g.Partition, "partition", nil, "a `file` of node and supernode, to use in place of the summarizer's")
	flags.StringArrayVar(&g.Superedges, "superedges", nil, "a `file` of two supernodes and a weight, which must match the edges and --partition")
	flags.StringVar(&g.duplicates, "duplicates", "count",
		"max keeps a repeated edge's latest weight, or without times the greatest; count does too, but counts the events in a log without weights; sum adds up all")
	flags.StringVar((*string)(&o.Format), "format", "", "the input's format: edgelist, tsv, csv, adjlist, matrix, mtx, graphml, gexf, gml, pajek, dot, sif, ntriples, nquads, json, jsonl, parquet, xlsx, svm, npy or npz")
	flags.StringVar(&o.Encoding, "encoding", "", "the `name` of the text's encoding, such as windows-1252 (default utf-8)")
	flags.StringVar(&o.Delimiter, "delimiter", "", "one character, or ::, tab, comma, semicolon, space or none")
	flags.StringVar(&o.Header, "header", "", "whether the first row names the columns: yes or no")
	flags.StringVar(&o.Comments, "comments", "", "the `characters` that start a comment line, or none (default \"#%\")")
	flags.StringVar(&o.Decimal, "decimal", "", "the decimal mark: point or comma")
	flags.IntVar(&o.Skip, "skip", 0, "`lines` to skip at the start")
	flags.StringVar(&o.Source, "source", "", "the `column` of an edge's first node, by name or position from 1")
	flags.StringVar(&o.Target, "target", "", "the `column` of an edge's second node")
	flags.StringVar(&o.Weight, "weight", "", "the `column` of an edge's weight, or none")
	flags.StringVar(&o.TargetSeparator, "target-separator", "", "the `character` between several targets in one cell, or space, comma, semicolon or none")
	flags.BoolVar(&o.IntegerIDs, "integer-ids", false, "read ids such as 2.0 and 2e+05 as 2 and 200000")
	flags.BoolVar(&o.SkipIncomplete, "skip-incomplete", false, "pass over the rows in which an id is empty or null, and count them")
	flags.BoolVar(&o.Verbatim, "verbatim", false, "take ids, types and labels such as NULL, NA and 2.0 as they are written")
	flags.StringSliceVar(&o.Kinds, "kinds", nil, "the two ends are of the kinds `A,B`, and their ids become A:id and B:id; none says that they are one kind")
	flags.BoolVar(&o.Directed, "directed", false, "the edges point from source to target; a type that is already directed need not repeat it")
	flags.BoolVar(&o.Undirected, "undirected", false, "drop the direction that a format declares")
	flags.StringVar(&o.Type, "type", "", "the `name` of the type of every edge")
	flags.StringVar(&o.TypeColumn, "type-column", "", "the `column` of each edge's type, or none")
	flags.StringVar(&o.TimeColumn, "time-column", "", "the `column` of each edge's time, or none")
	flags.StringVar(&o.TimeFormat, "time-format", "", "the `format` of the times: seconds, milliseconds, microseconds, nanoseconds, excel, dmy, mdy, ymd or a Go layout")
	flags.Func("dislike-below", "a weight under this `number` makes an edge of the type dislike, whose target is never offered to its source", func(text string) error {
		below, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return errors.New("give a number such as 3 or 2.5")
		}
		o.DislikeBelow = &below
		return nil
	})
	flags.StringSliceVar(&o.Properties, "properties", nil, "the `columns` of --nodes to keep as properties, or all; NAME:text, :bool, :int, :float, :time or :list sets a type")
	flags.StringVar(&o.ID, "id-column", "", "the `column` of ids in a table of nodes, or none if row i is node i")
	flags.StringVar(&o.Label, "label-column", "", "the `column` of labels in a table of nodes")
	flags.StringVar(&o.LabelSeparator, "label-separator", "", "the `text` between several labels in one cell, or space, comma, semicolon or none")
	flags.StringSliceVar(&o.NodeColumns, "node-columns", nil, "the `names` of the first columns of --nodes, if it has no header")
	complete(command, "time-format", "seconds", "milliseconds", "microseconds", "nanoseconds", "excel", "dmy", "mdy", "ymd")
	complete(command, "format", "edgelist", "tsv", "csv", "adjlist", "matrix", "mtx", "graphml", "gexf", "gml", "pajek", "dot", "sif", "ntriples", "nquads", "json",
		"jsonl", "parquet", "xlsx", "svm", "npy", "npz")
	complete(command, "delimiter", "tab", "comma", "semicolon", "space", "none")
	complete(command, "duplicates", "count", "max", "sum")
	complete(command, "header", "yes", "no")
	complete(command, "decimal", "point", "comma")
	return g
}

// check refuses bad flags and missing files before any work.
func (g *graphFiles) check() error {
	if err := g.Options.Validate(); err != nil {
		return wrongCall{err}
	}
	if err := g.cutKinds(); err != nil {
		return err
	}
	g.Options.IgnoreRepeats = g.duplicates == "max"
	paths, o := g.Paths(), g.Options
	switch stdin := slices.Index(paths, "-"); {
	case !slices.Contains([]string{"count", "max", "sum"}, g.duplicates):
		return wrongCallf("duplicates is %q; choose from count, max, sum", g.duplicates)
	case len(paths) == 0:
		return wrongCallf("name a file to read, or - for standard input")
	case len(g.Edges) == 0 && (len(o.Kinds) > 1 || o.Directed || o.DislikeBelow != nil || o.Type+o.TypeColumn+o.TimeColumn != "" ||
		o.TimeFormat != "" && len(o.Properties) == 0):
		return wrongCallf("--kinds, --directed, --dislike-below and the flags for types and times describe edge files, and none is named; " +
			"for nodes of one kind, use --nodes KIND=FILE")
	case len(g.Nodes) == 0 && len(o.NodeColumns) > 0:
		return wrongCallf("--node-columns names columns of a table of nodes; give one with --nodes")
	case len(g.Nodes) == 0 && len(o.Properties) > 0:
		return wrongCallf("--properties names columns of a table of nodes; give one with --nodes")
	case len(g.Superedges) > 0 && (len(g.Edges) == 0 || len(g.Partition) == 0):
		return wrongCallf("--superedges are checked against edge files and a --partition; name both in the same command")
	case stdin >= 0 && slices.Contains(paths[stdin+1:], "-"):
		return wrongCallf("standard input can be read only once")
	}
	for _, path := range paths {
		if err := checkGraphInput(path); err != nil {
			return err
		}
	}
	return nil
}

// cutKinds takes KIND= off the front of the files that describe nodes. A file that is really named so keeps its name.
func (g *graphFiles) cutKinds() error {
	g.KindOf = map[string]string{}
	for _, paths := range [][]string{g.Nodes, g.Features, g.Labels, g.Split, g.Partition} {
		for i, argument := range paths {
			kind, path, found := strings.Cut(argument, "=")
			if _, err := os.Stat(argument); err == nil || !found || kind == "" || strings.ContainsAny(kind, `/\`) {
				kind, path = "", argument
			}
			if earlier, seen := g.KindOf[path]; seen && earlier != kind {
				return wrongCallf("%s is given twice with different kinds; import it once for each", path)
			}
			paths[i], g.KindOf[path] = path, kind
		}
	}
	return nil
}

// withCommand adds to a refusal the whole command that gets past it.
func (g *graphFiles) withCommand(err error) error {
	fault, ok := errors.AsType[*graphio.Error](err)
	if !ok || fault.Flags == "" {
		return err
	}
	words := []string{"gelsumm"}
	for _, word := range os.Args[1:] {
		if word == "" || strings.ContainsFunc(word, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.,:/=", r)
		}) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words = append(words, word)
	}
	end := slices.Index(append(words, "--"), "--")
	advice := "the whole command, for the first reading"
	addsKinds := strings.Contains(fault.Flags, "--kinds ") && !strings.Contains(fault.Flags, "--kinds none")
	if addsKinds && slices.Contains(slices.Collect(maps.Values(g.KindOf)), "") {
		advice += " (write KIND= before each file of nodes, so that its ids get their kind too)"
	}
	return fmt.Errorf("%w\n%s:\n  %s", err, advice, strings.Join(slices.Insert(words, end, fault.Flags), " "))
}
