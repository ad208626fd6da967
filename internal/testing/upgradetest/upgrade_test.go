package upgradetest_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/backup"
	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/models"
)

// upgrade starts this release on a database of the earlier one, beside the provider as that left it.
func upgrade(t *testing.T, url string, changes ...apptest.Option) (*apptest.App, ledger) {
	t.Helper()
	var book ledger
	encoded, err := os.ReadFile("testdata/ledger.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &book))
	configuration, err := os.ReadFile("testdata/config.yaml")
	require.NoError(t, err)
	database := pgtest.Open(t, url)

	app := apptest.New(t, append([]apptest.Option{apptest.OnlyConfig(string(configuration))}, changes...)...)
	serveProvider(t, book.replay(t, app))
	app.StartOn(database)
	return app, book
}

func TestTheWorkInTheLastReleasesDatabaseIsFinishedOnce(t *testing.T) {
	app, book := upgrade(t, pgtest.FromDump(t, "testdata/inbox.sql.gz"))
	var open []rules.State
	require.NoError(t, app.DB.Raw("SELECT DISTINCT state FROM operations WHERE closed_at IS NULL").Scan(&open).Error)
	require.ElementsMatch(t, slices.DeleteFunc(rules.States(), rules.State.Closed), open)
	var pending []string
	require.NoError(t, app.DB.Model(&models.Proposal{}).Where("status = 'pending'").Pluck("id", &pending).Error)
	require.Len(t, pending, 6)
	isFoundAndAddedUp(t, app)

	finish(t, app)

	require.Equal(t, book.Finished, effectsAt(app.Provider))
	var approved int64
	require.NoError(t, app.DB.Model(&models.Proposal{}).Where("id IN ? AND status = 'approved'", pending).Count(&approved).Error)
	require.EqualValues(t, len(pending), approved, "no proposal lapses by the upgrade")
	everyPageOpens(t, app)
}

func TestTheWorkInTheLastReleasesBackupIsFinishedOnce(t *testing.T) {
	empty := pgtest.New(t)
	_, err := backup.Load(t.Context(), empty.URL, "testdata/inbox.backup", nil)
	require.NoError(t, err)
	app, book := upgrade(t, empty.URL)
	app.Advance(time.Second)
	ask(t, app)

	finish(t, app)

	require.Equal(t, book.Finished, effectsAt(app.Provider))
	everyPageOpens(t, app)
}

func TestADestinationThatIsRenamedWithTheUpgradeKeepsItsPayments(t *testing.T) {
	app, _ := upgrade(t, pgtest.FromDump(t, "testdata/inbox.sql.gz"), apptest.Config(`destinations:
  stripe: null
  refunds: {kind: stripe, url: "http://127.0.0.1:29713", api_key: "${SANDBOX_KEY}", twins: hold}`))
	paid, token := app.Provider.RefundsOf("ch_done"), app.LimitedToken("rerun", "refunds", "stripe")
	rerun := `{"key": %q, "destination": %q, "payload": {"charge": "ch_done", "amount": %d}}`

	sent := token.Post("/api/v1/operations/send", fmt.Sprintf(rerun, "sent", "refunds", paid[0].Amount))
	claimed := token.Post("/api/v1/operations/claim", fmt.Sprintf(rerun, "claimed", "stripe", paid[0].Amount))

	require.Equal(t, paid, app.Provider.RefundsOf("ch_done"))
	require.Equal(t, "held_by_twin", sent.Field("code"))
	require.Equal(t, http.StatusConflict, claimed.Status)
	require.True(t, app.Operation("done").SeenBy(app.Support).Verdict.Actions[rules.ActionCheck].Possible())
}

func isFoundAndAddedUp(t *testing.T, app *apptest.App) {
	t.Helper()
	operations, err := models.All[models.Operation](app.DB.Where("erased_at IS NULL"))
	require.NoError(t, err)
	for _, operation := range operations {
		words := strings.Fields(strings.ToUpper(operation.Name() + " " + operation.CustomerName))
		slices.Reverse(words)
		found, err := models.Count(models.Filter{Search: strings.Join(words, " ") + " " + operation.Key}.Apply(app.DB).Where("id = ?", operation.ID))
		require.NoError(t, err)
		require.EqualValues(t, 1, found, operation.Key)
	}
	counts, err := models.CountOpen(app.DB)
	require.NoError(t, err)
	kept, _ := counts.Matching(models.Filter{})
	read, err := models.TotalOf(app.DB, models.Filter{})
	require.NoError(t, err)
	require.NotEmpty(t, read.Sums)
	require.Equal(t, read, kept)
}

func everyPageOpens(t *testing.T, app *apptest.App) {
	t.Helper()
	var keys []string
	require.NoError(t, app.DB.Model(&models.Operation{}).Pluck("key", &keys).Error)
	support := app.As(app.Support)
	for _, key := range keys {
		require.NotEmpty(t, support.Open(app.Operation(key)).Headline(), key)
	}
}
