package batch_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestABatchSkipsWhatIsHeldProposedOrStopped(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	support, toExclude := app.As(app.Support), url.Values{"category": {"settled_another_way"}, "reason": {"By bank transfer."}}
	stuck := strand(app, "stuck", 4, sandbox.DropRequest())
	support.Do(stuck[0], rules.ActionExclude, toExclude)
	support.Do(stuck[1], rules.ActionExclude, toExclude)
	app.As(app.Approver).Post(stuck[1].Proposal().Path()+"/reject", url.Values{"reason": {"Ask first."}})
	_, err := app.Provider.RefundByHand("ch_stuck2", 3000)
	require.NoError(t, err)
	for _, key := range []string{"first", "rerun"} {
		refund := apptest.Refund(key, 3000)
		refund.Request.ID = "request-1"
		app.Send(refund)
	}
	before := len(app.Provider.Writes())

	retry := preview(t, app, app.Support, "action=retry").finish()

	require.Equal(t, "Finished: 1 done, 4 skipped", retry.standing())
	require.Contains(t, retry.page().Text("#batch-groups"), "Another operation on its payment holds it")
	require.Contains(t, retry.page().Text("main"), "may be the same request. Say on its page whether it is the same or separate.")
	require.Contains(t, retry.page().Text("#batch-groups"), "A person must look at it first")
	require.Len(t, app.Provider.Writes(), before+1)
	requireOneRefundEach(t, app, stuck[2:])
}

func TestAnApproversBatchAnswersNoHoldAndAsksForNoFreshKey(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	failed, held := strand(app, "failed", 1, sandbox.FailedEffect("expired_or_canceled_card"))[0], strand(app, "held", 1, sandbox.DropRequest())[0]
	_, err := app.Provider.RefundByHand("ch_held0", 3000)
	require.NoError(t, err)
	app.As(app.Approver).Do(held, rules.ActionCheck, nil)
	before := len(app.Provider.Writes())

	groups := preview(t, app, app.Approver, "action=retry").page().Text("#batch-groups")

	require.Contains(t, groups, "Something else on its payment may be the same")
	require.Contains(t, groups, "It must be sent as a new request")
	require.Empty(t, failed.SeenBy(app.Approver).Proposals)
	require.Len(t, app.Provider.Writes(), before)
}

func TestABatchPaysOneOfTwoRerunsThatBothFailed(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.FailNext(sandbox.RateLimited(0), sandbox.RateLimited(0))
	app.SendRefund("first", 3000).Is(rules.ReadyToRetry, rules.NotApplied)
	app.SendRefund("rerun", 3000).Is(rules.ReadyToRetry, rules.NotApplied)

	preview(t, app, app.Support, "action=retry").finish()

	require.Len(t, app.Provider.Refunds(), 1)
}

func TestAnExclusionThatABatchSkipsStillStopsTheSend(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Stripe("retry: {automatic: true, first_delay: 1h}"))
	stuck := strand(app, "stuck", 1, sandbox.DropRequest())[0]
	exclude := preview(t, app, app.Approver, "action=exclude&category=settled_another_way&reason=Bank+transfer")
	app.Skip(10 * time.Minute)
	app.As(app.Support).Do(stuck, rules.ActionCheck, nil)

	require.Equal(t, "Finished: 1 skipped", exclude.finish().standing())

	app.Advance(3 * time.Hour)
	require.Empty(t, app.Provider.Refunds())
}
