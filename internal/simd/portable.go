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
	score:    scoreGo,
	gradient: gradientGo,
	update:   updateGo,
	dotCodes: dotCodesGo,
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

// scoreGo sets scores[i][j] to the inner product of input i and output j. Other kernels may write
// any finite number to the spare lanes.
//
//go:norace
func scoreGo(scores [][lanes]float32, in, out []float32, stride int, inputs []uint32, outputs *[Outputs]uint32) {
	y0, y1, y2, y3, y4, y5 := outputRows(out, stride, outputs)
	for i, id := range inputs {
		var s0, s1, s2, s3, s4, s5 float32
		for k, x := range in[int(id)*stride:][:stride] {
			s0, s1, s2 = s0+x*y0[k], s1+x*y1[k], s2+x*y2[k]
			s3, s4, s5 = s3+x*y3[k], s4+x*y4[k], s5+x*y5[k]
		}
		scores[i] = [lanes]float32{s0, s1, s2, s3, s4, s5}
	}
}

func outputRows(out []float32, stride int, outputs *[Outputs]uint32) (y0, y1, y2, y3, y4, y5 []float32) {
	row := func(j int) []float32 { return out[int(outputs[j])*stride:][:stride] }
	return row(0), row(1), row(2), row(3), row(4), row(5)
}

// gradientGo turns each score into the size of its step.
func gradientGo(scores [][lanes]float32, rates []float32, labels, weights *[lanes]float32) {
	for i, rate := range rates {
		for j, x := range scores[i][:Outputs] {
			scores[i][j] = rate * weights[j] * (labels[j] - sigmoid(x))
		}
	}
}

// sigmoid is within 0.001 of 1 / (1 + e⁻ˣ). It is the [5/4] Padé approximant, cut off where that reaches 0 and 1.
func sigmoid(x float32) float32 {
	x = min(max(x, -7.29), 7.29)
	s := x * x
	return 0.5 + x*((s+420)*s+15120)/((60*s+6720)*s+60480)
}

// updateGo adds steps[i][j] times output j to input i, and the reverse. A row may be named more
// than once: each change is added to what the row then holds, the outputs' after the inputs'.
//
//go:norace
func updateGo(steps [][lanes]float32, in, out []float32, stride int, inputs []uint32, outputs *[Outputs]uint32) {
	y0, y1, y2, y3, y4, y5 := outputRows(out, stride, outputs)
	for k := range stride {
		var c0, c1, c2, c3, c4, c5 float32
		v0, v1, v2, v3, v4, v5 := y0[k], y1[k], y2[k], y3[k], y4[k], y5[k]
		for i, id := range inputs {
			g, x := &steps[i], in[int(id)*stride+k]
			in[int(id)*stride+k] = x + g[0]*v0 + g[1]*v1 + g[2]*v2 + g[3]*v3 + g[4]*v4 + g[5]*v5
			c0, c1, c2 = c0+g[0]*x, c1+g[1]*x, c2+g[2]*x
			c3, c4, c5 = c3+g[3]*x, c4+g[4]*x, c5+g[5]*x
		}
		y0[k] += c0
		y1[k] += c1
		y2[k] += c2
		y3[k] += c3
		y4[k] += c4
		y5[k] += c5
	}
}

func dotCodesGo(dst []float32, x []int16, codes []int8, scales, biases []float32) {
	for i := range dst {
		sum := int32(0)
		for j, code := range codes[i*len(x):][:len(x)] {
			sum += int32(x[j]) * int32(code)
		}
		dst[i] = biases[i] + scales[i]*float32(sum)
	}
}
