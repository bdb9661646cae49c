package scatter

import (
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// WritePNG writes the picture, and reports whether its font had every character of the legend.
// It has those of the Latin, Greek and Cyrillic scripts.
func (p *Picture) WritePNG(w io.Writer) (legible bool, err error) {
	regular, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return false, err
	}
	face, err := opentype.NewFace(regular, &opentype.FaceOptions{Size: fontSize, DPI: 72})
	if err != nil {
		return false, err
	}
	canvas := image.NewRGBA(image.Rect(0, 0, p.width(func(text string) int { return font.MeasureString(face, text).Ceil() }), side))
	draw.Draw(canvas, canvas.Rect, image.White, image.Point{}, draw.Src)
	for _, dot := range p.dots {
		disc{dot.X, dot.Y, p.radius}.fill(canvas, p.colours[dot.Group])
	}
	legible = true
	write := func(x, line int, text string) {
		(&font.Drawer{Dst: canvas, Src: image.Black, Face: face, Dot: fixed.P(x, baseline(line))}).DrawString(text)
		for _, r := range text {
			_, has := face.GlyphAdvance(r)
			legible = legible && has
		}
	}
	if p.legend != nil {
		write(side, 0, p.title)
	}
	for i, e := range p.legend {
		x, y := key(i + 1)
		disc{x, y, keyRadius}.fill(canvas, e.colour)
		write(textLeft, i+1, e.caption)
	}
	return legible, png.Encode(w, canvas)
}

// disc is a mask with a smooth edge.
type disc struct{ x, y, radius float64 }

func (d disc) fill(canvas draw.Image, colour color.Color) {
	draw.DrawMask(canvas, d.Bounds(), image.NewUniform(colour), image.Point{}, d, d.Bounds().Min, draw.Over)
}

func (disc) ColorModel() color.Model { return color.AlphaModel }

func (d disc) Bounds() image.Rectangle {
	return image.Rect(int(d.x-d.radius)-1, int(d.y-d.radius)-1, int(d.x+d.radius)+2, int(d.y+d.radius)+2)
}

func (d disc) At(x, y int) color.Color {
	cover := d.radius + 0.5 - math.Hypot(float64(x)+0.5-d.x, float64(y)+0.5-d.y)
	return color.Alpha{A: uint8(0xff * min(1, max(0, cover)))}
}
