package stats_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/report/stats"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestOnlyASendThatACheckStoppedCountsAsPrevented(t *testing.T) {
	d := newDesk(t)
	stopped := d.retry(d.send("stopped", sandbox.DropReply()))
	d.retry(stopped)
	d.Send(d.refund("replayed", 3000, "EUR"))
	d.Send(d.refund("replayed", 3000, "EUR"))
	d.check(d.send("only-checked", sandbox.DropReply()))
	d.retry(d.send("really-resent", sandbox.DropRequest()))
	fails := d.retry(d.send("fails-later", sandbox.DropReply()))
	d.Provider.DropNextReply()
	d.retry(d.Send(apptest.Job("no-payment")))
	require.NoError(t, d.Provider.SetRefundMetadata(d.byHand("rerun"), map[string]string{"operation_key": "rerun:1"}))
	d.send("rerun:1").Is(rules.Resolved, rules.Applied)
	late := d.send("past-its-key", sandbox.DropReply())
	d.Skip(48 * time.Hour)
	d.retry(late)
	d.holds(d.overview("").Prevented.Now.Only(stats.ByEnding, "stopped"), "stopped", "fails-later", "rerun:1", "past-its-key")

	d.approve(d.retry(d.failLater(fails)))
	fails.Is(rules.Resolved, rules.Applied)

	report := d.overview("")
	d.holds(report.Prevented.Now, "stopped", "rerun:1", "past-its-key")
	require.NotContains(t, keysOf(t, d.App, report.Recovered.Now), "rerun:1", "it was never stuck")
	require.Nil(t, report.PreventedFrom)
	for _, payment := range []string{"stopped", "rerun", "past-its-key"} {
		require.Len(t, d.Provider.RefundsOf("ch_"+payment), 1)
	}
}

func TestOnlyAHoldThatEndedAsTheSameRefundCountsAsPrevented(t *testing.T) {
	d := newDesk(t)
	same := func(o apptest.Operation, name string) { d.must(d.Inbox.Link(t.Context(), o.By(d.Approver), name)) }
	made := d.byHand("by-hand")
	same(d.send("by-hand:1"), made)
	d.Operation("by-hand:1").Is(rules.Resolved, rules.Applied)
	paid := d.send("rerun")
	same(d.send("rerun:2"), paid.ID.String())
	fails := d.send("fails")
	same(d.send("fails:2"), fails.ID.String())
	unanswered := d.send("unanswered", sandbox.DropRequest())
	same(d.send("unanswered:2"), unanswered.ID.String())
	original := d.send("may-have-paid")
	same(d.Report(d.refund("may-have-paid:2", 3000, "EUR"), inbox.ReportedAttempt{Error: "timeout"}), original.ID.String())
	d.Operation("may-have-paid:2").Is(rules.Excluded, rules.Unknown)
	d.send("separate")
	d.approve(d.send("separate:2"))
	d.send("open")
	d.send("open:2").Is(rules.InReview, rules.NotSent)
	d.holds(d.overview("").Prevented.Now.Only(stats.ByEnding, "same"), "by-hand:1", "rerun:2", "fails:2")

	d.failLater(fails)
	d.retry(unanswered).Is(rules.Resolved, rules.Applied)

	d.holds(d.overview("").Prevented.Now, "by-hand:1", "rerun:2", "unanswered:2")
	require.Len(t, d.Provider.RefundsOf("ch_separate"), 2)
}
