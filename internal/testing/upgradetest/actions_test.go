package upgradetest_test

import (
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

func TestWhatWasAskedOrSuggestedUnderAnActionsEarlierNameStillReads(t *testing.T) {
	app, _ := upgrade(t, pgtest.FromDump(t, "testdata/inbox.sql.gz"))

	require.Equal(t, "Send it as a new request", wording.AskTitle(app.Operation("failed").Proposal().Ask))
	require.Equal(t, "Fix the details, and send it", wording.AskTitle(app.Operation("repair-proposed").Proposal().Ask))
	require.Equal(t, rules.ActionRevise, app.Operation("needs-repair").Row().Suggested)
	var suggested []rules.Action
	require.NoError(t, app.DB.Model(&models.Operation{}).Where("suggested <> ''").Pluck("suggested", &suggested).Error)
	require.Subset(t, rules.Actions(), suggested)
}

// The last release's database holds neither of these, so they are put into its form here.
func TestADescriptionAndAnUnrelatedLookalikeThatWaitCanStillBeApproved(t *testing.T) {
	app := apptest.New(t)
	support, approver := app.As(app.Support), app.As(app.Approver)
	app.Provider.AddCharge(sandbox.Charge{ID: "ch_other"})
	vague := app.Report(inbox.Submission{Key: "vague", Destination: "billing", Payload: []byte(decide.NoPayload)})
	_, err := app.Provider.RefundByHand(apptest.Charge, 3000)
	require.NoError(t, err)
	held := app.SendRefund("held", 3000)
	app.Advance(10 * time.Minute)
	support.Do(vague, rules.ActionRevise, url.Values{"destination": {"stripe"}, "payment": {"ch_other"}, "amount": {"5"}, "currency": {"EUR"}, "reason": {"From the log"}})
	support.Do(held, rules.ActionRetry, url.Values{"separate": {"yes"}, "send": {"yes"}, "reason": {"That was for shipping"}})
	require.NoError(t, app.DB.Exec(`UPDATE proposals SET ask = ask #- '{revision,describes}' || '{"kind": "describe"}' WHERE id = ?`, vague.Proposal().ID).Error)
	require.NoError(t, app.DB.Exec(`UPDATE proposals SET ask = (ask - 'separates') || '{"kind": "unrelated"}' WHERE id = ?`, held.Proposal().ID).Error)

	migration, err := os.ReadFile("../../../migrations/00034_fewer_actions.sql")
	require.NoError(t, err)
	up, _, _ := strings.Cut(string(migration), "ALTER TABLE")
	_, err = app.DB.Statement.ConnPool.ExecContext(t.Context(), "DO $$ BEGIN\n"+up+"END $$")
	require.NoError(t, err)

	require.Equal(t, "Agree on what was probably sent", wording.AskTitle(vague.Proposal().Ask))
	require.Equal(t, "Agree that it is separate, and send it", wording.AskTitle(held.Proposal().Ask))
	approver.Approve(vague.Proposal())
	approver.Approve(held.Proposal())
	require.Contains(t, support.Open(vague).Text("#history"), "a description of what the workflow probably sent")
	held.Is(rules.Resolved, rules.Applied)
	require.Len(t, app.Provider.Refunds(), 2)
}
