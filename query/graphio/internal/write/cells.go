package write

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// appendID appends a node id as a text format spells it.
func appendID(text []byte, format formats.Format, id string) ([]byte, error) {
	return appendText(text, format, "id", id)
}

// appendText appends any text as it would an id. what names it in an error.
func appendText(text []byte, format formats.Format, what, id string) ([]byte, error) {
	var obstacle string
	switch format {
	case formats.JSONLines:
		quoted, err := json.Marshal(id)
		return append(text, quoted...), err
	case formats.CSV:
		// Readers take every line ending alike, even between quotes.
		if !strings.ContainsAny(id, "\r\x00") {
			return appendCell(text, id, csvSpecials), nil
		}
		obstacle = "a carriage return or a zero byte"
	case formats.TSV:
		if fitsTSV(id) {
			return appendCell(text, id, ""), nil
		}
		obstacle = "a tab, a line break, a zero byte or a leading quote"
	case formats.EdgeList:
		if strings.ContainsFunc(id, isSeparator) || strings.ContainsAny(id, "#\x00") || strings.IndexAny(id, `"%`+table.ZeroWidthSpace) == 0 {
			obstacle = "a space, a comment mark, a zero byte, or a leading quote or byte-order mark"
		}
	default:
		if strings.ContainsFunc(id, isSeparator) {
			obstacle = "a space or a line break"
		} else if format == formats.Word2Vec && strings.Contains(id, "\x00") {
			obstacle = "a zero byte"
		}
	}
	if obstacle != "" {
		return text, cannotHoldText(format, what, id, obstacle)
	}
	return append(text, id...), nil
}

func cannotHold(format formats.Format, id, obstacle string) error {
	return cannotHoldText(format, "id", id, obstacle)
}

func cannotHoldText(format formats.Format, what, id, obstacle string) error {
	able := "jsonl or parquet"
	if fitsTSV(id) {
		able = "tsv, " + able
	}
	return fmt.Errorf("%s cannot hold the %s %.60q, which has %s; use %s", format, what, id, obstacle, able)
}

// isSeparator matches what Python's str.split cuts on.
func isSeparator(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

// csvSpecials are the characters that a cell of CSV holds only between quotes.
const csvSpecials = ",;\"\t\n"

// appendCell puts an apostrophe before an id that a spreadsheet would run. It quotes one that has any of specials.
func appendCell(text []byte, id, specials string) []byte {
	if formats.NeedsApostrophe(id) {
		id = "'" + id
	}
	if strings.ContainsAny(id, specials) || needsQuotes(id) {
		return table.AppendQuoted(text, id)
	}
	return append(text, id...)
}

// needsQuotes reports whether a reader would trim a bare id, or take it for a comment.
func needsQuotes(id string) bool {
	return strings.TrimSpace(id) != id || strings.IndexAny(id, table.DefaultMarks+table.ZeroWidthSpace) == 0
}

// fitsTSV reports whether an id stays one field for readers with and without quoting.
func fitsTSV(id string) bool {
	return !strings.ContainsAny(id, "\t\r\n\x00") && !strings.HasPrefix(id, `"`)
}
