package upgradetest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

func TestEveryRowOfTheLastReleaseGetsTheStatusThatItsHistoryShows(t *testing.T) {
	app, _ := upgrade(t, pgtest.FromDump(t, "testdata/inbox.sql.gz"))
	require.Equal(t, "Refunded", ui.StatusOf(app.Operation("done").Row()).Label, "before any job has run")

	app.Advance(2 * time.Minute)

	var rows []models.Operation
	require.NoError(t, app.DB.Find(&rows).Error)
	for _, row := range rows {
		seen, err := app.Inbox.View(t.Context(), row.ID, rules.Actor{})
		require.NoError(t, err)
		assert.Equal(t, ui.StatusOf(seen.AsRow()), ui.StatusOf(row), row.Key)
		assert.Equal(t, seen.AsRow().Errand, row.Errand, row.Key)
	}
}
