package source

import (
	"fmt"
	"strings"
)

// PartMark stands between a path and the name of a part of that file.
const PartMark = "#"

// ChoosePart returns the position of the name that Part asks for, and leaves in Part what
// follows a further #. Without a Part there must be only one. what is a plural such as "sheets".
func (f *File) ChoosePart(what string, names []string) (int, error) {
	chosen := f.findPart(names)
	switch {
	case chosen >= 0:
		f.Part = strings.TrimPrefix(f.Part[min(len(f.Part), len(names[chosen])):], PartMark)
		return chosen, nil
	case len(names) == 0:
		return -1, fmt.Errorf("there are no %s with data in it", what)
	case len(names) == 1: // Part may yet name something inside it
		return 0, nil
	case f.Part != "":
		return -1, fmt.Errorf("%.60q is not among its %s: %s", f.Part, what, QuotedList(names))
	}
	return -1, fmt.Errorf("it has %d %s: %s; choose one by giving the path as %q",
		len(names), what, QuotedList(names), f.givenName+PartMark+names[0])
}

// findPart prefers a name spelled just as Part is, then one in another letter case, then one that Part goes on from.
func (f *File) findPart(names []string) int {
	for _, matches := range []func(name string) bool{
		func(name string) bool { return name == f.Part },
		func(name string) bool { return len(name) == len(f.Part) && strings.EqualFold(name, f.Part) },
		func(name string) bool { return strings.HasPrefix(f.Part, name+PartMark) },
	} {
		for i, name := range names {
			if f.Part != "" && matches(name) {
				return i
			}
		}
	}
	return -1
}

// QuotedList spells the first few names for a message.
func QuotedList(names []string) string {
	const most = 12
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.100q", name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
