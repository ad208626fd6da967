package privacy_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

var (
	because   = url.Values{"reason": {"Asked for in ticket 7."}}
	withdrawn = url.Values{"category": {string(rules.Withdrawn)}, "reason": {"No longer wanted."}}
)

func erase(app *apptest.App, operation apptest.Operation) apptest.Page {
	return app.As(app.Admin).Post(operation.Path()+"/erase", because)
}

func requireForgotten(t *testing.T, app *apptest.App, text string) {
	t.Helper()
	require.Empty(t, app.Dump().Holding(text))
	require.NotContains(t, fmt.Sprint(app.Decrypted()), text)
}

func TestErasureLeavesTheKeyTheOutcomeAndTheHistory(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, forwardsTheNote, apptest.Config(`alerts: {to: [a@example.com], routes: [{kind: slack, url: "`+listener(t)+`"}]}`))
	support, approver := app.As(app.Support), app.As(app.Approver)
	const send = "/api/v1/operations/send"
	message := jobMessage("visit", `, "title": "`+planted+`title", "decision": {"facts": {"why": "`+planted+`facts"}},
		"customer": {"id": "`+planted+`id", "name": "Mark", "email": "`+planted+`mark@example.com"}`)
	app.Provider.FailNext(sandbox.Invalid("the provider knows " + planted + "more"))
	app.Token.Post(send, message)
	visit := app.Operation("visit")
	app.Advance(5 * time.Minute)
	support.Do(visit, rules.ActionNote, url.Values{"note": {"Marked for Mark, " + planted + "mark@example.com."}})
	require.Contains(t, erase(app, visit).Text("main"), "The operation is open. Nothing was changed.")

	support.Do(visit, rules.ActionRevise, url.Values{
		"payload": {strings.Replace(plantedJob("visit"), "site-1", "site-2", 1)}, "reason": {"Mark moved."}, "send": {"on"},
	})
	approver.Approve(visit.Proposal())
	deliverNewestEvent(t, app, "jobs")
	app.Work()
	support.Do(visit, rules.ActionCompensate, url.Values{"compensation": {"tag"}, "reason": {"Tag it."}})
	require.Equal(t, http.StatusConflict, erase(app, visit).Status, "a proposal waits")
	approver.Approve(visit.Proposal())
	tag := app.Operation(visit.Proposal().Followup.Key)
	require.Contains(t, erase(app, tag).Text("main"), "is erased with the operation that it follows")
	require.Equal(t, http.StatusForbidden, approver.Post(visit.Path()+"/erase", because).Status)
	require.Equal(t, http.StatusUnprocessableEntity, app.As(app.Admin).Post(visit.Path()+"/erase", nil).Status)
	before, writes := visit.Row(), len(app.Provider.Writes())
	require.False(t, before.Erased())

	page := erase(app, visit)

	require.Contains(t, page.Flash(), "Erased.")
	require.NotContains(t, page.Body, "Marked for")
	require.Contains(t, page.Body, app.Support.Name)
	require.Contains(t, page.Body, app.Provider.Jobs()[0].ID)
	require.True(t, tag.Row().Erased())
	require.Equal(t, before.Seq+1, visit.Row().Seq)
	visit.Is(rules.Resolved, rules.Applied)
	requireForgotten(t, app, planted)
	require.Len(t, app.Dump().Holding(string(models.AuditErased)), 2)
	payload := visit.Path() + "/contents/" + visit.SeenBy(app.Support).Revision().PayloadID.String()
	pages := crawl(t, app, app.Approver, `^/(operations|proposals)/`, visit.Path(), payload)
	require.Equal(t, models.ErasedText, pages[payload])
	require.Contains(t, pages, visit.Proposal().Path())
	require.ErrorContains(t, app.DB.Exec("UPDATE events SET text = ''").Error, "append-only")

	replay := answers(t, http.StatusOK, app.Token.Post(send, message))
	require.Equal(t, app.Provider.Jobs()[0].ID, replay.Field("provider_id"))
	require.GreaterOrEqual(t, app.Token.Post(send, strings.Replace(message, "site-1", "site-3", 1)).Status, http.StatusConflict)
	app.Token.Post("/api/v1/operations/report", jobMessage("visit", `, "attempts": [{"status": 400, "body": {"message": "`+planted+`late"}}]`))
	app.Work()
	require.Len(t, app.Provider.Writes(), writes)
	requireForgotten(t, app, planted)
}

func TestErasureTakesAPersonalReferenceAndAFailedRunsError(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Jobs("sensitive: [reference]"))
	support := app.As(app.Support)
	lead := inbox.Submission{Key: "lead", Destination: "jobs", Payload: []byte(`{"reference": "` + planted + `lead@example.com", "site_id": "s"}`)}
	app.Provider.DropNextRequest()
	absent := app.Send(lead)
	app.Skip(time.Hour)
	support.Do(absent, rules.ActionCheck, nil)
	support.Do(absent, rules.ActionExclude, withdrawn)
	absent.Is(rules.Excluded, rules.NotApplied)
	run := app.Operation(app.Token.Post("/api/v1/intake/n8n", `{"execution": {"id": "71", "lastNodeExecuted": "Step: book",
		"error": {"message": "No slot for `+planted+`name"}}}`).Field("key").(string))
	support.Do(run, rules.ActionExclude, withdrawn)
	app.As(app.Approver).Approve(run.Proposal())

	require.Contains(t, erase(app, absent).Flash(), "Erased.")
	require.Contains(t, erase(app, run).Text("main"), "failed at “Step: book”: [erased].")

	require.Equal(t, rules.NotApplied, absent.SeenBy(app.Support).Verdict.Outcome, "the check still answers for the attempt")
	app.Report(lead, inbox.ReportedAttempt{Error: "timeout"})
	requireForgotten(t, app, planted)
	sharing, err := models.Tables{DB: app.DB}.Namesakes([]string{planted + "lead@example.com"})
	require.NoError(t, err)
	require.Len(t, sharing, 1, "what a later operation finds by this reference may be the erased one's")
}

func TestErasureReachesTheQuotationsInOlderEvents(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund := apptest.Refund("refund", 1000)
	refund.Customer.Name = planted + "name"
	app.Provider.FailNext(sandbox.Invalid("no card for " + planted + "more"))
	operation := app.Send(refund)
	app.As(app.Approver).Do(operation, rules.ActionHandOver, url.Values{"owner": {fmt.Sprint(app.Support.ID)}})
	app.As(app.Support).Do(operation, rules.ActionExclude, withdrawn)
	app.Advance(10 * time.Minute)
	older := []string{
		"Stripe answered 400, refused as invalid: no card for " + planted + "more.",
		"n8n says that run 71 failed at “Book “VIP” slot”: No slot for " + planted + "somebody.",
		"Approved as a compensation for refund. Tag " + planted + "somebody.",
		"Policy 3 could not decide: " + planted + "somebody is no number.",
	}
	asOlderRelease(t, app, "UPDATE events SET sentence = NULL, text = ? WHERE operation_id = ? AND kind = 'reply'", older[0], operation.ID)
	for _, text := range older[1:] {
		addOlderEvent(t, app, operation, text, "")
	}
	for _, text := range older {
		require.Contains(t, app.As(app.Support).Open(operation).Text("main"), text)
	}

	page := erase(app, operation).Text("main")

	require.Contains(t, page, "Stripe answered 400, refused as invalid: [erased].")
	require.Contains(t, page, "n8n says that run 71 failed at “Book “VIP” slot”: [erased].")
	require.Contains(t, page, "Approved as a compensation for refund. [erased]")
	require.Contains(t, page, "to "+app.Support.Name+".", "who did what stays")
	requireForgotten(t, app, planted)
}

// asOlderRelease changes history into what the last release saved.
func asOlderRelease(t *testing.T, app *apptest.App, statement string, values ...any) {
	t.Helper()
	require.NoError(t, app.DB.Transaction(func(tx *gorm.DB) error {
		return errors.Join(models.BeginErasing(tx), tx.Exec(statement, values...).Error)
	}))
}

func addOlderEvent(t *testing.T, app *apptest.App, operation apptest.Operation, text, words string) {
	t.Helper()
	asOlderRelease(t, app, `WITH o AS (UPDATE operations SET seq = seq + 1 WHERE id = ? RETURNING *)
		INSERT INTO events (operation_id, seq, at, kind, actor, text, words, state_before, state_after, outcome_after)
		SELECT id, seq, closed_at, 'received', '', ?, ?, state, state, outcome FROM o`, operation.ID, text, words)
}

func TestErasureTakesWhatAHoldHasKept(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	approver, email := app.As(app.Approver), planted+"anna@example.com"
	lookalike, err := app.Provider.RefundByHand(apptest.Charge, 1000)
	require.NoError(t, err)
	require.NoError(t, app.Provider.SetRefundMetadata(lookalike.ID, map[string]string{"operation_key": "goodwill for " + email}))
	held := func(key string) apptest.Operation {
		refund := apptest.Refund(key, 1000)
		refund.Customer.Email, refund.Request.ID = email, "request-1"
		return app.Send(refund)
	}
	separate := held("separate")
	approver.Do(separate, rules.ActionRetry, url.Values{"separate": {"yes"}, "reason": {"Asked " + email + "."}, "send": {"yes"}})
	duplicate := held("duplicate")
	approver.Do(duplicate, rules.ActionLink, url.Values{"provider_id": {separate.ID.String()}})
	linked := held("linked")
	approver.Do(linked, rules.ActionLink, url.Values{"provider_id": {lookalike.ID}})
	approver.Do(linked, rules.ActionCheck, nil)

	for _, operation := range []apptest.Operation{separate, duplicate, linked} {
		require.Contains(t, erase(app, operation).Flash(), "Erased.")
	}

	requireForgotten(t, app, planted)
	require.Contains(t, approver.Open(duplicate).Text("#original"), "separate")
	require.Equal(t, rules.Applied, linked.SeenBy(app.Support).Verdict.Outcome)
	require.Equal(t, rules.HeldByTwin, held("rerun").SeenBy(app.Support).Verdict.Holds[0].Kind, "an erased operation still holds its rerun")
}

func TestRetentionErasesWhatIsLongClosedAndNothingOpen(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	app := apptest.New(t)
	send := func(name string, faults ...sandbox.Fault) apptest.Operation {
		app.Provider.FailNext(faults...)
		app.Token.Post("/api/v1/operations/send", jobMessage(name, ""))
		return app.Operation(name)
	}
	send("old")
	open, lately, undoing := send("open", sandbox.DropRequest()), send("lately", sandbox.Invalid("no")), send("undoing")
	app.As(app.Support).Do(undoing, rules.ActionCompensate, url.Values{"compensation": {"cancel"}, "reason": {"Not needed."}})
	app.Provider.DropNextRequest()
	app.As(app.Approver).Approve(undoing.Proposal())
	for _, name := range []string{"waiting", "junk"} {
		app.Token.Post("/api/v1/operations/report", jobMessage(name, `, "attempts": 1`))
	}
	reports, err := models.OpenQuarantined(app.DB)
	require.NoError(t, err)
	require.NoError(t, app.Quarantine.Exclude(t.Context(), reports[1].ID, app.Support.Actor(), "A test."))
	kept := func() (names []string) {
		app.Work()
		saved := fmt.Sprint(app.Decrypted())
		for name := range strings.FieldsSeq("old open lately undoing waiting junk") {
			if strings.Contains(saved, planted+name) {
				names = append(names, name)
			}
		}
		return names
	}

	app.Skip(400 * day)
	require.Len(t, kept(), 6, "without erase_after nothing is erased")
	app.As(app.Support).Do(lately, rules.ActionExclude, withdrawn)
	app.Restart(apptest.Config("erase_after: 90d"))
	app.Skip(89 * day)
	require.Equal(t, []string{"open", "lately", "undoing", "waiting"}, kept())
	app.Skip(2 * day)
	require.Equal(t, []string{"open", "undoing", "waiting"}, kept())
	require.Contains(t, app.As(app.Support).Get(reports[1].Path()).Text("main"), "By "+app.Support.Name)
	requireForgotten(t, app, "A test.")
	app.As(app.Support).Do(lately, rules.ActionNote, url.Values{"note": {planted + "afterwards"}})
	require.NotEmpty(t, app.Dump().Holding(planted+"afterwards"))
	app.Advance(time.Hour)
	requireForgotten(t, app, planted+"afterwards")

	app.As(app.Support).Do(open, rules.ActionCheck, nil)
	app.As(app.Support).Do(open, rules.ActionRetry, because)
	app.As(app.Support).Do(open, rules.ActionCheck, nil)
	open.Is(rules.Resolved, rules.Applied)
	writes := app.Provider.Writes()
	require.Equal(t, plantedJob("open"), string(writes[len(writes)-1].Body))
}

func TestAnErasedOperationThatReopensIsNeverSent(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Stripe("webhook_secret: "+sandbox.StripeWebhookSecret+", lookup: {automatic: true}, retry: {automatic: true}"))
	failedLater := app.SendRefund("failed-later", 3000)
	app.Provider.FailNext(sandbox.Invalid("no"))
	reopened := app.SendRefund("reopened", 2000)
	app.As(app.Support).Do(reopened, rules.ActionExclude, withdrawn)
	no := false
	ineligible := apptest.Refund("declined", 1000)
	ineligible.Decision.Eligible = &no
	declined := app.Send(ineligible)
	operations := []apptest.Operation{failedLater, reopened, declined}
	require.Contains(t, erase(app, reopened).Text("main"), "is still due a check")
	app.Advance(10 * time.Minute)
	for _, operation := range operations {
		page := erase(app, operation)
		require.Contains(t, page.Flash(), "Erased.", page.Text("main"))
	}
	requests := len(app.Provider.Requests())

	require.NoError(t, app.Provider.FailRefund(app.Provider.Refunds()[0].ID, "expired_or_canceled_card"))
	deliverNewestEvent(t, app, "stripe")
	app.Work()
	failedLater.Is(rules.InReview, rules.NotApplied)
	require.Contains(t, app.As(app.Support).Open(failedLater).Text("main"), "Its details were erased, so nobody can send it")

	values := url.Values{
		"reason": {"Try it."}, "send": {"on"}, "present": {"no"}, "provider_word": {"None."}, "payload": {`{"charge": "ch_1", "amount": 5}`},
		"destination": {"stripe"}, "compensation": {"remove-tag"},
	}
	for _, operation := range operations {
		for _, action := range []rules.Action{
			rules.ActionReopen, rules.ActionCheck, rules.ActionFinding, rules.ActionRetry, rules.ActionRevise, rules.ActionCompensate, rules.ActionReveal,
		} {
			require.Less(t, app.As(app.Support).Do(operation, action, values).Status, http.StatusInternalServerError, action)
			for _, proposal := range operation.SeenBy(app.Support).Proposals {
				if proposal.Status == models.ProposalPending {
					require.Less(t, app.As(app.Approver).Approve(proposal).Status, http.StatusInternalServerError, action)
				}
			}
		}
		require.Nil(t, operation.Row().ClosedAt, operation.Key)
	}
	again := apptest.Refund("reopened", 2000)
	_, _ = app.Inbox.Send(t.Context(), app.Token.Token, again, false)
	_, err := app.Inbox.Claim(t.Context(), app.Token.Token, again)
	require.ErrorAs(t, err, new(*inbox.RefusedError))
	app.Advance(time.Hour)
	require.Len(t, app.Provider.Requests(), requests)

	app.As(app.Support).Do(reopened, rules.ActionExclude, withdrawn)
	reopened.Is(rules.Excluded, rules.NotApplied)
}
