package inbox_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestARefundThatStripeNoLongerHasReopensItsOperation(t *testing.T) {
	s := openShop(t, automaticRetries)
	refund, support := s.sends("", "anna:1"), s.As(s.Support)
	emptyList := sandbox.RawReply(200, `{"object": "list", "data": [], "has_more": false}`)
	checkMeets := func(faults ...sandbox.Fault) apptest.Page {
		s.Provider.FailNextLookups(faults...)
		return support.Do(refund, rules.ActionCheck, nil)
	}
	s.Skip(time.Hour)

	checkMeets(emptyList)
	checkMeets(emptyList, sandbox.RawReply(404, "<html>Not found</html>"))
	refund.Is(rules.Resolved, rules.Applied)

	// The charge still counts the money, so the check reads twice.
	missing := sandbox.RawReply(404, `{"error": {"type": "invalid_request_error", "code": "resource_missing"}}`)
	page := checkMeets(emptyList, missing, emptyList, missing)
	require.Contains(t, page.Headline(), "Stripe no longer has the refund")
	require.Contains(t, support.Get(refund.Path()+"/record").Text("main"), "is gone, by a check")
	s.Advance(time.Hour)
	refund.Is(rules.InReview, rules.NotApplied)
	require.Len(t, s.Provider.Writes(), 1)
}

func TestARefundThatWasCancelledAtStripeReopensItsOperation(t *testing.T) {
	s := openShop(t, automaticRetries)
	refund := s.sends("", "anna:1")
	require.NoError(t, s.Provider.SetRefundStatus(refund.Row().ProviderID, sandbox.RefundCanceled))

	s.check(refund)
	s.Advance(time.Hour)

	refund.Is(rules.InReview, rules.NotApplied)
	s.paidOn("anna")
}

func TestAJobThatWasDeletedAtTheProviderIsSentAgainOnlyWithAnApprover(t *testing.T) {
	d := open(t, automaticJobs)
	job := d.Send(apptest.Job("job"))
	d.Advance(time.Hour)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodDelete, d.ProviderURL+"/v1/jobs/"+job.Row().ProviderID, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+sandbox.APIKey)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())

	require.Contains(t, d.check(job).Explanation().Headline, "no longer has the job")
	d.Advance(keyExpired)
	job.Is(rules.InReview, rules.NotApplied)
	require.Equal(t, rules.SpentKey, job.SeenBy(d.Support).Verdict.Send.Obstacle)
	require.Equal(t, "reason", d.badField(d.retry(job)))
	require.Len(t, d.Provider.Jobs(), 1)

	d.must(d.Inbox.Retry(t.Context(), job.By(d.Support), decide.RetryForm{Reason: reason}))
	d.must(d.approve(job))
	job.Is(rules.Resolved, rules.Applied)
	require.Len(t, d.Provider.Jobs(), 2)
}

func TestAListThatLagsDoesNotMakeAJobGone(t *testing.T) {
	d := open(t, automaticJobs)
	d.Provider.LagLookups(time.Minute)
	job := d.Send(apptest.Job("job"))

	require.Contains(t, d.check(job).Explanation().Headline, "the last check did not find it")
	d.Advance(time.Hour)

	job.Is(rules.Resolved, rules.Applied)
	require.Contains(t, job.SeenBy(d.Support).Explanation().Headline, "confirms the job")
}
