package arrays

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"
)

// EdgeRows returns a function that spells each row of an array of edges in turn, and then gives io.EOF. The
// two columns ends hold nodes, whose numbers stand for names unless that is nil. Any weights add a last cell.
func (a *Array) EdgeRows(ends [2]int, names []string, weights *Array) func() ([]string, error) {
	return (&edgeRows{Rows: Rows{Array: a}, weights: weights, ends: ends, names: names}).nextRow
}

type edgeRows struct {
	Rows
	weights *Array
	ends    [2]int
	names   []string
	row     []string
}

func (e *edgeRows) nextRow() ([]string, error) {
	if e.read == e.Shape[0] {
		if e.weights != nil {
			return nil, cmp.Or(e.End(), e.weights.End(), io.EOF)
		}
		return nil, cmp.Or(e.End(), io.EOF)
	}
	if err := e.Advance(); err != nil {
		return nil, err
	}
	e.row = e.row[:0]
	for j := range e.Shape[1] {
		cell := e.text(e.At(j))
		if e.Number != nil && (j == e.ends[0] || j == e.ends[1]) {
			switch n := e.Number(e.At(j)); {
			case n != math.Trunc(n) || math.IsInf(n, 0):
				return nil, fmt.Errorf("%.40s is no whole number, and so no node; features go to --features", cell)
			case e.names == nil:
			case n < 0 || n >= float64(len(e.names)):
				return nil, fmt.Errorf("node %s is not among the %d rows of --nodes, counted from 0", cell, len(e.names))
			default:
				cell = e.names[int(n)]
			}
		}
		e.row = append(e.row, cell)
	}
	if e.weights == nil {
		return e.row, nil
	}
	weight, err := e.weights.next()
	if err != nil {
		return nil, err
	}
	e.row = append(e.row, e.weights.text(weight))
	return e.row, nil
}

// FirstRow reads the start of a matrix, to show in a refusal.
func (a *Array) FirstRow() string {
	const most = 6
	rows := Rows{Array: a}
	if err := rows.Advance(); err != nil {
		return err.Error()
	}
	var cells []string
	for j := range min(a.Shape[1], most) {
		cells = append(cells, fmt.Sprintf("%.20s", a.text(rows.At(j))))
	}
	return fmt.Sprintf("the first row starts %q", strings.Join(cells, " "))
}
