package importer_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// importAndCheck adds rows of key, payment, amount and currency, and has each checked once a check can prove it absent.
func importAndCheck(t *testing.T, app *apptest.App, rows ...string) {
	t.Helper()
	var keys []string
	file := "key,payment,amount,currency,destination\n"
	for _, row := range rows {
		cells := strings.Split(row, ",")
		app.Provider.AddCharge(sandbox.Charge{ID: cells[1]})
		keys, file = append(keys, cells[0]), file+row+",stripe\n"
	}
	run(t, app, inbox.Import{ID: models.NewID(), By: app.Support.Actor()}, file)
	app.Skip(time.Hour)
	for _, key := range keys {
		app.As(app.Support).Do(app.Operation(key), rules.ActionCheck, nil)
	}
}

func TestImportedMoneyNeedsAnApproverOtherThanWhoeverAsks(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	importAndCheck(t, app, "asked,ch_a,30.00,EUR", "small,ch_b,10.00,EUR", "large,ch_c,30.00,EUR")
	asked, approver := app.Operation("asked"), app.As(app.Approver)
	require.Empty(t, approver.Open(asked).Text("#no-approver"))

	approver.Do(asked, rules.ActionRetry, nil)
	require.Equal(t, http.StatusForbidden, approver.Approve(asked.Proposal()).Status)
	require.Empty(t, app.Provider.Writes())
	app.As(app.Approver2).Approve(asked.Proposal())
	require.Len(t, app.Provider.RefundsOf("ch_a"), 1)

	require.NoError(t, app.DB.Model(&app.Approver2).Update("disabled_at", app.Now()).Error)
	large := app.Operation("large")
	require.Contains(t, approver.Open(large).Text("#no-approver"), "approval_above")
	approver.Do(large, rules.ActionRetry, nil)
	require.Contains(t, approver.Get(large.Proposal().Path()).Text("#no-approver"), "approval_above")

	app.Restart(apptest.Stripe(`approval_above: {EUR: "20.00"}`))
	approver.Do(app.Operation("small"), rules.ActionRetry, nil)
	app.Advance(time.Hour)
	require.Len(t, app.Provider.RefundsOf("ch_b"), 1)
	require.Empty(t, app.Provider.RefundsOf("ch_c"))
}

func TestAnImportIsNeitherRelabelledNorPaidBesideItsTwin(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Stripe(`approval_above: {EUR: "50.00", JPY: "5000", USD: "50.00"}`))
	app.Provider.AddCharge(sandbox.Charge{ID: "ch_dollars", Currency: "usd"})
	app.SendRefund("by-the-workflow", 3000)
	importAndCheck(t, app, "yen,ch_dollars,4500,JPY", "again,ch_1,30.00,EUR")
	yen, again, support := app.Operation("yen"), app.Operation("again"), app.As(app.Support)

	require.Equal(t, rules.KeyImprovised, again.SeenBy(app.Support).Verdict.Holds[0].Ground)
	support.Do(again, rules.ActionRetry, nil)
	require.Equal(t, http.StatusConflict, support.Do(yen, rules.ActionRetry, nil).Status)

	yen.Is(rules.AwaitingRepair, rules.NotApplied)
	require.Equal(t, "¥4,500", yen.Row().Money())
	require.Len(t, app.Provider.Writes(), 1)
}
