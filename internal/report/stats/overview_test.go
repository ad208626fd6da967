package stats_test

import (
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/report/stats"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// desk gives each refund a payment of its own, named by its key up to the colon.
type desk struct {
	*apptest.App
	t *testing.T
}

func newDesk(t *testing.T, options ...apptest.Option) desk {
	t.Parallel()
	return desk{apptest.New(t, options...), t}
}

func (d desk) refund(key string, amount int64, currency string) inbox.Submission {
	payment, _, again := strings.Cut(key, ":")
	if !again {
		d.Provider.AddCharge(sandbox.Charge{ID: "ch_" + payment, Amount: 1_000_000, Currency: currency})
	}
	refund := apptest.Refund(key, amount)
	refund.Payload, refund.Currency, refund.Request.ID = fmt.Appendf(nil, `{"charge": "ch_%s", "amount": %d}`, payment, amount), currency, payment
	return refund
}

func (d desk) send(key string, faults ...sandbox.Fault) apptest.Operation {
	d.Provider.FailNext(faults...)
	return d.Send(d.refund(key, 3000, "EUR"))
}

func (d desk) must(_ *inbox.Case, err error) {
	d.t.Helper()
	require.NoError(d.t, err)
}

func (d desk) check(o apptest.Operation) apptest.Operation {
	d.t.Helper()
	d.must(d.Inbox.Check(d.t.Context(), o.By(d.Support)))
	return o
}

// retry may be refused, which is what a check that stops it does.
func (d desk) retry(o apptest.Operation) apptest.Operation {
	d.t.Helper()
	if _, err := d.Inbox.Retry(d.t.Context(), o.By(d.Approver), decide.RetryForm{Reason: "Still owed."}); err != nil {
		require.ErrorAs(d.t, err, new(*inbox.RefusedError))
	}
	return o
}

func (d desk) approve(o apptest.Operation) {
	d.t.Helper()
	d.must(d.Inbox.Approve(d.t.Context(), o.Proposal().ID, d.Approver2.Actor()))
	d.Work()
}

func (d desk) failLater(o apptest.Operation) apptest.Operation {
	d.t.Helper()
	require.NoError(d.t, d.Provider.FailRefund(o.Row().ProviderID, "declined"))
	d.Skip(time.Minute)
	return d.check(o)
}

func (d desk) byHand(payment string) string {
	d.Provider.AddCharge(sandbox.Charge{ID: "ch_" + payment, Amount: 1_000_000, Currency: "EUR"})
	made, err := d.Provider.RefundByHand("ch_"+payment, 3000)
	require.NoError(d.t, err)
	return made.ID
}

func (d desk) overview(query string) stats.Overview {
	d.t.Helper()
	report, err := d.Stats.Overview(d.t.Context(), period(d.t, d.App, query))
	require.NoError(d.t, err)
	return report
}

func (d desk) holds(tally stats.Tally, keys ...string) {
	d.t.Helper()
	require.ElementsMatch(d.t, keys, keysOf(d.t, d.App, tally))
}

func TestRecoveredMoneyWasStuckAndStillStands(t *testing.T) {
	d := newDesk(t)
	d.send("first-time")
	d.check(d.send("found", sandbox.DropReply()))
	d.retry(d.send("retried", sandbox.DropRequest()))
	fails := d.check(d.send("fails-later", sandbox.DropReply()))
	twice := d.check(d.send("recovered-twice", sandbox.DropReply()))
	doubted := d.check(d.send("doubted", sandbox.DropReply()))
	d.must(d.Inbox.Exclude(t.Context(), d.send("excluded", sandbox.DropRequest()).By(d.Approver), rules.SettledAnotherWay, "By bank transfer."))
	made := d.byHand("never-ours")
	d.must(d.Inbox.Link(t.Context(), d.send("never-ours:1").By(d.Support), made))
	d.Provider.DropNextReply()
	d.check(d.Send(apptest.Job("job")))
	d.holds(d.overview("").Recovered.Now, "found", "retried", "fails-later", "recovered-twice", "doubted")

	d.Skip(48 * time.Hour)
	d.failLater(fails)
	d.approve(d.retry(d.failLater(twice)))
	twice.Is(rules.Resolved, rules.Applied)
	d.must(d.Inbox.Reopen(t.Context(), doubted.By(d.Approver), "Was it the right card?"))
	d.holds(d.overview("").Recovered.Now, "found", "retried", "recovered-twice")
	d.must(d.Inbox.Resolve(t.Context(), doubted.By(d.Approver), "It was."))

	recovered := d.overview("").Recovered
	d.holds(recovered.Now, "found", "retried", "recovered-twice", "doubted")
	require.Equal(t, "€120.00", recovered.Now.Stakes()[0].Sum.Money())
	require.EqualValues(t, 1, recovered.Unpriced.N)
	d.holds(d.overview("to=2026-12-01").Recovered.Now, "found", "retried")
}

func TestMoneyThatWasUndoneIsNotRecoveredNorIsItsUndoingStuck(t *testing.T) {
	d := newDesk(t)
	undone := d.check(d.send("undone", sandbox.DropReply()))
	d.holds(d.overview("").Recovered.Now, "undone")
	d.must(d.Inbox.Compensate(t.Context(), undone.By(d.Support), "charge-again", "", "It was not owed."))
	d.must(d.Inbox.Approve(t.Context(), undone.Proposal().ID, d.Approver.Actor()))
	d.approve(undone)
	task := d.Operation(undone.Proposal().Followup.Key)
	require.NotNil(t, task.Row().Amount)
	d.Skip(time.Hour)
	d.holds(d.overview("").Stuck.Now)

	d.As(d.Support).Do(task, rules.ActionComplete, map[string][]string{"reason": {"Charged again."}})
	d.Work()

	undone.Is(rules.Compensated, undone.Row().Outcome)
	d.holds(d.overview("").Recovered.Now)
}

func TestStuckMoneyIsWhatWaitedAtThePeriodsEnd(t *testing.T) {
	d := newDesk(t)
	lost := d.send("lost", sandbox.DropRequest())
	d.send("paid")
	d.must(d.Inbox.Reopen(t.Context(), d.send("paid-and-doubted").By(d.Approver), "Was it the right card?"))
	require.NoError(t, d.Inbox.Pause(t.Context(), d.Manager.Actor(), models.Target{Scope: models.ScopeDestination, Name: "stripe"}, "Down."))
	d.send("paused")
	d.holds(d.overview("").Stuck.Now, "lost")

	d.Skip(24 * time.Hour)
	d.must(d.Inbox.Exclude(t.Context(), lost.By(d.Approver), rules.Withdrawn, "No longer wanted."))

	stuck := d.overview("from=2026-12-02").Stuck
	d.holds(stuck.Now, "paused")
	d.holds(stuck.Before, "lost", "paused")
	require.Equal(t, -1, stuck.Changes()[0].Direction())
}

func TestARefundThatIsPendingAtTheProviderIsNotStuck(t *testing.T) {
	d := newDesk(t, apptest.Stripe("lookup: {automatic: true}"))
	d.send("pending", sandbox.StayPending()).Is(rules.Checking, rules.Pending)
	d.Skip(time.Hour)
	d.holds(d.overview("").Stuck.Now)
}

func TestEachFigureLinksToRowsThatAddUpToIt(t *testing.T) {
	d := newDesk(t)
	for week, amounts := range [][]int64{{1000}, {1250, 4990}} {
		d.Skip(7 * 24 * time.Hour)
		for _, currency := range []string{"EUR", "JPY", "USD"}[week:] {
			for _, amount := range amounts {
				key := fmt.Sprint(currency, amount)
				d.Provider.FailNext(sandbox.DropReply())
				d.retry(d.Send(d.refund("stopped"+key, amount, currency)))
				d.Provider.FailNext(sandbox.DropRequest())
				d.Send(d.refund("lost"+key, 2*amount, currency))
			}
		}
	}
	manager := d.As(d.Manager)
	page := manager.Get(manager.Get("/reports?zone=Asia/Kathmandu").Find(".period a:contains('Last 7 days')").AttrOr("href", ""))
	// listed adds up the export of the list that a link leads to.
	listed := func(address string) (count int, sums map[string]int64) {
		list := manager.Get(address)
		rows, err := csv.NewReader(strings.NewReader(manager.Get(list.Find("a[download]").AttrOr("href", "")).Body)).ReadAll()
		require.NoError(t, err)
		require.Equal(t, len(rows)-1, list.Find("[data-row]").Length())
		sums = map[string]int64{}
		for _, row := range rows[1:] {
			minor, err := strconv.ParseInt(row[13], 10, 64)
			require.NoError(t, err)
			sums[row[12]] += minor
		}
		return len(rows) - 1, sums
	}

	for id, want := range map[string]struct {
		text  string
		count int
		sums  map[string]int64
	}{
		"#recovered": {"¥6,240 ↑ Up from ¥1,000.*\\$62.40 ↑ Up from \\$10.00.*€0.00 ↓ Down from €10.00.*4 operations", 4, map[string]int64{"JPY": 6240, "USD": 6240}},
		"#stuck":     {"¥14,480 ↑ Up from ¥2,000.*\\$144.80.*€20.00 Unchanged at €20.00.*7 operations", 7, map[string]int64{"EUR": 2000, "JPY": 14480, "USD": 14480}},
		"#prevented": {"4 ↑ Up from 3.*¥6,240 and \\$62.40", 4, map[string]int64{"JPY": 6240, "USD": 6240}},
	} {
		require.Regexp(t, want.text, page.Text(id))
		count, sums := listed(page.Find(id+" .rows-link a").AttrOr("href", ""))
		require.Equal(t, want.count, count, id)
		require.Equal(t, want.sums, sums, id)
	}
	amounts := page.Find("#recovered .sum a, #stuck .sum a")
	require.Equal(t, 11, amounts.Length())
	for _, link := range amounts.EachIter() {
		_, sums := listed(link.AttrOr("href", ""))
		require.Len(t, sums, 1)
		for currency, minor := range sums {
			require.Equal(t, money.Format(minor, currency, money.ISODecimals(currency)), link.Text())
		}
	}
}

func TestAnOperationCountsOnceByHowItLastClosed(t *testing.T) {
	d := newDesk(t)
	cancelled, excluded := d.Send(apptest.Job("cancelled")), d.send("excluded", sandbox.DropRequest())
	exclude := func() {
		d.must(d.Inbox.Exclude(t.Context(), excluded.By(d.Approver), rules.Withdrawn, "No longer wanted."))
	}
	exclude()
	d.holds(resolutionOf(t, d.App).Closed, "cancelled", "excluded")

	d.Skip(24 * time.Hour)
	d.must(d.Inbox.Compensate(t.Context(), cancelled.By(d.Support), "cancel", "", "Not wanted."))
	d.approve(cancelled)
	d.must(d.Inbox.Reopen(t.Context(), excluded.By(d.Approver), "Look again."))
	d.holds(resolutionOf(t, d.App).Closed.Only(stats.ByState, "excluded"))
	exclude()

	closed := resolutionOf(t, d.App).Closed
	d.holds(closed.Only(stats.ByResult, stats.FirstTime))
	d.holds(closed.Only(stats.ByEnding, "compensated"), "cancelled")
	d.holds(closed.Only(stats.ByEnding, "task"), cancelled.Proposal().Followup.Key)
	d.holds(closed.Only(stats.ByOutcome, "unknown"), "excluded")
	require.Equal(t, "€30.00", closed.Stakes()[0].Sum.Money())
}

func TestARefundThatAPauseHeldForHoursWasRecoveredButOneThatWasOnlyApprovedWasNot(t *testing.T) {
	d := newDesk(t, apptest.Stripe(`approval_above: {EUR: "20.00"}`))
	stripe := models.Target{Scope: models.ScopeDestination, Name: "stripe"}
	routine := d.send("only-approved")
	d.Skip(time.Hour)
	d.approve(routine)
	require.NoError(t, d.Inbox.Pause(t.Context(), d.Manager.Actor(), stripe, "Down."))
	held := d.send("held")
	d.approve(held)
	d.Skip(3 * time.Hour)
	require.NoError(t, d.Inbox.Resume(t.Context(), d.Manager.Actor(), stripe, "Back."))
	d.Advance(time.Minute)

	closed := resolutionOf(t, d.App).Closed
	d.holds(closed.Only(stats.ByResult, stats.FirstTime), "only-approved")
	d.holds(closed.Only(stats.ByEnding, "waited"), "held")
}

func TestARefundThatWasFirstSentAfterAReopeningWasNotFoundByACheck(t *testing.T) {
	d := newDesk(t)
	duplicateOf := func(original apptest.Operation, key string) apptest.Operation {
		duplicate := d.send(key)
		d.must(d.Inbox.Link(t.Context(), duplicate.By(d.Approver), original.ID.String()))
		return duplicate
	}
	send := func(o apptest.Operation) {
		form := decide.RetryForm{Reason: "Still owed.", Separate: strings.HasPrefix(o.Row().Key, "separate"), Send: true}
		d.must(d.Inbox.Retry(t.Context(), o.By(d.Approver), form))
		if d.Work(); o.Row().State == rules.AwaitingApproval {
			d.approve(o)
		}
		o.Is(rules.Resolved, rules.Applied)
	}
	separate := duplicateOf(d.send("separate"), "separate:2")
	d.must(d.Inbox.Reopen(t.Context(), separate.By(d.Approver), "It is another."))
	send(separate)
	made := d.byHand("by-hand")
	linked := d.send("by-hand:1")
	d.must(d.Inbox.Link(t.Context(), linked.By(d.Approver), made))
	send(d.failLater(linked))

	closed := resolutionOf(t, d.App).Closed
	d.holds(closed.Only(stats.ByEnding, "found"))
	d.holds(closed.Only(stats.ByEnding, "waited"), "separate:2", "by-hand:1")
}

func TestWhatAPersonClosedAsRightWasClosedByAPerson(t *testing.T) {
	d := newDesk(t)
	require.NoError(t, d.Provider.SetRefundMetadata(d.byHand("there"), map[string]string{"operation_key": "there:1"}))
	there := d.send("there:1")
	d.holds(resolutionOf(t, d.App).Closed.Only(stats.ByAgent, "itself"), "there:1")

	d.must(d.Inbox.Reopen(t.Context(), there.By(d.Approver), "Was it the right card?"))
	d.must(d.Inbox.Resolve(t.Context(), there.By(d.Approver), "It was."))

	d.holds(resolutionOf(t, d.App).Closed.Only(stats.ByAgent, "person"), "there:1")
}

func TestACheckHasSettledOnlyWhatStillStands(t *testing.T) {
	d := newDesk(t)
	found := func(key string) apptest.Operation { return d.check(d.send(key, sandbox.DropReply())) }
	found("stands")
	d.retry(d.send("stopped", sandbox.DropReply()))
	d.check(d.Report(d.refund("never-made", 3000, "EUR"), inbox.ReportedAttempt{Error: "timeout"}))
	fails, resent, doubled, doubted := found("fails"), found("resent"), found("doubled"), found("doubted")
	d.Provider.DropNextReply()
	cancelled := d.check(d.Send(apptest.Job("cancelled")))
	d.holds(resolutionOf(t, d.App).Spared, "stands", "stopped", "fails", "resent", "doubled", "doubted", "cancelled")

	d.Skip(48 * time.Hour)
	d.failLater(fails)
	d.approve(d.retry(d.failLater(resent)))
	second, err := d.Provider.RefundByHand("ch_doubled", 3000)
	require.NoError(t, err)
	require.NoError(t, d.Provider.SetRefundMetadata(second.ID, d.Provider.RefundsOf("ch_doubled")[0].Metadata))
	require.Equal(t, rules.Mismatch, d.check(doubled).Row().Outcome)
	d.must(d.Inbox.Compensate(t.Context(), cancelled.By(d.Support), "cancel", "", "Not wanted."))
	d.approve(cancelled)
	d.must(d.Inbox.Reopen(t.Context(), doubted.By(d.Approver), "Was it the right card?"))
	d.must(d.Inbox.Resolve(t.Context(), doubted.By(d.Approver), "It was."))

	d.holds(resolutionOf(t, d.App).Spared, "stands", "stopped", "doubted")
}

func TestTheOverviewsFiguresListTheirCurrenciesInOneOrder(t *testing.T) {
	d := newDesk(t)
	for index, currency := range []string{"EUR", "EUR", "USD", "EUR", "USD", "USD", "USD", "USD"} {
		d.Provider.FailNext(sandbox.DropReply())
		if operation := d.Send(d.refund(fmt.Sprint("r", index), 1000, currency)); index < 3 {
			d.retry(operation)
		}
	}

	report := d.overview("")
	for _, figure := range []stats.Figure{report.Recovered, report.Stuck, report.Prevented} {
		changes := figure.Changes()
		require.Equal(t, []string{"USD", "EUR"}, []string{changes[0].Now.Sum.Currency, changes[1].Now.Sum.Currency})
	}
}
