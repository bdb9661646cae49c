package doctest

import (
	"regexp"
	"strings"
	"testing"
)

var (
	commandLine = regexp.MustCompile(`(^|\| |\$\()gelsumm `)
	changeLine  = regexp.MustCompile(`^([+-] \w|\[?\{"(source|node)")`)
	remark      = regexp.MustCompile(`\s+#.*|   +[a-z].*`)
)

// runCommands runs each page's indented commands in order, in a copy of the sample folder, and gives its lines of the
// change stream to update. A line with a [choice] is a pattern, and is passed over.
func (w *workshop) runCommands(t *testing.T, pages map[string]string) {
	for name, page := range pages {
		var dir string
		for _, line := range matches(`(?m)^    (?:\$ )?(\S.*)`, regexp.MustCompile(` \\\n +`).ReplaceAllString(page, " ")) {
			line = remark.ReplaceAllString(line, "")
			script := line
			if changeLine.MatchString(line) {
				script = "echo '" + line + "' | gelsumm update stream"
			} else if !commandLine.MatchString(line) || strings.Contains(line, "[-") {
				continue
			}
			if dir == "" {
				dir = copyOf(t, w.sample)
			}
			t.Logf("%s: %s", name, script)
			if output, err := w.run(dir, "sh", "-c", script); err != nil {
				w.broken(t, line, output)
			}
		}
	}
}
