package inbox_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

var withoutKeys = apptest.Jobs("idempotency: false")

func TestASuccessThatSaysNoIsNotApplied(t *testing.T) {
	d := open(t, apptest.Jobs("status: null"))
	d.Provider.FailNext(sandbox.ErrorInSuccess("The depot is shut").WithHeader("X-Correlation-Id", "c-7"))

	job := d.Send(apptest.Job("order-7"))

	require.Equal(t, rules.Unknown, job.Row().Outcome)
	require.Contains(t, d.As(d.Support).Open(job).Text("main"), "The depot is shut")
	require.Contains(t, d.As(d.Support).Open(job).Text("main"), "X-Correlation-Id: c-7")
	require.Empty(t, d.Provider.Jobs())
}

func TestAGatewaysRefusalOfWorkThatWasDoneLeadsToNoSecondJob(t *testing.T) {
	d := open(t, withoutKeys, apptest.Jobs("lookup: false"))
	d.Provider.FailNext(sandbox.ProxyPage(http.StatusForbidden).AfterApplying())
	job := d.Send(apptest.Job("order-7"))
	d.Skip(settled)

	d.refusal(d.retry(job))

	job.Is(rules.InReview, rules.Unknown)
	require.Len(t, d.Provider.Jobs(), 1)
}

func TestASearchThatAnswers204ProvesAbsence(t *testing.T) {
	d := open(t, withoutKeys)
	d.Provider.SetHabits(sandbox.Jobs, sandbox.Habits{NoContentForNone: true})
	d.Provider.FailNext(sandbox.DropRequest())
	job := d.Send(apptest.Job("order-7"))
	d.Skip(settled)

	d.must(d.retry(job))

	job.Is(rules.Resolved, rules.Applied)
	require.Len(t, d.Provider.Jobs(), 1)
}

func TestOnlyTheAPIsOwn404ProvesAbsence(t *testing.T) {
	d := open(t, withoutKeys, apptest.Jobs(`lookup: {url: "${SANDBOX_URL}/v1/jobs/{payload.reference}", items: null, next: null}`))
	d.Provider.FailNext(sandbox.DropRequest())
	job := d.Send(apptest.Job("order-7"))
	d.Skip(settled)
	d.refusal(d.retry(job))
	require.Contains(t, d.history(job), "That proves nothing: the answer was a 404")

	d.Restart(apptest.Jobs("lookup: {absent: {status: 404, path: error.code, value: resource_missing}}"))
	d.Provider.FailNextLookups(sandbox.ProxyPage(http.StatusNotFound))
	require.Equal(t, rules.Unknown, d.check(job).Verdict.Outcome)
	require.Equal(t, rules.NotApplied, d.check(job).Verdict.Outcome)
	d.must(d.retry(job))

	job.Is(rules.Resolved, rules.Applied)
	require.Len(t, d.Provider.Jobs(), 1)
}

func TestAReferenceStoredInLowerCaseIsNeverAbsent(t *testing.T) {
	t.Parallel()
	for name, searchesInLowerCase := range map[string]bool{"any search finds it": true, "only an exact search finds it": false} {
		t.Run(name, func(t *testing.T) {
			d := open(t, withoutKeys)
			d.Provider.SetHabits(sandbox.Jobs, sandbox.Habits{LowerCasesReferences: true, SearchesInLowerCase: searchesInLowerCase})
			answered := d.Send(apptest.Job("Order-6"))
			d.Provider.FailNext(sandbox.DropReply())
			lost := d.Send(apptest.Job("Order-7"))
			d.Skip(settled)

			d.check(answered)
			d.refusal(d.retry(lost))

			answered.Is(rules.Resolved, rules.Applied)
			lost.Is(rules.InReview, rules.Unknown)
			d.must(d.Inbox.Link(t.Context(), lost.By(d.Support), d.Provider.Jobs()[1].ID))
			d.check(lost)
			lost.Is(rules.Resolved, rules.Applied)
			require.Len(t, d.Provider.Jobs(), 2)
		})
	}
}

func TestAJobWithoutAnIDIsNotGoneBecauseItsReferenceWasLowered(t *testing.T) {
	d := open(t, apptest.Jobs("provider_id: null, compensations: null"))
	d.Provider.SetHabits(sandbox.Jobs, sandbox.Habits{LowerCasesReferences: true})
	job := d.Send(apptest.Job("Order-7"))
	d.Skip(settled)

	d.check(job)

	job.Is(rules.Resolved, rules.Applied)
	require.Len(t, d.Provider.Jobs(), 1)
}

func TestARecordMadeByHandUnderAnotherReferenceHoldsASendAndCanBeLinked(t *testing.T) {
	d := open(t, apptest.Jobs(`payment: site_id, lookup: {url: "${SANDBOX_URL}/v1/jobs"}`))
	byHand, err := d.Provider.RecordByHand(sandbox.Jobs, `{"reference": "phone call", "site_id": "site-1"}`)
	require.NoError(t, err)

	job := d.Send(apptest.Job("order-7"))

	job.Is(rules.InReview, rules.NotSent)
	d.must(d.Inbox.Link(t.Context(), job.By(d.Support), byHand.ID))
	d.check(job)
	job.Is(rules.Resolved, rules.Applied)
	require.Len(t, d.Provider.Jobs(), 1)
}

func TestAFirstSendGoesOutWhereTheLookupCanProveNothing(t *testing.T) {
	d := open(t)
	d.Provider.FailNextLookups(sandbox.RawReply(http.StatusOK, `{"data": [{"id": "job_1"}]}`))

	d.Send(apptest.Job("order-7")).Is(rules.Resolved, rules.Applied)

	require.Len(t, d.Provider.Lookups(), 1)
	require.Len(t, d.Provider.Jobs(), 1)
}

func TestAPayloadWithoutAReferenceIsStillHeldByWhatIsOnItsPayment(t *testing.T) {
	d := open(t, apptest.Jobs(`payment: site_id, lookup: {url: "${SANDBOX_URL}/v1/jobs?site={payload.site_id}", match: ticket}`))
	d.Provider.FailNext(sandbox.DropRequest())
	lost := d.Send(apptest.Job("order-6"))
	d.Skip(settled)
	require.Equal(t, rules.Unknown, d.check(lost).Verdict.Outcome, "without a reference, an empty list proves nothing")
	d.must(d.retry(lost))
	d.check(lost)
	lost.Is(rules.Resolved, rules.Applied)
	d.Send(apptest.Job("order-7")).Is(rules.Resolved, rules.Applied)
	_, err := d.Provider.RecordByHand(sandbox.Jobs, `{"reference": "phone call", "site_id": "site-1"}`)
	require.NoError(t, err)

	d.Send(apptest.Job("order-8")).Is(rules.InReview, rules.NotSent)

	require.Len(t, d.Provider.Jobs(), 3)
}

func TestAFirstSendWaitsWhileAGatewayAnswersForThePaymentsList(t *testing.T) {
	d := open(t, apptest.Jobs(`payment: site_id, lookup: {url: "${SANDBOX_URL}/v1/jobs?site_id={payload.site_id}"}`))
	d.Provider.FailNextLookups(sandbox.RawReply(http.StatusNotFound, `{"message":"no Route matched"}`))

	job := d.Send(apptest.Job("order-7"))

	job.Is(rules.Queued, rules.NotSent)
	require.Contains(t, d.history(job), "lookup.absent")
	require.Empty(t, d.Provider.Jobs())

	d.Advance(settled)
	require.Len(t, d.Provider.Jobs(), 1)
}
