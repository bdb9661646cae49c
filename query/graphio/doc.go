// Package graphio reads graphs from files, and writes vectors, edges and nodes in formats that other tools read.
//
// To import files, name them in a [Files]:
//
//	files := graphio.Files{
//		Edges:   []string{"purchases.csv"},
//		Options: graphio.Options{Kinds: []string{"user", "item"}},
//	}
//	report, err := files.Import(ctx, db, nil)
//
// [ReadEdges], [ReadNodes] and the other readers take an [io.Reader], and stream into the loader of an import.
// They work out a file's compression, format, delimiter, header and columns, and say in a [Report] what they
// took. Where a file can be read in two ways, they return an [*Error] that names the line and the setting that
// would settle it. Messages spell the fields of [Options] as the gelsumm command's flags. A reader that fails
// may have passed on part of the file; an import then stores none of it.
//
// A [ChangeStream] applies changes to a database as they arrive.
//
// The writers are [WriteVectors], [WriteEdges], [WriteNodes] and [WriteGraphML].
// They keep ids exact, or fail with the name of a format that can. The one exception is that TSV
// and CSV put an apostrophe before text that a spreadsheet would run, which the readers take off again.
package graphio
