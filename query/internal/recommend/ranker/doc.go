// Package ranker ranks the edges that a node lacks, by a model fitted on the edges that a graph has.
// It knows nothing of storage.
//
// A [Survey] walks two steps from an origin, shortlists nodes in a few cheap ways, and describes the pair of
// the origin and each by its terms: paths of two and three steps, the leading singular vectors of the
// summary, degrees, times, and other edges of the pair. A small network turns the terms into a score.
// [Fit] hides some of a graph's edges, and trains that network to find them again.
//
// Lists of edges are read live, so a new edge counts at once. All else is frozen in the [Model].
package ranker
