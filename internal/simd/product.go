package simd

import "sync"

const (
	tileRows    = 6    // rows of the block of a product that is held in registers
	maxTileCols = 64   // the widest such block of any set
	maxDepth    = 256  // terms added up in one pass over a block
	panelSize   = 4096 // numbers of B packed at a time: half a first-level cache
)

// View is a matrix whose element (i, j) is Data[i*RowStride+j*ColStride].
type View struct {
	Data                 []float32
	Rows, Cols           int
	RowStride, ColStride int
}

// T returns the transpose, sharing v's memory.
func (v View) T() View {
	return View{Data: v.Data, Rows: v.Cols, Cols: v.Rows, RowStride: v.ColStride, ColStride: v.RowStride}
}

// Block returns at most rows by cols elements, starting at (i, j).
func (v View) Block(i, j, rows, cols int) View {
	v.Data = v.Data[i*v.RowStride+j*v.ColStride:]
	v.Rows, v.Cols = min(rows, v.Rows-i), min(cols, v.Cols-j)
	return v
}

func (v View) mustFit() {
	mustHold(v.Data, v.Cols-1, v.ColStride, 1)
	mustHold(v.Data, v.Rows-1, v.RowStride, (v.Cols-1)*v.ColStride+1)
}

// copyTo writes v to dst in rows stride apart.
func (v View) copyTo(dst []float32, stride int) {
	if v.ColStride == 1 {
		for i := range v.Rows {
			copy(dst[i*stride:], v.Data[i*v.RowStride:][:v.Cols])
		}
		return
	}
	for j := range v.Cols {
		column := v.Data[j*v.ColStride:]
		for i := range v.Rows {
			dst[i*stride+j] = column[i*v.RowStride]
		}
	}
}

// workspace holds a packed panel of B, and the edges of A and C padded to a whole tile.
type workspace struct {
	panel [panelSize]float32
	a     [tileRows * maxDepth]float32
	c     [tileRows * maxTileCols]float32
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// MulAdd adds A·B to C, whose ColStride is 1 and which overlaps neither. It is fastest when a few
// hundred rows of A are given at a time. An element's value does not depend on where in C it lies.
func MulAdd(c, a, b View) {
	mustMatch(a.Cols, b.Rows)
	mustMatch(c.Rows, a.Rows)
	mustMatch(c.Cols, b.Cols)
	mustMatch(c.ColStride, 1)
	if c.Rows == 0 || c.Cols == 0 || a.Cols == 0 {
		return
	}
	a.mustFit()
	b.mustFit()
	c.mustFit()
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	width := active.tileCols
	depth := min(maxDepth, panelSize/width)
	for k := 0; k < a.Cols; k += depth {
		for j := 0; j < c.Cols; j += width {
			w.addStrip(c.Block(0, j, c.Rows, width), a.Block(0, k, a.Rows, depth), b.Block(k, j, depth, width))
		}
	}
}

// addStrip adds A·B to C where B fits one panel.
func (w *workspace) addStrip(c, a, b View) {
	width := active.tileCols
	panel := w.panel[:b.Rows*width]
	whole := c.Rows - c.Rows%tileRows
	if b.Cols < width {
		clear(panel)
		whole = 0
	}
	b.copyTo(panel, width)
	for i := 0; i < whole; i += tileRows {
		active.tile(c.Data[i*c.RowStride:], c.RowStride, a.Data[i*a.RowStride:], a.RowStride, a.ColStride, panel)
	}
	for i := whole; i < c.Rows; i += tileRows {
		w.addEdge(c.Block(i, 0, tileRows, width), a.Block(i, 0, tileRows, a.Cols), panel)
	}
}

// addEdge adds A·panel to a block of C that is smaller than a tile.
func (w *workspace) addEdge(c, a View, panel []float32) {
	if a.Rows < tileRows {
		clear(w.a[:tileRows*a.Cols])
		a.copyTo(w.a[:], a.Cols)
		a = View{Data: w.a[:], RowStride: a.Cols, ColStride: 1}
	}
	width := active.tileCols
	clear(w.c[:tileRows*width])
	active.tile(w.c[:], width, a.Data, a.RowStride, a.ColStride, panel)
	for i := range c.Rows {
		active.axpy(1, w.c[i*width:][:c.Cols], c.Data[i*c.RowStride:][:c.Cols])
	}
}
