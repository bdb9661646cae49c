// Package recommend connects package ranker to a stored graph.
//
// A [Manager] trains, stores and loads the recommender model of one graph. The model is derived data, and has a table
// group of its own. A [Session] answers one call from one snapshot and one model.
package recommend
