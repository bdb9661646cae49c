package testgraphs

import (
	"math"
	"math/rand/v2"

	"github.com/gelsumm/gelsumm/internal/csr"
)

// Star returns a hub, node 0, with that many leaves.
func Star(leaves int) *csr.Graph {
	var edges csr.Edges
	for leaf := range uint32(leaves) {
		edges.Add(0, leaf+1, 1)
	}
	return edges.Graph(leaves+1, false)
}

// Clique returns the complete graph on order nodes.
func Clique(order int) *csr.Graph {
	var edges csr.Edges
	for u := range uint32(order) {
		for v := range u {
			edges.Add(u, v, 1)
		}
	}
	return edges.Graph(order, false)
}

// Isolated returns order nodes without an edge.
func Isolated(order int) *csr.Graph { return new(csr.Edges).Graph(order, false) }

// Union returns the graphs side by side, their nodes numbered in the order given.
func Union(graphs ...*csr.Graph) *csr.Graph {
	var edges csr.Edges
	order := 0
	for _, g := range graphs {
		EachEdge(g, func(u, v uint32, weight float64) { edges.Add(u+uint32(order), v+uint32(order), weight) })
		order += g.Order()
	}
	return edges.Graph(order, false)
}

// Reweighted returns g with a weight from the function on each edge.
func Reweighted(g *csr.Graph, weight func(old float64) float64) *csr.Graph {
	var edges csr.Edges
	EachEdge(g, func(u, v uint32, old float64) { edges.Add(u, v, weight(old)) })
	return edges.Graph(g.Order(), false)
}

// EachEdge visits every edge once.
func EachEdge(g *csr.Graph, visit func(u, v uint32, weight float64)) {
	for u := range uint32(g.Order()) {
		targets, weights := g.Neighbors(u)
		for i, v := range targets {
			if u < v {
				visit(u, v, csr.Weight(weights, i))
			}
		}
	}
}

// Degenerate returns, by name, the graphs on which numerical code tends to break.
func Degenerate() map[string]*csr.Graph {
	random := rand.New(rand.NewPCG(1, 0))
	plain := Planted(1, 40, 2, 2, false)
	powers := func(lo, hi float64) *csr.Graph {
		return Reweighted(plain, func(float64) float64 { return math.Pow(10, lo+(hi-lo)*random.Float64()) })
	}
	return map[string]*csr.Graph{
		"empty":                   Isolated(0),
		"one node":                Isolated(1),
		"isolated nodes":          Isolated(9),
		"one edge":                Clique(2),
		"star":                    Star(30),
		"clique":                  Clique(20),
		"small components":        Union(plain, Clique(2), Isolated(3), Clique(3), Star(2)),
		"weights 1e-9 to 1e9":     powers(-9, 9),
		"weights 1e-100 to 1e100": powers(-100, 100),
		"weights 1e-100":          powers(-100, -100),
		"weights 1e100":           powers(100, 100),
	}
}
