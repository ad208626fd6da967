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
	for _, from := range manual(t) {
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

func TestTheReadmeLeadsToEveryPage(t *testing.T) {
	t.Parallel()
	pages := manual(t)
	linked := captures(link, pages[0].prose())
	for _, listed := range pages[1:] {
		assert.Contains(t, linked, listed.name)
	}
}
