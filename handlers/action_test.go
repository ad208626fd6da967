package handlers_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func ownedBy(user models.User) url.Values { return url.Values{"owner": {fmt.Sprint(user.ID)}} }

func TestTheFourActionsKeepTheirNamesAndTheRestIsUnderMore(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund := unanswered(app, sandbox.DropRequest())
	app.Skip(10 * time.Minute)

	page := app.As(app.Support).Open(refund)

	require.Equal(t, []string{"Check provider", "Retry…", "Compensate…", "Exclude…"}, textsOf(page, ".actions .button"))
	require.Equal(t, []string{"Record what you saw…", "Wait until a date…", "Recovery record"}, textsOf(page, "#more a"))
	require.Equal(t, "Why can't I fix the details, cancel the refund or charge the customer again?", page.Text("#blocked summary"))
	require.Zero(t, app.As(app.Manager).Open(refund).Find(".actions .button").Length())
}

func TestRetryAsksOnceForAllItsReasons(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund := unanswered(app, sandbox.FailedEffect("declined"))
	app.Restart(apptest.Stripe(`approval_above: {EUR: "20.00"}`))
	support := app.As(app.Support)
	require.Equal(t, "Retry: ask to send…", support.Open(refund).Text(".actions .button-primary"))
	form := support.Get(refund.Path() + "/retry")
	require.Equal(t, "Send as a new request", form.Text("h1"))
	require.Equal(t, 2, form.Find("#approval-reasons li").Length())

	formOn(t, support, form, "/retry", because("The card was renewed")).post()
	app.As(app.Approver).Approve(refund.Proposal())

	refund.Is(rules.Resolved, rules.Applied)
	require.Len(t, app.Provider.Writes(), 2)
}

func TestAnExclusionNeedsItsCategoryAndAcceptsOnlyAWrongResult(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := refusedRefund(app), app.As(app.Support)

	refused := support.Do(refund, rules.ActionExclude, because("Paid by bank transfer"))

	require.Equal(t, http.StatusUnprocessableEntity, refused.Status)
	require.Contains(t, refused.Text(".error-summary"), "Choose why it is set aside.")
	require.Equal(t, "Paid by bank transfer", refused.Text("textarea[name=reason]"))
	require.Equal(t, len(rules.Categories())-1, refused.Find("[name=category]").Length())
	require.Zero(t, refused.Find("[name=category][value=accepted]").Length())
	refund.Is(rules.AwaitingRepair, rules.NotApplied)
}

func TestWhatWasTypedIsKeptWhenAColleagueTakesItMeanwhile(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund := refusedRefund(app)
	form := loadForm(t, app.As(app.Support), refund.Path()+"/exclude", "/exclude", url.Values{"category": {"withdrawn"}, "reason": {"Rang <b>twice</b>"}})
	app.As(app.Support2).Do(refund, rules.ActionHandOver, ownedBy(app.Support2))

	refused := form.post()

	require.Equal(t, http.StatusForbidden, refused.Status)
	require.Contains(t, refused.Text("main"), app.Support2.Name)
	require.Contains(t, refused.Text("main"), "Rang <b>twice</b>")
	refund.Is(rules.AwaitingRepair, rules.NotApplied)
}

func TestATakeFromAnOldPageLeavesAColleagueTheirWork(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund := refusedRefund(app)
	take := loadForm(t, app.As(app.Support), refund.Path(), "/hand-over", nil)
	app.As(app.Support2).Do(refund, rules.ActionHandOver, ownedBy(app.Support2))

	refused := take.post()

	require.Equal(t, http.StatusConflict, refused.Status)
	require.Contains(t, refused.Text("#refusal"), app.Support2.Name)
	require.Equal(t, app.Support2.ID, *refund.Row().OwnerID)
	require.Equal(t, http.StatusUnprocessableEntity, app.As(app.Manager).Do(refund, rules.ActionHandOver, ownedBy(app.Support2)).Status, "it is theirs already")
}

func TestTheNextStepOfAColleaguesWorkTakesItOverFirst(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := unanswered(app, sandbox.Unauthorized()), app.As(app.Support)
	app.As(app.Support2).Do(refund, rules.ActionHandOver, ownedBy(app.Support2))
	page := support.Open(refund)
	require.Equal(t, "Take over and retry…", page.Text(".actions .button-primary"))
	form := ownedBy(app.Support)
	form.Set("then", page.Find(".actions [name=then]").AttrOr("value", ""))

	confirmation := support.Do(refund, rules.ActionHandOver, form)

	require.Equal(t, refund.Path()+"/retry", confirmation.Path)
	require.Equal(t, app.Support.ID, *refund.Row().OwnerID)
	require.Empty(t, app.Provider.Refunds())
}

func TestWritingToTheCustomerAboutAWrongResultTakesOneApproval(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := unanswered(app, sandbox.WrongAmount(2000)), app.As(app.Support)
	offered := support.Get(refund.Path() + "/compensate").Find(`label:contains("Write to the customer") input`)
	require.Equal(t, 1, offered.Length())

	support.Do(refund, rules.ActionCompensate, compensation(offered.AttrOr("value", "")))
	app.As(app.Approver).Approve(refund.Proposal())
	require.Equal(t, "Follow up: Write to the customer", support.Open(refund).Text(".actions .button-primary"))
	support.Do(app.Operation(refund.Proposal().Followup.Key), rules.ActionComplete, agreedOnThePhone)

	require.Equal(t, "Wrong amount / Excluded: Apologised for", statusOf(t, app, refund))
	require.Len(t, refund.SeenBy(app.Support).Proposals, 1)
}

// A workflow asked for this money, so the limit needs one approver, whoever answered the hold.
func TestTheApproverWhoAnsweredAHoldSignsTheAmountApart(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Stripe(`approval_above: {EUR: "20.00"}`))
	_, err := app.Provider.RefundByHand(apptest.Charge, 3000)
	require.NoError(t, err)
	refund, approver := app.SendRefund("refund", 3000), app.As(app.Approver)

	approver.Approve(refund.Proposal())
	require.Len(t, app.Provider.Refunds(), 1)
	require.Equal(t, refund.Proposal().Path(), linkIn(approver.Open(refund), ".actions .button-primary"))
	approver.Approve(refund.Proposal())

	require.Len(t, app.Provider.Refunds(), 2)
}

func TestAnOperationKnowsItsPlaceInTheList(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for i := range 3 {
		app.Skip(time.Second)
		app.Report(apptest.Job(fmt.Sprint("job-", i)), inbox.ReportedAttempt{Error: "timeout"})
	}
	approver := app.As(app.Approver)
	first := approver.Get(linkIn(approver.Get("/?tab=person&sort=oldest"), "a[data-row]"))
	require.Equal(t, []string{"Needs a person", "1 of 3", "Next"}, textsOf(first, "#list-links a, #position"))

	second := approver.Get(linkIn(first, "#next-operation"))
	require.Equal(t, "2 of 3", second.Text("#position"))
	require.Equal(t, first.Path, linkIn(second, "#previous-operation"))

	excluded := formOn(t, approver, approver.Get(linkIn(second, "a[data-key=e]")), "/exclude", excludeAs(rules.Test)).post()
	require.Empty(t, excluded.Text("#position"))
	require.Equal(t, first.Path, linkIn(excluded, "#previous-operation"))
	require.Equal(t, "2 of 2", approver.Get(linkIn(excluded, "#next-operation")).Text("#position"))
}
