package infer

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// RefuseLookalike returns an error that names METIS or LGL, which would pass for a list of edges, or nil.
func RefuseLookalike(head string, extension string) error {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(head)
	lines, whole := strings.Split(strings.TrimSuffix(text, "\n"), "\n"), len(head) < HeadSize
	if !whole {
		lines = lines[:len(lines)-1]
	}
	switch {
	case extension == "metis" || extension == "chaco" || isMETIS(lines, whole, extension == "graph"):
		return notRead("METIS")
	case extension == "lgl" || isLGL(lines):
		return notRead("LGL")
	}
	return nil
}

// metisMirrors is how many edges must be listed from both ends for that to be more than chance.
const metisMirrors = 3

// isMETIS looks for a line "nodes edges [format [constraints]]", under which line i lists the
// neighbours of node i, and so each edge twice. named says that the extension is METIS's.
func isMETIS(lines []string, whole, named bool) bool {
	var rows [][]int
	for _, line := range lines {
		if strings.HasPrefix(line, "%") || rows == nil && strings.TrimSpace(line) == "" {
			continue
		}
		var row []int
		for word := range strings.FieldsSeq(line) {
			n, err := strconv.Atoi(word)
			if err != nil || n < 0 {
				return false
			}
			row = append(row, n)
		}
		rows = append(rows, row)
	}
	if len(rows) < 2 || len(rows[0]) < 2 || len(rows[0]) > 4 {
		return false
	}
	counts := append(rows[0], 0, 0)
	nodes, edges, code := counts[0], counts[1], counts[2]
	if code > 111 || code/10%10 > 1 || code%10 > 1 {
		return false
	}
	leading, stride := code/100+code/10%10*max(counts[3], 1), 1+code%10 // a node's size and weights; an edge's weight
	listed, uneven := map[[2]int]bool{}, false
	for node := 1; node < len(rows); node++ {
		uneven = uneven || len(rows[node]) != len(rows[1])
		for i := leading; i < len(rows[node]); i += stride {
			neighbour := rows[node][i]
			if node > nodes || neighbour < 1 || neighbour > nodes {
				return false
			}
			listed[[2]int{node, neighbour}] = true
		}
	}
	mirrored := 0
	for edge := range listed {
		if edge[0] == edge[1] {
			continue
		} else if listed[[2]int{edge[1], edge[0]}] {
			mirrored++
		} else if whole || edge[1] < len(rows) {
			return named && uneven && whole && len(rows)-1 == nodes // a directed graph
		}
	}
	if whole {
		return mirrored > 0 && (mirrored == 2*edges || mirrored == edges || named)
	}
	return mirrored >= 2*metisMirrors || named && uneven
}

// isLGL looks for lines "# node", each above lines "neighbour [weight]".
func isLGL(lines []string) bool {
	var heads []string
	neighbours := map[string]bool{}
	weighted, named, rows := 0, 0, 0
	for _, line := range lines {
		switch words := strings.Fields(line); {
		case len(words) == 0:
		case len(words) == 2 && words[0] == "#":
			heads = append(heads, words[1])
		case len(heads) == 0 || len(words) > 2 || words[0][0] == '#' || words[0] == heads[len(heads)-1] || strings.ContainsAny(words[0], ",;|") ||
			len(words) == 2 && !isNumber(words[1]):
			return false
		default:
			neighbours[words[0]] = true
			rows, weighted = rows+1, weighted+len(words)-1
			if !isNumber(words[0]) || len(words) == 2 && strings.Contains(words[1], ".") {
				named++
			}
		}
	}
	headIsNeighbour := slices.ContainsFunc(heads, func(head string) bool { return neighbours[head] })
	numbered := !slices.ContainsFunc(heads, func(head string) bool { return !isNumber(head) })
	// Two comments of one word each may head parts of an edge list, but seldom three.
	return rows > 0 && len(heads) >= 2 && (headIsNeighbour || weighted == 0 || len(heads) >= 3 && (named == rows || numbered))
}

func isNumber(word string) bool {
	_, err := strconv.ParseFloat(word, 64)
	return err == nil
}

// wideRow is more numbers than an edge has.
const wideRow = 8

var startsWithWideRow = regexp.MustCompile(`\A\s*\[\s*\[(?:\s*[-+.\deE]+\s*,){` + strconv.Itoa(wideRow) + `}`)

// RefuseGrid returns an error for a JSON list of lists of numbers that may be a matrix, or sources above targets.
func RefuseGrid(text string) error {
	var rows [][]float64
	if startsWithWideRow.MatchString(text) ||
		json.Unmarshal([]byte(text), &rows) == nil && len(rows) > 1 && len(rows[0]) > 2 && (len(rows) == 2 || len(rows) == len(rows[0])) {
		return errors.New("the lists may be the rows of a matrix, or sources above targets; save a list of pairs, or if each list is an edge, name its ends with --source and --target")
	}
	return nil
}
