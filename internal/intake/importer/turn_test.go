package importer_test

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/intake/importer"
)

func TestHeavyWorkTakesTurns(t *testing.T) {
	t.Parallel()
	work := func() (bool, error) { return true, nil }
	_, err := importer.InTurn(t.Context(), func() (bool, error) {
		impatient, giveUp := context.WithCancel(t.Context())
		giveUp()
		for range 50 {
			ran, err := importer.InTurn(impatient, work)
			require.ErrorIs(t, err, context.Canceled)
			require.False(t, ran)
		}
		return false, io.EOF
	})
	require.ErrorIs(t, err, io.EOF)

	ran, err := importer.InTurn(t.Context(), work)
	require.NoError(t, err, "work that failed gives its turn back")
	require.True(t, ran)
}
