package integration_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
)

const (
	docs     = "../../../docs"
	examples = docs + "/examples"
)

func TestTheCodePageShowsEachExampleAsItIs(t *testing.T) {
	t.Parallel()
	var sources, shown []string
	for _, pattern := range []string{"step/*.go", "typescript/*.ts"} {
		paths, err := filepath.Glob(filepath.Join(examples, pattern))
		require.NoError(t, err)
		for _, path := range paths {
			sources = append(sources, read(t, path))
		}
	}
	for _, block := range regexp.MustCompile("(?s)```(?:go|ts)\n(.*?)```").FindAllStringSubmatch(read(t, docs+"/connect/code.md"), -1) {
		shown = append(shown, block[1])
	}

	require.NotEmpty(t, sources)
	require.ElementsMatch(t, sources, shown)
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// retry has support retry a reported call once it can no longer be on its way, and confirm the reply by a check.
func retry(t *testing.T, app *apptest.App, operation apptest.Operation) {
	t.Helper()
	app.Advance(5 * time.Minute)
	app.As(app.Support).Do(operation, rules.ActionRetry, nil)
	app.As(app.Support).Do(operation, rules.ActionCheck, nil)
	operation.Is(rules.Resolved, rules.Applied)
}
