package infer

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// How much of a file is looked at.
const (
	HeadSize       = 64 << 10
	BinaryHeadSize = 512
)

const (
	hashComments = `\A(?:\s|#[^\r\n]*[\r\n])*`
	dotGap       = `(?:\s|//[^\r\n]*[\r\n]|#[^\r\n]*[\r\n]|/\*(?s:.*?)\*/)`
	rdfResource  = `(?:<[^<>\s]*>|_:[^\s<]+)`
	rdfLiteral   = `"(?:[^"\\]|\\.)*"(?:@[\w-]+|\^\^<[^<>\s]*>)?`
)

// signatures match the start of a text.
var signatures = []struct {
	format  string
	pattern *regexp.Regexp
}{
	{"gml", regexp.MustCompile(`(?i)` + hashComments + `(?:\w+\s+(?:"[^"]*"|[-+\d.]+)(?:\s|#[^\r\n]*[\r\n])+){0,20}graph\s*\[`)},
	{"dot", regexp.MustCompile(`(?i)\A` + dotGap + `*(?:strict` + dotGap + `+)?(?:di)?graph\b` + dotGap + `*(?:"(?:[^"\\]|\\.)*"|[^\s{"',;]+)?` + dotGap + `*\{\s*(?:[^'\s]|\z)`)},
	{"pajek", regexp.MustCompile(`(?i)\A(?:\s|%[^\r\n]*[\r\n])*\*(?:vertices|network)(?:\s|\z)`)},
	{"nquads", regexp.MustCompile(hashComments + rdfResource + `[ \t]*<[^<>\s]*>[ \t]*(?:` + rdfResource + `|` + rdfLiteral + `)[ \t]*` + rdfResource + `?[ \t]*\.(?:\s|#|\z)`)},
}

// unread matches the start of a text in a format that is not read.
var unread = []struct {
	name    string
	pattern *regexp.Regexp
}{
	{"UCINET's DL", regexp.MustCompile(`(?i)\A\s*dl[\s,]+(?:(?:n|nr|nc|nm|format)\s*=|n\s+\d+[\s,]+(?:format|labels|data)\b)`)},
	{"GDF", regexp.MustCompile(`(?i)\A\s*nodedef>`)},
	{"VNA", regexp.MustCompile(`(?i)\A\s*\*(?:node|tie) (?:data|properties)\s`)},
	{"LEDA", regexp.MustCompile(hashComments + `LEDA\.GRAPH\s`)},
	{"Tulip", regexp.MustCompile(`\A\s*\(tlp\s`)},
	{"graph6 or sparse6", regexp.MustCompile(`\A>>(?:graph|sparse|digraph)6<<`)},
	{"Octave's or MATLAB's text", regexp.MustCompile(`\A# Created by Octave `)},
}

var (
	xmlRoot = regexp.MustCompile(`\A\s*((?:<\?(?s:.*?)\?>\s*|<!--(?s:.*?)-->\s*|<!(?i:doctype)[^>\[]*(?:\[(?s:.*?)\]\s*)?>\s*)*)(?:<(?:[\w.-]+:)?([\w.-]+)[\s>/])?`)
	turtle  = regexp.MustCompile(`(?i)` + hashComments + `@?(?:prefix\s+[\w.-]*:|base)\s*<`)
)

// byExtension is for a text whose start tells nothing.
var byExtension = map[string]string{
	"graphml": "graphml", "graphmlz": "graphml", "gexf": "gexf", "gml": "gml", "dot": "dot", "gv": "dot",
	"paj": "pajek", "pajek": "pajek", "sif": "sif", "nt": "nquads", "nq": "nquads", "ntriples": "nquads", "nquads": "nquads",
}

// DocumentFormat returns graphml, gexf, gml, pajek, dot, sif, nquads or json, or nothing for any other text,
// or an error that names a format which is not read. If the caller has been told of columns, a file
// that could be a table is left as one.
func DocumentFormat(text string, extension string, columns bool) (string, error) {
	if match := xmlRoot.FindStringSubmatch(text); match[2] == "graphml" || match[2] == "gexf" {
		return match[2], nil
	} else if match[2] != "" && (match[1] != "" || slices.Contains([]string{"html", "svg", "RDF", "graph", "gxl"}, match[2])) {
		return "", fmt.Errorf("XML or HTML whose root is <%.40s>; of XML, only GraphML and GEXF are read", match[2])
	}
	if isJSONDocument(text) {
		return "json", nil
	}
	format := byExtension[extension]
	for _, signature := range signatures {
		if signature.pattern.MatchString(text) {
			format = signature.format
			break
		}
	}
	for _, other := range unread {
		if other.pattern.MatchString(text) {
			return "", notRead(other.name)
		}
	}
	switch {
	case turtle.MatchString(text), format == "" && !columns && slices.Contains([]string{"ttl", "n3", "trig"}, extension):
		return "", errors.New("the file is in Turtle format, which is not read; convert it to N-Triples")
	case extension == "g6" || extension == "s6":
		return "", notRead("graph6 or sparse6")
	case columns && (format == "sif" || format == "nquads"):
		return "", nil
	}
	return format, nil
}

// LineFormat returns mtx or jsonl, or nothing for any other lines, or an error that names a format which is not read.
func LineFormat(text string) (string, error) {
	first := strings.ToLower(table.FirstLine(text, table.DefaultMarks))
	switch {
	case MatrixMarketBanner(text) != "":
		return "mtx", nil
	case isDIMACSProblem(table.FirstLine(text, "c")):
		return "", errors.New("a DIMACS file; remove its c and p lines, and read the rest with --source 2 --target 3")
	case strings.HasPrefix(first, "version https://git-lfs"):
		return "", errors.New("a Git LFS pointer, not the data; fetch the file with git lfs pull")
	case strings.HasPrefix(strings.ReplaceAll(first, " ", ""), `{"`), first == "{", first == "[", strings.HasPrefix(first, "[{"),
		strings.HasPrefix(first, "[") && strings.HasSuffix(first, "]") && strings.Count(first, "[") == 1 && strings.Contains(first, ","):
		return "jsonl", nil
	}
	return "", nil
}

// MatrixMarketBanner returns the first line if it is that format's, or else "".
func MatrixMarketBanner(text string) string {
	line := table.FirstLine(text, "")
	if strings.HasPrefix(line, "%") && strings.HasPrefix(strings.TrimLeft(strings.ToLower(line), "% "), "matrixmarket") {
		return line
	}
	return ""
}

func isDIMACSProblem(line string) bool {
	words := strings.SplitN(line, " ", 5)
	return len(words) == 4 && words[0] == "p" && among(words[1], "sp edge col max min") && table.All(words[2:], table.IsInteger)
}

// RefuseBinary returns an error that names a binary format which is not read, or nil.
func RefuseBinary(head []byte, extension string) error {
	const tarMagicAt = 257
	text := string(head)
	starts := func(magic string) bool { return strings.HasPrefix(text, magic) }
	switch {
	case starts("\xfd7zXZ"), starts("7z\xbc\xaf"), starts("Rar!\x1a"), starts("\x04\x22\x4d\x18"):
		return errors.New("compressed with xz, 7z, RAR or LZ4, and only gzip, bzip2, zstd and zip are read; decompress it into standard input")
	case starts("\xd0\xcf\x11\xe0"):
		return errors.New("an xls spreadsheet, or one with a password; save it as xlsx without one, or as CSV")
	case starts("ARROW1\x00"):
		return errors.New("an Arrow or Feather file; save it as Parquet")
	case starts("PAR1"), starts("\x93NUMPY"): // these are read, whatever their names suggest
	case len(text) > tarMagicAt && strings.HasPrefix(text[tarMagicAt:], "ustar") && strings.Contains(text, "\x00"),
		(extension == "tar" || extension == "tgz") && strings.Contains(text, "\x00\x00"):
		return errors.New("a tar archive; unpack it, or send one of its files to standard input with tar -xOf ARCHIVE FILE")
	case starts("MATLAB ") && strings.Contains(text, "MAT-file"), extension == "mat" && strings.Contains(text, "\x00\x00"):
		return errors.New("a MATLAB file; load it with scipy.io.loadmat, and save the matrix as Matrix Market with scipy.io.mmwrite")
	case starts("\x89HDF\r\n"):
		return notRead("HDF5")
	case len(text) > 1 && text[0] == 0x80 && text[1] >= 2 && text[1] <= 5:
		return notRead("Python's pickle")
	}
	return nil
}

func notRead(format string) error {
	return fmt.Errorf("the file is in %s format, which is not read; save the graph as GraphML or an edge list", format)
}

// IsJSONList reports whether a JSON text is a list.
func IsJSONList(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "[") }

var (
	listOfItems = regexp.MustCompile(`\A\s*\[\s*(?:\{\s*["}]|\[\s*["\d\[-]|\]\s*\z)`)
	graphKeys   = []string{"nodes", "vertices", "edges", "links", "adjacency", "elements", "graph", "graphs"}
)

// isJSONDocument tells one JSON document from JSON Lines, and from other text.
func isJSONDocument(text string) bool {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "{") {
		return listOfItems.MatchString(text)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	_, err := decoder.Token()
	hasLists, hasEnds := false, false
	for err == nil && decoder.More() {
		var key json.Token
		key, err = decoder.Token()
		if err == nil {
			name, value := fmt.Sprint(key), strings.TrimLeft(text[decoder.InputOffset():], ": \t\r\n")
			hasLists = hasLists || slices.Contains(graphKeys, name) && (strings.HasPrefix(value, "[") || strings.HasPrefix(value, "{"))
			hasEnds = hasEnds || slices.Contains([]string{"target", "dst", "to"}, name)
			err = decoder.Decode(new(json.RawMessage))
		}
	}
	if err == nil {
		_, err = decoder.Token()
	}
	spread, followed := strings.ContainsAny(text[:decoder.InputOffset()], "\r\n"), err == nil && decoder.More()
	return !hasEnds && (spread || hasLists && !followed)
}

// IsSparseFeatures recognizes lines of "node index:value ...".
func IsSparseFeatures(text, marks string) bool {
	for line := range table.DataLines(text, marks) {
		if last := strings.LastIndexAny(line, " \t"); last >= 0 {
			index, value, _ := strings.Cut(line[last+1:], ":")
			return table.IsInteger(index) && table.IsNumber(value)
		}
	}
	return false
}
