package tsne

const (
	theta    = 0.5   // a cell counts as one mass if its width is under theta times its distance
	minWidth = 1e-10 // points closer than this share a leaf
)

// tree halves the plane's points again and again, along the longer side of their bounding box.
type tree struct {
	cells  []cell   // in preorder
	points []Point  // in the order of the leaves
	rows   []uint32 // where each of those stood in the input
}

type cell struct {
	x, y, mass float64
	far        float64 // the squared distance from which it counts as one mass; 0 for a leaf
	next       int     // the first cell that is not inside it
}

func (t *tree) build(points []Point) {
	t.cells, t.points = t.cells[:0], append(t.points[:0], points...)
	t.rows = t.rows[:0]
	for row := range points {
		t.rows = append(t.rows, uint32(row))
	}
	t.add(t.points, t.rows)
}

func (t *tree) add(points []Point, rows []uint32) {
	lo, hi, sum := points[0], points[0], Point{}
	for _, point := range points {
		for axis, at := range point {
			lo[axis], hi[axis], sum[axis] = min(lo[axis], at), max(hi[axis], at), sum[axis]+at
		}
	}
	own, mass, axis := len(t.cells), float64(len(points)), 0
	t.cells = append(t.cells, cell{x: sum[0] / mass, y: sum[1] / mass, mass: mass})
	if hi[1]-lo[1] > hi[0]-lo[0] {
		axis = 1
	}
	if width := hi[axis] - lo[axis]; width > minWidth {
		below := 0
		for i, point := range points {
			if point[axis]-lo[axis] < width/2 {
				points[i], points[below] = points[below], point
				rows[i], rows[below] = rows[below], rows[i]
				below++
			}
		}
		t.cells[own].far = width * width / (theta * theta)
		t.add(points[:below], rows[:below])
		t.add(points[below:], rows[below:])
	}
	t.cells[own].next = len(t.cells)
}

// repel estimates Σ_j k_ij² (y_i − y_j) and Σ_j k_ij over the other points, for a point y_i of the tree.
func (t *tree) repel(point Point) (force Point, kernels float64) {
	var x, y float64
	for i := 0; i < len(t.cells); {
		c := &t.cells[i]
		dx, dy := point[0]-c.x, point[1]-c.y
		distance := dx*dx + dy*dy
		if distance < c.far {
			i++
			continue
		}
		k := 1 / (1 + distance)
		push := c.mass * k * k
		x, y, kernels, i = x+push*dx, y+push*dy, kernels+c.mass*k, c.next
	}
	return Point{x, y}, kernels - 1 // less the point's own
}
