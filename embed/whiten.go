package embed

import (
	"math"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/svd"
)

// These were chosen on validation nodes.
const (
	minLevelled    = 4 // directions are levelled even in a graph too sparse for any to stand out from chance
	clearStructure = 8 // directions must stand out before the rest are taken for noise
)

// whiten equalizes the variances of the directions that follow the graph's structure, so that a classifier
// with many labels to learn from can use the weak ones too. Settings.Whiten is how far it goes.
func whiten(job Job, trained *Trained) error {
	step, err := transitions(job.Area, job.Summary)
	if err != nil {
		return err
	}
	mapped := dense.New(trained.Rows.Rows, trained.Rows.Cols)
	if trained.Projection == nil {
		// A row that is long after whitening belongs clearly to a community, so it gets more weight in its neighbours' means.
		whitening, err := whiteningMap(job, step, trained.Rows, mapped, 1)
		if err != nil {
			return err
		}
		dense.Mul(mapped, trained.Rows, whitening, job.Threads)
		for p := range mapped.Rows {
			simd.Scale(float32(math.Pow(length(mapped.Row(p)), job.Settings.Whiten/2)), trained.Rows.Row(p))
		}
	}
	whitening, err := whiteningMap(job, step, trained.Rows, mapped, job.Settings.Whiten)
	if err != nil {
		return err
	}
	dense.Mul(mapped, trained.Rows, whitening, job.Threads)
	trained.Rows = mapped
	if trained.Projection != nil {
		trained.Projection = trained.Projection.Transformed(whitening, job.Threads)
	} else {
		normalizeLengths(job, trained.Rows)
	}
	return nil
}

// whiteningMap returns that power of the linear map that whitens the rows. mapped is scratch of their size.
func whiteningMap(job Job, step dense.Sparse, rows, mapped dense.Matrix, power float64) (dense.Matrix, error) {
	// A supernode's mean over its neighbours stands in for the vectors that its members will read.
	vectors := dense.New(rows.Rows, rows.Cols)
	dense.SparseMul(vectors, step, rows, job.Threads)
	dense.NormalizeRows(vectors)
	energies, axes, err := svd.Axes(vectors, rows.Cols, job.Threads)
	if err != nil || energies[0] == 0 {
		return dense.Identity(rows.Cols), err
	}
	dense.Mul(mapped, vectors, axes, job.Threads)
	dense.SparseMul(vectors, step, mapped, job.Threads)
	const noise = 1e-6 // a share of the greatest energy that float32 cannot resolve
	resolved := 0
	for j, energy := range energies {
		energies[j] = max(energy, noise*energies[0])
		if energy > noise*energies[0] {
			resolved++
		}
	}
	// Where the structure is known to end, what follows is noise, and its energies are squared.
	levelled, tailPower := countStructured(job, mapped, vectors, resolved), 2.0
	if levelled < clearStructure {
		levelled, tailPower = min(max(levelled, minLevelled), resolved), 1
	}
	for j, energy := range energies {
		share := energy / energies[levelled-1]
		gain := float32(math.Pow(math.Pow(min(share, 1), tailPower)/share, power/2))
		for i := range axes.Rows {
			axes.Row(i)[j] *= gain
		}
	}
	return axes, nil
}

// countStructured counts those of the first columns of vectors whose Rayleigh quotient passes 2 / √(mean degree),
// the most that a random graph would give. stepped is D⁻¹W·vectors.
func countStructured(job Job, vectors, stepped dense.Matrix, columns int) (count int) {
	meanDegree := 2 * float64(job.Edges) / float64(job.Nodes)
	agreements, squares := make([]float64, columns), make([]float64, columns)
	for p, volume := range job.Summary.Degrees() {
		for j, x := range vectors.Row(p)[:columns] {
			agreements[j] += volume * float64(x) * float64(stepped.Row(p)[j])
			squares[j] += volume * float64(x) * float64(x)
		}
	}
	for j, agreement := range agreements {
		if math.Abs(agreement) > 2/math.Sqrt(meanDegree)*squares[j] {
			count++
		}
	}
	return count
}
