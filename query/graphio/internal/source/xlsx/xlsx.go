// Package xlsx streams the values in the sheets of an Excel workbook. It keeps what a reader of ids
// needs: numbers with all their digits, dates apart from numbers, and an error for any damage.
package xlsx

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// Marker is the member by which a zip archive is known for a workbook.
const Marker = "xl/workbook.xml"

// maxDepth is several times the nesting of any part that Excel writes.
const maxDepth = 64

// Workbook is an open workbook. It holds the text that its sheets share.
type Workbook struct {
	Sheets []Sheet

	open   func(member string) (io.Reader, error)
	shared []string
	dates  []bool // by style
	is1904 bool
}

// Sheet is a worksheet.
type Sheet struct {
	Name   string
	member string
}

// Open reads everything but the sheets, from the members of an archive.
func Open(open func(member string) (io.Reader, error)) (*Workbook, error) {
	w := &Workbook{open: open}
	worksheets := map[string]string{}
	var shared, styles string
	err := w.eachElement("xl/_rels/workbook.xml.rels", func(_ *decoder, e xml.StartElement) error {
		member := strings.TrimPrefix(attribute(e, "Target"), "/")
		if member == attribute(e, "Target") {
			member = path.Join("xl", member)
		}
		switch path.Base(attribute(e, "Type")) {
		case "worksheet":
			worksheets[attribute(e, "Id")] = member
		case "sharedStrings":
			shared = member
		case "styles":
			styles = member
		}
		return nil
	})
	if err == nil {
		err = w.readSheetNames(worksheets)
	}
	if err == nil && styles != "" {
		err = w.readStyles(styles)
	}
	if err == nil && shared != "" {
		err = w.readSharedText(shared)
	}
	return w, err
}

func (w *Workbook) readSheetNames(worksheets map[string]string) error {
	return w.eachElement(Marker, func(_ *decoder, e xml.StartElement) error {
		switch e.Name.Local {
		case "workbookPr":
			w.is1904 = w.is1904 || isTrue(attribute(e, "date1904")) // an extension has an element of this name too
		case "sheet":
			if id := attribute(e, "id"); worksheets[id] != "" { // any other is a chart
				w.Sheets = append(w.Sheets, Sheet{attribute(e, "name"), worksheets[id]})
				delete(worksheets, id)
			}
		}
		return nil
	})
}

func (w *Workbook) readStyles(member string) error {
	codes := map[string]string{}
	var list string // the list in which an element stands
	return w.eachElement(member, func(d *decoder, e xml.StartElement) error {
		switch id := attribute(e, "numFmtId"); {
		case d.depth == 2:
			list = e.Name.Local
		case list == "numFmts":
			codes[id] = attribute(e, "formatCode")
		case list == "cellXfs" && e.Name.Local == "xf":
			w.dates = append(w.dates, isDateFormat(id, codes[id]))
		}
		return nil
	})
}

func (w *Workbook) readSharedText(member string) error {
	return w.eachElement(member, func(d *decoder, e xml.StartElement) error {
		if e.Name.Local != "si" {
			return nil
		}
		text, _, err := d.content("t")
		w.shared = append(w.shared, unescape(text))
		return err
	})
}

func (w *Workbook) eachElement(member string, use func(*decoder, xml.StartElement) error) error {
	d, err := w.decoder(member)
	for err == nil {
		var e xml.StartElement
		e, err = d.nextElement()
		if err == nil {
			err = use(d, e)
		} else if errors.Is(err, io.EOF) {
			return nil
		}
	}
	return err
}

// decoder reads XML of bounded depth. It knows no entity but the five that XML defines.
type decoder struct {
	xml    *xml.Decoder
	member string
	depth  int
	text   []byte
}

func (w *Workbook) decoder(member string) (*decoder, error) {
	r, err := w.open(member)
	if err != nil {
		return nil, err
	}
	return &decoder{xml: xml.NewDecoder(r), member: member}, nil
}

func (d *decoder) token() (xml.Token, error) {
	token, err := d.xml.Token()
	switch token.(type) {
	case xml.StartElement:
		d.depth++
		if d.depth > maxDepth {
			err = fmt.Errorf("elements are nested deeper than the limit of %d", maxDepth)
		}
	case xml.EndElement:
		d.depth--
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%.100q in the workbook: %w", d.member, err)
	}
	return token, err
}

func (d *decoder) nextElement() (xml.StartElement, error) {
	for {
		token, err := d.token()
		if e, ok := token.(xml.StartElement); ok || err != nil {
			return e, err
		}
	}
}

// content reads to the end of the element just begun. It joins the text of the elements of that name
// within it, hints on pronunciation aside, and reports whether it met a formula.
func (d *decoder) content(name string) (text string, formula bool, err error) {
	d.text = d.text[:0]
	var wanted, hint bool
	for depth := d.depth; d.depth >= depth; {
		token, err := d.token()
		if err != nil {
			return "", false, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			hint, formula = hint || token.Name.Local == "rPh", formula || token.Name.Local == "f"
			wanted = token.Name.Local == name && !hint
		case xml.EndElement:
			wanted, hint = false, hint && token.Name.Local != "rPh"
		case xml.CharData:
			if wanted {
				d.text = append(d.text, token...)
			}
		}
	}
	return string(d.text), formula, nil
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func isTrue(value string) bool { return value == "1" || value == "true" }
