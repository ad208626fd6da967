package inbox_test

import (
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

const (
	cleanUp     = `compensations: {clean-up: {undoes: true, gone_is_done: true, method: DELETE, url: "${SANDBOX_URL}/v1/jobs?reference={payload.reference}"}}`
	newHeader   = "headers: {X-Tenant: second}"
	theOldOne   = "headers: {X-Tenant: null}"
	wrongAmount = 6000
)

// refusedUndo is a job whose undo was approved and refused, so that it waits for a person.
func (d desk) refusedUndo(job apptest.Operation, name string) apptest.Operation {
	d.Provider.FailNext(sandbox.Unauthorized())
	d.must(d.compensate(job, name))
	d.must(d.approve(job))
	return d.followup(job)
}

// lostJob exists at the provider, which the inbox cannot know.
func (d desk) lostJob() apptest.Operation {
	d.Provider.DropNextReply()
	job := d.Send(apptest.Job("job"))
	d.Advance(time.Hour)
	return job
}

func TestAnApprovedUndoIsNotSentWhereItWasNotApprovedToGo(t *testing.T) {
	for name, move := range map[string]func(elsewhere string) string{
		"account":    func(string) string { return "account: second" },
		"credential": func(string) string { return newHeader },
		"origin": func(elsewhere string) string {
			return `compensations: {cancel: {url: "` + elsewhere + `/v1/jobs/{provider_id}"}, clean-up: {url: "` + elsewhere + `/v1/jobs?reference={payload.reference}"}}`
		},
	} {
		for _, undo := range []string{"cancel", "clean-up"} {
			for _, approvedBy := range []string{"this release", "the last"} {
				t.Run(name+", "+undo+", approved by "+approvedBy, func(t *testing.T) {
					d := open(t, apptest.Jobs(cleanUp))
					other := sandbox.New(d.Now)
					elsewhere := httptest.NewServer(other)
					t.Cleanup(elsewhere.Close)
					job := d.lostJob()
					if undo == "cancel" {
						d.check(job)
					}
					followup := d.refusedUndo(job, undo)
					if approvedBy == "the last" {
						require.NoError(t, d.DB.Exec(`UPDATE proposals SET ask = ask #- '{compensation,route}'`).Error)
					}
					calls := len(d.Provider.Writes())

					d.Restart(apptest.Jobs(move(elsewhere.URL)))

					require.Equal(t, rules.Moved, d.refusal(d.retry(followup)).Obstacle)
					require.Len(t, d.Provider.Writes(), calls)
					require.Empty(t, other.Writes())

					d.Restart(apptest.Jobs(move(d.ProviderURL)), apptest.Jobs("account: null, "+theOldOne))
					d.must(d.retry(followup))
					d.Work()
					require.Equal(t, rules.Compensated, job.Row().State)
					require.True(t, d.Provider.Jobs()[0].Deleted)
				})
			}
		}
	}
}

func TestAnUndoGoesUnderANewCredentialOnceACheckHasFoundTheEffectWithIt(t *testing.T) {
	d := open(t)
	job := d.Send(apptest.Job("job"))
	cancel := d.refusedUndo(job, "cancel")
	d.Restart(apptest.Jobs(newHeader))
	require.Equal(t, rules.Moved, d.refusal(d.retry(cancel)).Obstacle)

	d.check(job)
	d.must(d.retry(cancel))

	require.True(t, d.Provider.Jobs()[0].Deleted)
}

func TestAnUndoThatMightMissItsEffectBecomesATask(t *testing.T) {
	d := open(t, apptest.Jobs("lookup: null"))
	job := d.Send(apptest.Job("job"))
	cancel := d.refusedUndo(job, "cancel")
	d.Restart(apptest.Jobs("account: second"))
	calls := len(d.Provider.Writes())

	d.must(d.exclude(cancel))
	d.must(d.compensate(job, "cancel"))
	d.must(d.approve(job))
	task := d.followup(job)
	task.Is(rules.InReview, rules.NotSent)
	d.must(d.Inbox.Complete(t.Context(), task.By(d.Support), "Cancelled it in the first account"))

	job.Is(rules.Compensated, rules.NotApplied)
	require.Len(t, d.Provider.Writes(), calls)
}

func TestAProposedUndoLapsesWhenItsProviderMoves(t *testing.T) {
	d := open(t)
	job := d.Send(apptest.Job("job"))
	d.must(d.compensate(job, "cancel"))

	d.Restart(apptest.Jobs("account: second"))

	require.Equal(t, rules.IsClosed, d.refusal(d.approve(job)).Obstacle)
	require.False(t, d.Provider.Jobs()[0].Deleted)
}

func TestAnExcludedCompensationCanBeAskedForAgainAndTakesEffectOnce(t *testing.T) {
	d := open(t)
	refund := d.refund()
	first := d.refusedUndo(refund, "remove-tag")
	require.Equal(t, "compensation:"+refund.ID.String()+":remove-tag", first.Key)
	d.must(d.exclude(first))

	d.must(d.compensate(refund, "remove-tag"))
	d.must(d.approve(refund))

	d.followup(refund).Is(rules.Resolved, rules.Applied)
	require.Equal(t, rules.HasOtherUndo, d.refusal(d.reopen(first)).Obstacle)
	require.Equal(t, rules.Proposed, d.refusal(d.compensate(refund, "remove-tag")).Obstacle)
	require.Len(t, d.Provider.Records(sandbox.Tags), 1)
}

func TestReopeningACompensationLapsesTheRequestForItsRepeat(t *testing.T) {
	d := open(t)
	refund := d.refund()
	first := d.refusedUndo(refund, "remove-tag")
	d.must(d.exclude(first))
	d.must(d.compensate(refund, "remove-tag"))

	d.must(d.reopen(first))

	require.Equal(t, rules.IsClosed, d.refusal(d.approve(refund)).Obstacle)
}

func TestACompensationExcludedWhileUnknownIsNotAskedForAgain(t *testing.T) {
	d := open(t)
	refund := d.refund()
	d.Provider.DropNextReply()
	d.must(d.compensate(refund, "remove-tag"))
	d.must(d.approve(refund))
	lost := d.followup(refund)
	d.must(d.exclude(lost))
	d.must(d.approve(lost))

	require.Equal(t, rules.Proposed, d.refusal(d.compensate(refund, "remove-tag")).Obstacle)
	require.Len(t, d.Provider.Records(sandbox.Tags), 1)
}

func TestTheOriginalSaysWhatBecameOfItsCompensation(t *testing.T) {
	for says, fault := range map[string]sandbox.Fault{
		"“Cancel the job” was tried and did not go through": sandbox.Unauthorized(),
		"“Cancel the job” may or may not have gone through": sandbox.DropReply(),
	} {
		t.Run(says, func(t *testing.T) {
			d := open(t)
			job := d.Send(apptest.Job("job"))
			d.Provider.FailNext(fault)
			d.must(d.compensate(job, "cancel"))
			d.must(d.approve(job))
			d.Work()

			page := d.As(d.Support).Open(job)
			require.Contains(t, page.Headline(), says)
			require.NotContains(t, page.Text("#plan"), "Nothing more is needed")
			require.NotContains(t, page.Text("#for-customer"), "went through")
			require.Equal(t, d.followup(job).Path(), page.Find(".followup a").AttrOr("href", ""))
			require.Contains(t, d.As(d.Support).Get("/?q=job").Text("#operation-"+job.ID.String()), says)
			message := d.Token.Get("/api/v1/operations/" + job.ID.String()).Field("message")
			require.Contains(t, message, says)
			require.NotContains(t, message, "carry on")
		})
	}
}

// chargedAgain is a refund of €30 of which €60 went out, and was taken back by hand.
func (d desk) chargedAgain(refund apptest.Operation) apptest.Operation {
	d.must(d.compensate(refund, "charge-again"))
	d.must(d.approve(refund))
	d.must(d.Inbox.Approve(d.t.Context(), refund.Proposal().ID, d.Approver2.Actor()))
	task := d.followup(refund)
	d.must(d.Inbox.Complete(d.t.Context(), task.By(d.Support), "Invoice 77"))
	return task
}

func TestUndoingAWrongAmountSaysWhatToTakeBackAndWhatIsStillOwed(t *testing.T) {
	d := open(t)
	refund, support := d.refund(sandbox.WrongAmount(wrongAmount)), d.As(d.Support)
	require.Contains(t, support.Open(refund).Text("h1"), "€60.00 (€30.00 asked)")
	require.Contains(t, support.Get("/").Text("td.queue-money"), "€60.00")
	require.Contains(t, support.Get("/").Text("td.queue-status"), "€30.00 was asked")
	require.EqualValues(t, wrongAmount, d.Token.Get("/api/v1/operations/"+refund.ID.String()).Field("paid_amount"))

	task := d.chargedAgain(refund)

	require.Contains(t, support.Open(task).Text("h1"), "€60.00")
	for _, page := range []apptest.Page{support.Get(refund.Proposal().Path()), support.Open(task)} {
		require.Regexp(t, `To take back\s*€60.00.*`+apptest.Charge+`.*still owed\s*€30.00`, page.Text("#undoes"))
	}
	page := support.Open(refund)
	require.Contains(t, page.Headline(), "still owed")
	require.Regexp(t, `Still owed\s*€30.00`, page.Text("#owed"))

	support.Do(refund, rules.ActionCompensate, url.Values{"compensation": {rules.ReplacementName}, "reason": {reason}})
	d.must(d.approve(refund))
	d.Work()

	d.paid(wrongAmount, 3000)
	page = support.Open(refund)
	require.Contains(t, page.Headline(), "has been made in its place")
	require.Empty(t, page.Text("#owed, #replace"))
	require.Equal(t, rules.Proposed, d.refusal(d.compensate(refund, rules.ReplacementName)).Obstacle)
	require.True(t, d.SendRefund("rerun", 3000).Row().Held)
	d.paid(wrongAmount, 3000)
}

func TestAReplacementIsHeldByWhateverMayHavePaidIt(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.WrongAmount(wrongAmount))
	d.chargedAgain(refund)
	d.SendRefund("rerun", 3000)
	require.Contains(t, d.As(d.Support).Open(refund).Headline(), "unless another on the payment has paid it")

	d.must(d.compensate(refund, rules.ReplacementName))
	d.must(d.approve(refund))
	replacement := d.followup(refund)
	require.True(t, replacement.Row().Held)
	d.must(d.Inbox.Link(t.Context(), replacement.By(d.Support), d.Operation("rerun").ID.String()))

	require.Contains(t, d.As(d.Support).Open(refund).Headline(), "settled elsewhere")
	d.paid(wrongAmount, 3000)
}

func TestWhatAMismatchPaidHoldsARefundOfThatAmount(t *testing.T) {
	d := open(t, apptest.Stripe("twins: hold"))
	d.refund(sandbox.WrongAmount(4000))

	require.True(t, d.SendRefund("other", 4000).Row().Held)
	d.paid(4000)
}

func TestAReplacementCarriesItsOwnKeyWhereThePayloadNamedTheOriginals(t *testing.T) {
	d := open(t)
	submission := apptest.Refund("marked", 3000)
	submission.Payload = []byte(strings.Replace(string(submission.Payload), "{", `{"metadata":{"operation_key":"marked"},`, 1))
	d.Provider.FailNext(sandbox.WrongAmount(wrongAmount))
	refund := d.Send(submission)
	d.chargedAgain(refund)

	d.must(d.compensate(refund, rules.ReplacementName))
	d.must(d.approve(refund))

	d.paid(wrongAmount, 3000)
	require.Equal(t, rules.Compensated, d.check(refund).State)
}

func TestAReplacementForWhichThePaymentHasNoRoomIsStillOwed(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.WrongAmount(9800))
	d.chargedAgain(refund)
	d.must(d.compensate(refund, rules.ReplacementName))
	d.must(d.approve(refund))
	require.Contains(t, d.As(d.Support).Open(refund).Text("#verdict"), "“Send the refund that was asked for” was tried and did not go through.")
	require.Contains(t, d.As(d.Support).Open(refund).Text("#owed"), "€30.00")

	replacement := d.followup(refund)
	d.must(d.Inbox.Exclude(t.Context(), replacement.By(d.Support), rules.SettledAnotherWay, "By bank transfer"))

	require.Contains(t, d.As(d.Support).Open(refund).Headline(), "settled elsewhere")
	require.Equal(t, rules.Proposed, d.refusal(d.compensate(refund, rules.ReplacementName)).Obstacle)
	d.paid(9800)
}
