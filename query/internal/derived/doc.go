// Package derived decides when a model, the recommender or a classifier is built, shared, refreshed and stopped.
//
// Each of those is a [Thing], which is missing, stale or fresh in a given snapshot. A [Read] applies the one
// refresh policy to it: serve what there is, start a build in the background, or wait for one.
//
// A build is a job of the database's [Pool]. Callers only wait for it, so one that gives up stops it for no other,
// and equal requests share one job. The pool holds all graphs to one budget by running one or two jobs at a time.
package derived
