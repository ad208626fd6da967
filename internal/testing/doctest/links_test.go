package doctest_test

import (
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var (
	link        = regexp.MustCompile(`\]\(([^)]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors names a page's headings as GitHub does.
func (p page) anchors() []string {
	anchors := captures(heading, p.prose())
	for i, title := range anchors {
		anchors[i] = strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
	}
	return anchors
}

func TestEveryRelativeLinkResolves(t *testing.T) {
	t.Parallel()
	for _, from := range append(manual(t), readPage(t, "CHANGELOG.md")) {
		for _, target := range captures(link, from.prose()) {
			if strings.Contains(target, "://") {
				continue
			}
			file, anchor, anchored := strings.Cut(target, "#")
			name := from.name
			if file != "" {
				name = path.Join(path.Dir(from.name), file)
			}
			assert.False(t, strings.HasPrefix(name, ".."), "%s links out of the repository: %s", from.name, target)
			if _, err := os.Stat(path.Join(root, name)); assert.NoError(t, err, from.name) && anchored {
				assert.Contains(t, readPage(t, name).anchors(), anchor, "%s links to %s", from.name, target)
			}
		}
	}
}

func TestTheIndexLeadsToEveryPage(t *testing.T) {
	t.Parallel()
	assert.Contains(t, captures(link, readPage(t, "README.md").prose()), index)
	linked := captures(link, readPage(t, index).prose())
	for _, name := range filesUnder(t, "docs", ".md") {
		if name != index {
			assert.Contains(t, linked, strings.TrimPrefix(name, "docs/"))
		}
	}
}
