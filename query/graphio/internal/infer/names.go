package infer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// The usual names of columns, as normal spells them, likeliest first.
const (
	sourceNames = "source src from fromnode sourcenode srcnode nodefrom start startnode head origin subject u"
	targetNames = "target dst dest destination to tonode targetnode dstnode nodeto tgt trg end endnode tail object v"
	weightNames = "weight weights edgeweight wt w strength combinedscore score value count rating confidence similarity frequency freq"
	idNames     = "id node vertex name key"
	kindNames   = "kind type nodetype nodekind"
	labelNames  = "label labels class classlabel category target y"
	groupNames  = "group community cluster topic genre department"
	splitNames  = "split set fold partition"
	rowNames    = "unnamed0 index indexlevel0 row rowid idx no"
	// nouns name columns of ids without saying which end of an edge they are.
	nouns = actorNames + " " + placeNames + " id node vertex name item product friend follower followee followed following " +
		"parent child sender receiver recipient author coauthor paper citing cited actor movie character hero comic " +
		"gene protein drug disease page link word tag manager group entity neighbor neighbour " +
		"address station ip host team subreddit airport company artist"
	actorNames = "user customer person people employee member account player visitor"
	placeNames = "city country"
	timeNames  = "time timestamp ts date datetime year month day createdat created creationdate"
	typeNames  = "type event action relation predicate"
	// peerNames name an end that is of the same kind as the other.
	peerNames = "id node vertex source target friend follower followee followed following parent child sender receiver recipient " +
		"coauthor citing cited manager neighbor neighbour"
	// valueTypes follow a colon in the headers of Neo4j, Neptune and RecBole.
	valueTypes = "int long short float double boolean bool string text token token_seq float_seq date datetime"
)

// normal reduces a column's name to its lower-case letters and digits, without a unit in brackets,
// a type after a colon or a last "id". A role after a colon, as in Neo4j's movie:ID, is the name.
func normal(name string) string {
	name, _, _ = strings.Cut(name, "(")
	if before, after, _ := strings.Cut(name, ":"); among(after, "ID START_ID END_ID LABEL") {
		name = after
	} else if among(strings.ToLower(after), valueTypes) {
		name = before
	}
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	if name == "id" {
		return name
	}
	return strings.TrimSuffix(name, "id")
}

// bare returns a column's name without a type after a colon.
func bare(name string) string {
	if before, after, _ := strings.Cut(name, ":"); among(strings.ToLower(after), valueTypes) {
		return before
	}
	return name
}

// nameWord matches a word of a name such as userId2 or "Interactor A".
var nameWord = regexp.MustCompile(`\p{Lu}+\p{Ll}*|\p{Ll}+|\d+`)

func nameWords(name string) []string {
	words := nameWord.FindAllString(name, comparedColumns)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

func normals(names []string) []string {
	reduced := make([]string, len(names))
	for i, name := range names {
		reduced[i] = normal(name)
	}
	return reduced
}

func among(name, usual string) bool {
	return name != "" && strings.Contains(" "+usual+" ", " "+name+" ")
}

// findName returns the position of the likeliest usual name among normal names.
func findName(names []string, usual string, taken ...int) int {
	for want := range strings.FieldsSeq(usual) {
		for i, name := range names {
			if name == want && !slices.Contains(taken, i) {
				return i
			}
		}
	}
	return Absent
}

// ChosenColumn finds the column that a flag names, or returns Absent if the flag is not set.
func ChosenColumn(t *table.Head, flag, choice string) (int, error) {
	if choice == "" {
		return Absent, nil
	}
	if i := slices.Index(t.Names, choice); i >= 0 && !table.IsInteger(choice) {
		return i, nil
	}
	if position, err := strconv.Atoi(choice); err == nil && position >= 1 && position <= t.Width {
		return position - 1, nil
	}
	if i := slices.IndexFunc(t.Names, func(name string) bool { return strings.EqualFold(name, choice) }); i >= 0 {
		return i, nil
	}
	if i := slices.IndexFunc(t.Names, func(name string) bool { return strings.EqualFold(bare(name), choice) }); i >= 0 {
		return i, nil
	}
	if i := slices.IndexFunc(t.Comment, func(name string) bool { return strings.EqualFold(name, choice) }); i >= 0 {
		return i, nil
	}
	if t.Names == nil {
		return Absent, fmt.Errorf("%s %s: no header was found, and the columns are 1 to %d; give a position, or --header yes", flag, choice, t.Width)
	}
	if !utf8.ValidString(strings.Join(t.Names, "")) && !t.JSON {
		return Absent, fmt.Errorf("%s %s: no such column, and the header is %w", flag, choice, limits.ErrNotUTF8)
	}
	return Absent, fmt.Errorf("%s %s: no such column; there are %s", flag, choice, t.ColumnNames(t.Columns()))
}

// checkUnique refuses columns whose names another column shares.
func checkUnique(t *table.Head, flags string, columns ...int) error {
	for _, column := range columns {
		for i, name := range t.Names {
			if i != column && name != "" && strings.EqualFold(name, table.Cell(t.Names, column)) && !slices.Contains(columns, i) {
				return fmt.Errorf("two columns are named %q; choose by position with %s", name, flags)
			}
		}
	}
	return nil
}

// dataColumns lists the columns in use, but for those taken and any that only numbers the rows.
func dataColumns(t *table.Head, taken ...int) []int {
	return slices.DeleteFunc(t.Columns(), func(i int) bool {
		name := normal(table.Cell(t.Names, i))
		return slices.Contains(taken, i) || t.Names != nil && (i == 0 && name == "" || among(name, rowNames))
	})
}

func without(columns []int, taken ...int) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(i int) bool { return slices.Contains(taken, i) })
}

// filled keeps the columns that have a value in the sample.
func filled(t *table.Head, columns []int) []int {
	return slices.DeleteFunc(columns, func(i int) bool { return len(t.Values(i)) == 0 })
}

// SplitName returns train, val or test for the usual spellings of those, and any other cell as it is.
func SplitName(cell string) string {
	switch name := strings.ToLower(cell); name {
	case "train", "training":
		return "train"
	case "val", "valid", "validation", "dev":
		return "val"
	case "test", "testing":
		return "test"
	}
	return cell
}
