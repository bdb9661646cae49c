package graphio

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/gelsumm/gelsumm/internal/table"
)

// appendID appends a node id as a text format spells it.
func appendID(text []byte, format Format, id string) ([]byte, error) {
	var obstacle string
	switch format {
	case JSONLines:
		quoted, err := json.Marshal(id)
		return append(text, quoted...), err
	case CSV:
		return appendCSV(text, id), nil
	case TSV:
		if !fitsTSV(id) {
			obstacle = "a tab, a line break, a zero byte or a leading quote"
		}
	case EdgeList:
		if strings.ContainsFunc(id, isSeparator) || strings.ContainsAny(id, "#\x00") || strings.IndexAny(id, `"%`) == 0 {
			obstacle = "a space, a comment mark or a leading quote"
		}
	default:
		if strings.ContainsFunc(id, isSeparator) {
			obstacle = "a space or a line break"
		}
	}
	if obstacle != "" {
		return text, cannotHold(format, id, obstacle)
	}
	return append(text, id...), nil
}

func cannotHold(format Format, id, obstacle string) error {
	able := "jsonl or parquet"
	if fitsTSV(id) {
		able = "tsv, " + able
	}
	return fmt.Errorf("%s cannot hold the id %.60q, which has %s; use %s", format, id, obstacle, able)
}

// isSeparator matches what Python's str.split cuts on.
func isSeparator(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

// appendCSV puts an apostrophe before an id that a spreadsheet would run, and quotes as needed.
func appendCSV(text []byte, id string) []byte {
	digits, negative := strings.CutPrefix(id, "-")
	isNumber := negative && table.IsInteger(strings.Replace(digits, ".", "", 1))
	if !isNumber && (strings.IndexAny(strings.TrimSpace(id), "=+-@") == 0 || strings.IndexAny(id, "\t\r\n") == 0) {
		id = "'" + id
	}
	if !strings.ContainsAny(id, ",;\"\t\r\n") && strings.TrimSpace(id) == id && strings.IndexAny(id, table.DefaultMarks) != 0 {
		return append(text, id...)
	}
	return append(text, `"`+strings.ReplaceAll(id, `"`, `""`)+`"`...)
}

// fitsTSV reports whether readers with and without quoting both take an id as it stands.
func fitsTSV(id string) bool {
	return !strings.ContainsAny(id, "\t\r\n\x00") && !strings.HasPrefix(id, `"`)
}
