package destinationtest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryKindRunsTheContractTest(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("../*/*.go")
	require.NoError(t, err)
	var kinds, tested []string
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		if strings.HasSuffix(file, "_test.go") {
			if strings.Contains(string(source), "destinationtest.Run(t") {
				tested = append(tested, filepath.Dir(file))
			}
		} else if strings.Contains(string(source), "destination.ReadBase(") {
			kinds = append(kinds, filepath.Dir(file))
		}
	}

	require.NotEmpty(t, kinds)
	assert.Subset(t, tested, kinds)
}
