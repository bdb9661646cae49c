// Package ranker recommends new edges for a node, with a model trained on the graph's existing edges. It knows nothing
// of storage.
//
// A [Search] starts from one node, the origin, and has three stages:
//
//  1. It walks two hops from the origin, and collects candidates from several cheap sources.
//  2. It computes the features of each pair of origin and candidate: paths of two and three hops, a truncated
//     SVD of the summary, a ridge regression, degrees, times, other edges of the pair, and dislikes.
//  3. A small neural network turns the features into a score. A second one lowers the score of a likely dislike.
//
// [Train] holds out some of the graph's edges, and trains the networks to find them again.
//
// A [Link] is an edge as one of its ends sees it, and its [Role] is its type and direction. Links are read from the
// live graph, so a new edge counts at once. Everything else is fixed in the [Model] at training.
package ranker
