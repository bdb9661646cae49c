package scatter

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image/color"
	"io"
	"strings"
	"unicode/utf8"
)

// WriteSVG writes the picture with its legend as text, and each dot's name and group as its tooltip.
func (p *Picture) WriteSVG(w io.Writer) error {
	var svg bytes.Buffer
	width := p.width(func(text string) int { return utf8.RuneCountInString(text) * fontSize }) // the viewer picks the font
	fmt.Fprintf(&svg, xml.Header+`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="%d">`+"\n",
		width, side, fontSize)
	svg.WriteString(`<rect width="100%" height="100%" fill="white"/>` + "\n")
	for _, dot := range p.dots {
		tip := dot.Name
		if dot.Group != "" {
			tip += " (" + dot.Group + ")"
		}
		fmt.Fprintf(&svg, `<circle cx="%.1f" cy="%.1f" r="%.1f" fill="%s"><title>%s</title></circle>`+"\n",
			dot.X, dot.Y, p.radius, hex(p.colours[dot.Group]), escape(tip))
	}
	if p.legend != nil {
		fmt.Fprintf(&svg, `<text x="%d" y="%d">%s</text>`+"\n", side, baseline(0), escape(p.title))
	}
	for i, e := range p.legend {
		x, y := key(i + 1)
		fmt.Fprintf(&svg, `<circle cx="%g" cy="%g" r="%d" fill="%s"/><text x="%d" y="%d">%s</text>`+"\n",
			x, y, keyRadius, hex(e.colour), textLeft, baseline(i+1), escape(e.caption))
	}
	svg.WriteString("</svg>\n")
	_, err := svg.WriteTo(w)
	return err
}

func hex(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

// escape returns text as XML character data. A character that XML cannot hold becomes U+FFFD.
func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder never fails
	return escaped.String()
}
