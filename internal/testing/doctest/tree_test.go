package doctest_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	makeTarget = regexp.MustCompile(`(?m)^(?:\w+=\S+ )*make ([a-z-]+)`)
	goTest     = regexp.MustCompile(`go test \./([\w/]+)(?:.* -run '?([A-Za-z][^' ]*))?`)
	sourcePath = regexp.MustCompile(`^((?:auth|handlers|internal|migrations|models|static|views|\.ci)/[\w/.*-]+)$`)
)

// code returns all that a page sets as a command or a name.
func (p page) code() []string { return append(p.spans(), p.blocks("sh")...) }

func TestEveryMakeTargetExists(t *testing.T) {
	t.Parallel()
	targets := captures(regexp.MustCompile(`(?m)^([a-z-]+):`), readPage(t, "Makefile").text)
	for _, page := range manual(t) {
		assert.Subset(t, targets, captures(makeTarget, strings.Join(page.code(), "\n")), page.name)
	}
}

func TestEveryGoTestCommandSelectsATest(t *testing.T) {
	t.Parallel()
	testName := regexp.MustCompile(`(?m)^func ((?:Test|Fuzz|Benchmark)\w+)`)
	for _, page := range manual(t) {
		for _, command := range goTest.FindAllStringSubmatch(strings.Join(page.code(), "\n"), -1) {
			var names []string
			for _, file := range glob(t, path.Join(command[1], "*_test.go")) {
				names = append(names, captures(testName, readPage(t, file).text)...)
			}
			selected, _, _ := strings.Cut(command[2], "/")
			assert.True(t, slices.ContainsFunc(names, regexp.MustCompile(selected).MatchString), "%s: %s", page.name, command[0])
		}
	}
}

func TestEverySourcePathExists(t *testing.T) {
	t.Parallel()
	for _, page := range manual(t) {
		for _, span := range page.spans() {
			if sourcePath.MatchString(span) {
				assert.NotEmpty(t, glob(t, path.Clean(span)), "%s names %s", page.name, span)
			}
		}
	}
}

func TestTheArchitectureListsEveryPackage(t *testing.T) {
	t.Parallel()
	listed := readPage(t, "docs/design/architecture.md").spans()
	var missing []string
	for _, file := range filesUnder(t, ".", ".go") {
		// The program's main file and the examples are not part of the architecture.
		if folder := path.Dir(file); folder != "." && !strings.HasPrefix(folder, "docs/") && !slices.Contains(listed, folder) {
			missing = append(missing, folder)
		}
	}
	slices.Sort(missing)
	assert.Empty(t, slices.Compact(missing))
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	files, err := fs.Glob(os.DirFS(root), pattern)
	require.NoError(t, err)
	return files
}
