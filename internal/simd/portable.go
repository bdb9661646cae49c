package simd

// portable defines the kernels, and runs where there is no assembly.
var portable = kernels{
	name:     "portable",
	tileCols: 4,
	dot:      dotGo,
	axpy:     axpyGo,
	scale:    scaleGo,
	gather:   gatherGo,
	tile:     tileGo,
}

func dotGo(x, y []float32) float32 {
	var sum float32
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

func axpyGo(alpha float32, x, y []float32) {
	for i, v := range x {
		y[i] += alpha * v
	}
}

func scaleGo(alpha float32, x []float32) {
	for i := range x {
		x[i] *= alpha
	}
}

func gatherGo(dst, rows []float32, stride int, ids []uint32, weights []float32) {
	for i, id := range ids {
		axpyGo(weights[i], rows[int(id)*stride:][:len(dst)], dst)
	}
}

// tileGo adds A·panel to a block of c with tileRows rows and tileCols columns. The panel is
// row-major, tileCols wide and not empty.
func tileGo(c []float32, cStride int, a []float32, aRowStride, aColStride int, panel []float32) {
	for i := range tileRows {
		var s0, s1, s2, s3 float32
		for at, b := i*aRowStride, panel; len(b) >= 4; at, b = at+aColStride, b[4:] {
			s0 += a[at] * b[0]
			s1 += a[at] * b[1]
			s2 += a[at] * b[2]
			s3 += a[at] * b[3]
		}
		row := c[i*cStride:][:4]
		row[0], row[1], row[2], row[3] = row[0]+s0, row[1]+s1, row[2]+s2, row[3]+s3
	}
}
