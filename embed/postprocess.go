package embed

import (
	"context"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/svd"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

const (
	smoothingSteps = 2    // of a lazy random walk on the summary
	minPower       = 0.25 // the bounds of the power to which the spectrum is raised
	maxPower       = 2
	minRowLength   = 0.1 // as a share of the root mean square length
)

// postprocess turns a factor UΣ into E_s, and may overwrite it. It smooths the rows over the summary,
// reshapes their spectrum, and leaves no supernode that has an edge with a vanishing row.
func postprocess(ctx context.Context, job Job, rows dense.Matrix) (dense.Matrix, error) {
	boostLeadingColumns(rows)
	seedEmptyRows(job.Summary, rows, job.Settings.Seed)
	step, err := transitions(job.Area, job.Summary)
	if err != nil {
		return rows, err
	}
	if job.Engine == nil {
		rows, err = smoothAndReshape(ctx, job, step, rows)
	} else {
		err = smoothAndReshapeOn(job.Engine, step, rows)
	}
	if err == nil {
		normalizeLengths(job, rows)
	}
	return rows, err
}

func smoothAndReshape(ctx context.Context, job Job, step dense.Sparse, rows dense.Matrix) (dense.Matrix, error) {
	spare := dense.New(rows.Rows, rows.Cols)
	// stepThen sets spare to D⁻¹W·rows and passes each of its rows to finish.
	stepThen := func(finish func(p int, row []float32)) error {
		return parallel.For(ctx, job.Threads, rows.Rows, stripRows, func(_, lo, hi int) {
			for p := lo; p < hi; p++ {
				targets, chances := step.Row(p)
				clear(spare.Row(p))
				simd.Gather(spare.Row(p), rows.Data, rows.Cols, targets, chances)
				finish(p, spare.Row(p))
			}
		})
	}
	for range smoothingSteps {
		if err := stepThen(func(p int, row []float32) { simd.Axpy(1, rows.Row(p), row) }); err != nil {
			return dense.Matrix{}, err
		}
		rows, spare = spare, rows
	}
	// A supernode's mean over its neighbours stands in for the vectors that its members will read.
	if err := stepThen(func(_ int, row []float32) { setLength(row, 1) }); err != nil {
		return dense.Matrix{}, err
	}
	gram := dense.New(rows.Cols, rows.Cols)
	dense.TMul(gram, spare, spare, job.Threads)
	reshape, err := spectrumMap(gram)
	if err != nil {
		return dense.Matrix{}, err
	}
	dense.Mul(spare, rows, reshape, job.Threads)
	return spare, nil
}

// smoothAndReshapeOn is smoothAndReshape on an engine, in place.
func smoothAndReshapeOn(e tensor.Engine, chances dense.Sparse, result dense.Matrix) error {
	const lift = 1e9 // takes the shortest rows well above tensor.NormFloor
	order, dim := result.Rows, result.Cols
	step, rows, means, units, small := e.NewSparse(chances), e.New(order, dim), e.New(order, dim), e.New(order, dim), e.New(dim, dim)
	for _, memory := range []any{step.Memory, rows.Memory, means.Memory, units.Memory, small.Memory} {
		defer e.Free(memory)
	}
	e.Upload(rows, result.Data)
	for range smoothingSteps {
		e.SparseMul(means, step, rows)
		e.Combine(rows, 1, rows, 1, means)
	}
	e.SparseMul(means, step, rows)
	e.Combine(means, lift, means, 0, rows)
	e.Normalize(units, means)
	e.Mul(small, units, units, tensor.AtB)
	gram := dense.New(dim, dim)
	e.Download(gram.Data, small)
	if e.Err() != nil {
		return e.Err()
	}
	reshape, err := spectrumMap(gram)
	if err != nil {
		return err
	}
	e.Upload(small, reshape.Data)
	e.Mul(means, rows, small, tensor.AB)
	e.Download(result.Data, means)
	return e.Err()
}

// boostLeadingColumns turns UΣ into a multiple of UΣ^1.5. The leading directions are the large
// communities, which labels tend to follow.
func boostLeadingColumns(rows dense.Matrix) {
	squares := columnSquares(rows)
	gains, greatest := make([]float32, rows.Cols), slices.Max(squares)
	for j, square := range squares {
		if square > 0 {
			gains[j] = float32(math.Pow(square/greatest, 0.25))
		}
	}
	for p := range rows.Rows {
		row := rows.Row(p)
		for j, gain := range gains {
			row[j] *= gain
		}
	}
}

func columnSquares(m dense.Matrix) []float64 {
	squares := make([]float64, m.Cols)
	for i := range m.Rows {
		for j, x := range m.Row(i) {
			squares[j] += float64(x) * float64(x)
		}
	}
	return squares
}

// seedEmptyRows gives a tiny random row to each supernode that has edges but that the factor
// misses, as in a star, where no pair meets more often than chance.
func seedEmptyRows(summary *csr.Graph, rows dense.Matrix, seed uint64) {
	const tiny = 1e-10
	for p := range rows.Rows {
		if row := rows.Row(p); summary.Len(uint32(p)) > 0 && length(row) < tiny {
			random := sample.New(^seed, uint64(p))
			for j := range row {
				row[j] = tiny * (random.Float32() - 0.5)
			}
		}
	}
}

// spectrumMap returns the linear map that raises the singular values of vectors to the power at
// which about 1.3 √dim directions matter. On a dense graph a few directions would dominate the rest,
// and the map flattens them; on a sparse one the many weak directions are mostly noise, and it
// damps them. gram is AᵀA of the vectors A.
func spectrumMap(gram dense.Matrix) (dense.Matrix, error) {
	energies, axes, err := svd.AxesOf(gram, gram.Cols)
	if err != nil {
		return dense.Matrix{}, err
	}
	const noise = 1e-6 // a share of the greatest energy that float32 cannot resolve
	greatest := max(energies[0], 1)
	for j := range energies {
		energies[j] = max(energies[j]/greatest, noise)
	}
	wanted := 1.3 * math.Sqrt(float64(gram.Cols))
	lo, hi := minPower, float64(maxPower)
	for range 16 {
		if power := (lo + hi) / 2; effectiveDimension(raiseSpectrum(energies, power)) > wanted {
			lo = power
		} else {
			hi = power
		}
	}
	for j, energy := range raiseSpectrum(energies, lo) {
		gain := float32(math.Sqrt(energy / energies[j]))
		for i := range axes.Rows {
			axes.Row(i)[j] *= gain
		}
	}
	return axes, nil
}

// raiseSpectrum raises descending energies to a power, and returns them as shares of the first. A large gap between
// two energies separates communities from noise, so it is mostly kept. The first gap is an exception: it comes from
// the direction that all vectors share.
func raiseSpectrum(energies []float64, power float64) []float64 {
	const maxBoost = 5 // of one energy against the one before
	shares := make([]float64, len(energies))
	shares[0] = 1
	for j := 1; j < len(shares); j++ {
		drop := energies[j] / energies[j-1]
		newDrop := math.Pow(drop, power)
		if j > 1 {
			newDrop = min(newDrop, maxBoost*drop)
		}
		shares[j] = shares[j-1] * newDrop
	}
	return shares
}

// effectiveDimension returns (Σx)² / Σx², which is k if k energies are equal and the rest 0.
func effectiveDimension(energies []float64) float64 {
	sum, squares := 0.0, 0.0
	for _, x := range energies {
		sum, squares = sum+x, squares+x*x
	}
	return sum * sum / squares
}

// normalizeLengths scales the rows to a root mean square length of 1 and stretches the shortest. Those
// belong to small components outside the leading singular vectors, and their direction still
// tells one component from another.
func normalizeLengths(job Job, rows dense.Matrix) {
	shortest := minRowLength
	if job.isCoarse() {
		shortest = minCoarseRowLength
	}
	squares, count := 0.0, 0.0
	for p := range rows.Rows {
		if l := length(rows.Row(p)); l > 0 {
			squares, count = squares+l*l, count+1
		}
	}
	typical := math.Sqrt(squares / count)
	for p := range rows.Rows {
		setLength(rows.Row(p), max(length(rows.Row(p))/typical, shortest))
	}
}

func length(row []float32) float64 { return math.Sqrt(float64(simd.Dot(row, row))) }

// setLength scales a row that is not zero.
func setLength(row []float32, wanted float64) {
	if l := length(row); l > 0 {
		simd.Scale(float32(wanted/l), row)
	}
}
