package inbox_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

var automaticRetries = apptest.Stripe("retry: {automatic: true}")

func TestNothingIsSentWhileAProposalWaits(t *testing.T) {
	s := openShop(t, automaticRetries)
	transferred := s.strands(sandbox.DropRequest(), "transfer:1")
	s.excludeAs(rules.SettledAnotherWay, transferred)
	s.answers("", s.post("report", s.order("seen:1", 3000, `"attempts": [{"error": "timeout"}]`)))
	seen := s.Operation("seen:1")
	s.Skip(settled)
	s.must(s.Inbox.RecordFinding(t.Context(), seen.By(s.Support), rules.Finding{Present: true, ProviderID: "re_elsewhere"}, reason, false))
	s.Advance(keyExpired)

	transferred.Is(rules.AwaitingApproval, rules.NotApplied)
	require.Equal(t, rules.Proposed, s.refusal(s.retry(transferred)).Obstacle)
	for _, key := range []string{"transfer:1", "seen:1"} {
		s.answers("unfinished", s.post("claim", s.order(key, 3000)))
		s.sends("unfinished", key)
	}
	s.must(s.approve(transferred))
	transferred.Is(rules.Excluded, rules.NotApplied)
	require.Len(t, s.Provider.Writes(), 1)
	require.Empty(t, s.Provider.Refunds())
}

func TestAfterAProposalThatWasNotApprovedOnlyAPersonReleasesIt(t *testing.T) {
	s := openShop(t, automaticRetries, apptest.Stripe("retry: {window: 720h}"))
	proposed := func(key string) *models.Proposal {
		s.excludeAs(rules.SettledAnotherWay, s.strands(sandbox.DropRequest(), key))
		return s.Operation(key).Proposal()
	}
	s.As(s.Approver).Post(proposed("rejected:1").Path()+"/reject", url.Values{"reason": {"No transfer was made."}})
	s.As(s.Support).Post(proposed("withdrawn:1").Path()+"/withdraw", url.Values{"reason": {"My mistake."}})
	proposed("lapsed:1")
	s.Advance(week + time.Hour)

	for payment, became := range map[string]string{"rejected": "was rejected by Sample approver", "withdrawn": "was withdrawn by Sample support", "lapsed": "has lapsed"} {
		refund, support := s.Operation(payment+":1"), s.As(s.Support)
		require.Contains(t, support.Open(refund).Text("#verdict #stopped"), became)
		require.Contains(t, s.answers("unfinished", s.post("claim", s.order(refund.Key, 3000))).Field("detail"), "only a person releases it")
		s.paidOn(payment)

		require.Empty(t, support.Do(refund, rules.ActionRetry, nil).Text("#stopped"))
		s.paidOn(payment, 3000)
	}
}

func TestWithoutCredentialsOnlyTheWorkflowRepeatsAClaimedCall(t *testing.T) {
	d := open(t, apptest.Jobs("headers: null, lookup: null, compensations: null, retry: {automatic: true}"))
	s, support := shop{d}, d.As(d.Support)
	const job = `{"key": "job", "destination": "jobs", "payload": {"reference": "job", "site_id": "1"}}`
	granted := s.answers("", s.post("claim", job))
	s.answers("", s.post("report", strings.Replace(job, "{", `{"complete": true, "attempts": [{"id": "`+granted.Field("attempt_id").(string)+`", "error": "timeout"}], `, 1)))
	claimed := d.Operation("job")
	d.Advance(settled)

	page := support.Open(claimed)
	require.Contains(t, page.Text("#verdict"), "Rerun the workflow")
	require.Zero(t, page.Find(`a[href*="/retry"]`).Length())
	require.Equal(t, http.StatusConflict, support.Do(claimed, rules.ActionRetry, nil).Status)

	d.must(d.exclude(claimed))
	d.must(d.Inbox.Reject(t.Context(), claimed.Proposal().ID, d.Approver.Actor(), "It is still wanted."))
	s.answers("unfinished", s.post("claim", job))
	require.Contains(t, support.Do(claimed, rules.ActionRetry, nil).Flash(), "rerun the workflow")

	require.Equal(t, granted.Field("idempotency_key"), s.answers("", s.post("claim", job)).Field("idempotency_key"))
	require.Empty(t, d.Provider.Requests())
}

func TestAWordAgainstTheSendThatARetryOvertookStillStopsTheNext(t *testing.T) {
	for action, form := range map[rules.Action]url.Values{
		rules.ActionExclude: {"category": {string(rules.SettledAnotherWay)}},
		rules.ActionRevise:  {"payload": {`{"charge": "ch_anna", "amount": 2500}`}},
		rules.ActionFinding: {"present": {"yes"}, "provider_id": {"re_seen"}},
	} {
		t.Run(string(action), func(t *testing.T) {
			s := openShop(t, apptest.Stripe("retry: {automatic: true}"))
			s.Provider.FailNext(sandbox.RateLimited(0), sandbox.RateLimited(time.Hour))
			stuck, support := s.sends("unfinished", "anna:1"), s.As(s.Support)
			form.Set("version", support.Open(stuck).Version())
			form.Set("reason", "The customer has written again.")
			s.Advance(time.Minute)

			require.Equal(t, http.StatusConflict, support.Do(stuck, action, form).Status)

			s.Advance(3 * time.Hour)
			s.paidOn("anna")
			page := support.Open(stuck)
			require.Contains(t, page.Text("#doubt"), "just as it changed")
			require.Contains(t, page.Text("main"), "The customer has written again.")

			s.sends("unfinished", "anna:2")
			s.answers("unfinished", s.post("claim", s.order("anna:3", 3000)))
			s.Advance(3 * time.Hour)
			s.paidOn("anna")
		})
	}
}

func TestAPendingRefundThatWasSettledAnotherWayReopensWhenItIsPaid(t *testing.T) {
	s := openShop(t)
	pending, approver := s.strands(sandbox.StayPending(), "anna:1"), s.As(s.Approver)
	require.Contains(t, approver.Get(pending.Path()+"/exclude").Text("main"), "does not stop the pending refund")
	s.must(s.Inbox.Exclude(t.Context(), pending.By(s.Approver), rules.SettledAnotherWay, "Paid by bank transfer."))

	require.NoError(t, s.Provider.SetRefundStatus(pending.Row().ProviderID, sandbox.RefundSucceeded))
	s.Advance(time.Hour)

	pending.Is(rules.InReview, rules.Applied)
	require.Contains(t, approver.Open(pending).Text("#verdict"), "may have been done twice")
}
