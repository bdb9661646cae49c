// Package graphio reads graphs from files as people bring them, and writes vectors and edges in
// formats that other tools read.
//
// The readers stream into a [Sink], such as the loader of an import. They work out a file's
// compression, format, delimiter, header and columns, and say in a [Report] what they took. Where a
// file can be read in two ways they return an [*Error] that names the line and the setting that
// would settle it. Messages spell the fields of [Options] as the gelsumm command's flags. A reader
// that fails may have passed part of the file to its Sink; an import then stores none of it.
//
// [Files] reads all the files of one graph in the right order, and a [ChangeStream] applies changes
// to a database as they arrive.
//
// The writers are [WriteVectors], [WriteEdges], [WriteNodes] and [WriteGraphML].
// They keep ids exact, or fail with the name of a format that can. The one exception is that TSV
// and CSV put an apostrophe before text that a spreadsheet would run, which the readers take off again.
package graphio
