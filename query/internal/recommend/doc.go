// Package recommend connects package ranker to a stored graph.
//
// The [Keeper] fits a ranker's model, stores it and loads it. A fit is derived data: it lies in a space that
// no record names, so a release that knows nothing of it keeps it or drops it with the graph, and no harm is
// done. A [Session] answers one call from one snapshot and one fit.
package recommend
