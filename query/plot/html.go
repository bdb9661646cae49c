package plot

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/query/plot/internal/page"
)

// WriteHTML writes the map as one web page that loads nothing, with pan, zoom, search, each dot's
// details and a choice of colours. Ids, labels and properties stay text in it, whatever they hold.
func (m *Map) WriteHTML(w io.Writer) error {
	data := page.Data{Title: cmp.Or(m.Title, "gelsumm"), Color: string(m.Color), Nodes: m.Nodes, LeftOut: m.LeftOut, Dots: make([]page.Dot, len(m.Dots))}
	places := m.places()
	for i, dot := range m.Dots {
		shown := page.Dot{ID: dot.ID, X: float32(dot.X), Y: float32(dot.Y), Kind: dot.Kind, Labels: dot.Labels, Split: dot.Split, Cluster: dot.group(ByCluster)}
		for _, name := range slices.Sorted(maps.Keys(dot.Properties)) {
			shown.Properties = append(shown.Properties, [2]string{name, propertyText(dot.Properties[name])})
		}
		for _, hit := range dot.Nearest {
			if place, drawn := places[hit.ID]; drawn {
				shown.Nearest, shown.Scores = append(shown.Nearest, place), append(shown.Scores, int(math.Round(hit.Score*page.ScoreUnit)))
			}
		}
		data.Dots[i] = shown
	}
	return page.Write(w, data)
}

// propertyText spells a property's value for people to read.
func propertyText(value any) string {
	switch value := value.(type) {
	case float64:
		if size := math.Abs(value); size == 0 || 1e-6 <= size && size < 1e21 {
			return strconv.FormatFloat(value, 'f', -1, 64)
		}
	case time.Time:
		return strings.TrimSuffix(value.Format(time.RFC3339Nano), "T00:00:00Z")
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = propertyText(item)
		}
		return strings.Join(items, ", ")
	}
	return fmt.Sprint(value)
}
