package doctest_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const root = "../../.."

var (
	fenced     = regexp.MustCompile("(?ms)^( *)```(\\w*)\n(.*?)^ *```$")
	inlineCode = regexp.MustCompile("`([^`]+)`")
)

// page is one Markdown file, named by its path from the top of the repository.
type page struct{ name, text string }

func manual(t *testing.T) []page {
	t.Helper()
	paths, err := filepath.Glob(root + "/docs/*/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	pages := []page{readPage(t, "README.md")}
	for _, path := range paths {
		pages = append(pages, readPage(t, strings.TrimPrefix(path, root+"/")))
	}
	return pages
}

func readPage(t *testing.T, name string) page {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, name))
	require.NoError(t, err)
	return page{name, string(text)}
}

// blocks returns the fenced examples in a language, without the indentation of a list.
func (p page) blocks(language string) []string {
	var blocks []string
	for _, found := range fenced.FindAllStringSubmatch(p.text, -1) {
		if found[2] == language {
			blocks = append(blocks, regexp.MustCompile("(?m)^"+found[1]).ReplaceAllString(found[3], ""))
		}
	}
	return blocks
}

func (p page) prose() string { return fenced.ReplaceAllString(p.text, "") }

// spans returns the code that stands in the prose.
func (p page) spans() []string { return captures(inlineCode, p.prose()) }

// captures returns the first group of each match.
func captures(pattern *regexp.Regexp, text string) []string {
	var groups []string
	for _, found := range pattern.FindAllStringSubmatch(text, -1) {
		groups = append(groups, found[1])
	}
	return groups
}
