package doctest_test

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	root  = "../../.."
	index = "docs/README.md"
)

var (
	fenced     = regexp.MustCompile("(?ms)^( *)```(\\w*)\n(.*?)^ *```$")
	inlineCode = regexp.MustCompile("`([^`]+)`")
)

// page is one Markdown file, named by its path from the top of the repository.
type page struct{ name, text string }

func manual(t *testing.T) []page {
	t.Helper()
	var pages []page
	for _, name := range append(filesUnder(t, "docs", ".md"), "README.md", "CONTRIBUTING.md") {
		pages = append(pages, readPage(t, name))
	}
	return pages
}

// filesUnder lists a folder's files with an extension, at any depth, but for those that Go's tools pass over.
func filesUnder(t *testing.T, folder, extension string) []string {
	t.Helper()
	var names []string
	require.NoError(t, fs.WalkDir(os.DirFS(root), folder, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != folder && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case path.Ext(name) == extension:
			names = append(names, name)
		}
		return nil
	}))
	require.NotEmpty(t, names, folder)
	return names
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
