package doctest

import (
	"os/exec"
	"strings"
	"testing"
)

// badgerNames are those of Badger's that the docs mention and our code does not.
const badgerNames = "ChecksumVerificationMode VerifyValueChecksum NumVersionsToKeep RunValueLogGC DropAll"

// Most names and flags stand in prose and tables, where no example runs them.
func TestNamesAndFlagsInTheDocsAreInTheCode(t *testing.T) {
	t.Parallel()
	source := must(exec.Command("grep", "-rhoE", `\b[A-Z]\w+|"-{0,2}[a-z][a-z-]+"`, "--include=*.go", "--include=*.py", root).Output())
	inCode := map[string]bool{}
	for word := range strings.FieldsSeq(string(source) + badgerNames) {
		inCode[strings.Trim(word, `"-`)] = true
	}
	for name, page := range pagesOf(root) {
		for _, span := range codeSpans(page) {
			for _, word := range append(matches(`^(?:\w+\.)?([A-Z][a-z]\w+)$`, span), matches(`(?:^| )--([a-z-]+)`, span)...) {
				if !inCode[word] {
					t.Errorf("%s shows `%s`, but the code has no %s", name, span, word)
				}
			}
		}
	}
}
