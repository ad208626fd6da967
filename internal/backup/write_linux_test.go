package backup

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/postgres/pgtest"
)

func TestABackupToAFullDiskSaysSo(t *testing.T) {
	t.Parallel()
	source, err := inspect(t.Context(), pgtest.New(t).URL)
	require.NoError(t, err)
	dump, err := source.program(t.Context(), "pg_dump", "--format=custom")
	require.NoError(t, err)
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	require.NoError(t, err)
	defer full.Close()

	err = fill(full, dump)

	require.ErrorIs(t, err, syscall.ENOSPC)
	require.NotContains(t, err.Error(), "pipe")
}
