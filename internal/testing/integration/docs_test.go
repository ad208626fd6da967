package integration_test

import (
	"os"
	"path/filepath"
	"strings"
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

func TestTheManualLinksToEachExample(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(examples + "/*/*")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	recipes := read(t, docs+"/connect/workflows.md") + read(t, docs+"/connect/no-code.md")

	for _, path := range paths {
		require.Contains(t, recipes, "](.."+strings.TrimPrefix(path, docs)+")")
	}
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
