// Package page writes a scatter plot as one web page that loads nothing.
//
// Users' text reaches the page only as JSON in which "<" is escaped, and the script shows it only as
// text nodes. The page's Content-Security-Policy is a second guard: it admits the page's own script and
// style by their hashes, and forbids every request and every assignment of markup.
package page

import (
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"strings"
)

const (
	// ScoreUnit is a cosine of 1 in Dot.Scores.
	ScoreUnit = 1000
	// maxDataBytes stays well under the 512 MiB that Chromium allows a string.
	maxDataBytes = 256 << 20
)

var (
	//go:embed body.html
	body string
	//go:embed style.css
	style string
	//go:embed data.js
	dataScript string
	//go:embed canvas.js
	canvasScript string
	//go:embed panels.js
	panelsScript string
	//go:embed input.js
	inputScript string
)

const frame = `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src '%s'; style-src '%s'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>%s</style>
</head>
<body>
%s<script type="application/json" id="data">%s</script>
<script>%s</script>
</body>
</html>
`

// Data is all that a page shows.
type Data struct {
	Title   string `json:"title"`
	Color   string `json:"color"` // label, kind, cluster or none
	Nodes   int    `json:"nodes"`
	LeftOut int    `json:"leftOut"`
	Dots    []Dot  `json:"dots"`
}

// A Dot is a node on the page.
type Dot struct {
	ID         string      `json:"id"`
	X          float32     `json:"x"`
	Y          float32     `json:"y"`
	Kind       string      `json:"kind,omitempty"`
	Labels     []string    `json:"labels,omitempty"`
	Split      string      `json:"split,omitempty"`
	Cluster    string      `json:"cluster,omitempty"`
	Properties [][2]string `json:"properties,omitempty"` // names and values; as text, since JavaScript would round an int64
	Nearest    []int       `json:"nearest,omitempty"`    // indices in Data.Dots
	Scores     []int       `json:"scores,omitempty"`     // the cosine with each of those
}

// Write writes the page.
func Write(w io.Writer, data Data) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	if len(encoded) > maxDataBytes {
		return fmt.Errorf("the page would hold %d MiB, over the limit of %d; draw fewer nodes, or leave their properties out", len(encoded)>>20, maxDataBytes>>20)
	}
	script := "'use strict';\n" + dataScript + canvasScript + panelsScript + inputScript
	_, err = fmt.Fprintf(w, frame, hash(script), hash(style), html.EscapeString(data.Title), style, body, encoded, script)
	return err
}

// hash names a script or a style in a policy. A browser hashes it with its line ends as line feeds.
func hash(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
