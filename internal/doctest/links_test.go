package doctest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// anchors returns the names by which GitHub links to a page's headings.
func anchors(page string) (names []string) {
	for _, heading := range matches(`(?m)^#+ (.*)`, page) {
		names = append(names, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages := pagesOf(root)
	pages["CHANGELOG.md"] = string(must(os.ReadFile(filepath.Join(root, "CHANGELOG.md"))))
	for name, page := range pages {
		if name != "README.md" && !strings.Contains(pages["README.md"], "]("+name+")") {
			t.Errorf("the README does not link to %s", name)
		}
		for _, link := range matches(`\]\(([^):]+)\)`, page) {
			file, anchor, _ := strings.Cut(link, "#")
			target := name
			if file != "" {
				target = filepath.Join(filepath.Dir(name), file)
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil || anchor != "" && !slices.Contains(anchors(pages[target]), anchor) {
				t.Errorf("%s links to %s, which does not exist", name, link)
			}
		}
	}
}

func TestPagesThatTheCodeMentionsExist(t *testing.T) {
	t.Parallel()
	mentions, err := exec.Command("grep", "-rIoE", `docs/[a-z-]+\.md`, "--exclude-dir=.git", "--exclude-dir=doctest", root).Output()
	check(err)
	for line := range strings.Lines(string(mentions)) {
		file, page, _ := strings.Cut(strings.TrimSpace(line), ":")
		if _, err := os.Stat(filepath.Join(root, page)); err != nil {
			t.Errorf("%s mentions %s, which does not exist", file, page)
		}
	}
}
