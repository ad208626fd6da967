package webhooks_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

var timedOut = inbox.ReportedAttempt{Error: "timeout"}

func TestAnEventThatComesTwiceBeforeTheReplyCountsOnce(t *testing.T) {
	s := newSite(t)
	s.Provider.OnEvent(func(event sandbox.Event) { s.hear(event); s.hear(event) })

	refund := s.SendRefund("refund", 3000)
	s.Work()

	refund.Is(rules.Resolved, rules.Applied)
	require.Len(t, s.heard(refund), 1)
	require.Len(t, s.Provider.Refunds(), 1)
	var closings int64
	require.NoError(t, s.DB.Table("events").Where("state_after = 'resolved' AND state_before <> 'resolved'").Count(&closings).Error)
	require.EqualValues(t, 1, closings)
}

func TestAnEventWaitsForItsOperationForSevenDays(t *testing.T) {
	s := newSite(t)
	s.hear(s.refundElsewhere("late"), s.refundElsewhere("too-late"))
	s.Advance(7*24*time.Hour - time.Minute)

	late := s.Report(apptest.Refund("late", 3000), timedOut)
	late.Is(rules.Resolved, rules.Applied)
	require.Equal(t, s.Provider.Refunds()[0].ID, late.Row().ProviderID)

	s.Advance(2 * time.Hour)
	s.Report(apptest.Refund("too-late", 3000), timedOut).Is(rules.InReview, rules.Unknown)
	s.hear(s.Provider.Events()[1])
	require.Len(t, s.heard(late), 1, "a repeat is recognised after pruning")
	require.Empty(t, s.Provider.Writes())
}

func TestAnEventWaitsForTheReplyThatGivesItsID(t *testing.T) {
	s := newSite(t, apptest.Jobs("lookup: false"))
	s.Provider.FailNext(sandbox.StayPending())
	s.Provider.OnApplied(func(_ sandbox.Request, id string) {
		assert.NoError(t, s.Provider.SetRecordState(id, sandbox.RecordDone))
		s.hear(s.newest())
	})

	s.Send(apptest.Job("job")).Is(rules.Resolved, rules.Applied)
}

// The operation's transaction is held open after it has looked for events, until the event's job waits for it.
func TestAnEventIsNotLostToAnOperationThatIsBeingSaved(t *testing.T) {
	for name, attempt := range map[string]func(id string) inbox.ReportedAttempt{
		"by reference": func(string) inbox.ReportedAttempt { return timedOut },
		"by id": func(id string) inbox.ReportedAttempt {
			return inbox.ReportedAttempt{Status: 201, Body: fmt.Appendf(nil, `{"id": %q, "state": "queued"}`, id)}
		},
	} {
		// A step that comes after another is never committed in a group.
		for way, after := range map[string][]string{"in a group": nil, "alone": {"earlier"}} {
			t.Run(name+", "+way, func(t *testing.T) {
				s, job := newSite(t, jobsWithoutLookup), apptest.Job("job")
				job.After = after
				record, err := s.Provider.RecordByHand(sandbox.Jobs, string(job.Payload))
				require.NoError(t, err)
				event := s.newest()
				if name == "by id" {
					event = s.edited(event, `"reference":`, `"note":`)
				}
				var both sync.WaitGroup
				var routed atomic.Bool
				release := s.HoldCommits()
				both.Go(func() { s.Report(job, attempt(record.ID)) })
				s.Await(func() bool { return s.Blocked() == 1 })

				s.deliver(event)
				both.Go(func() {
					defer routed.Store(true)
					_, err := s.Queue.RunNext(t.Context())
					assert.NoError(t, err)
				})
				s.Await(func() bool { return routed.Load() || s.Blocked() == 2 })
				release()
				both.Wait()

				s.Operation("job").Is(rules.Resolved, rules.Applied)
			})
		}
	}
}

func TestAnEventCountsOnlyAtItsOperationsAccount(t *testing.T) {
	s := newSite(t, apptest.Stripe("lookup: false"))
	s.Provider.AddCharge(sandbox.Charge{ID: "ch_2", Account: "acct_1"})
	submission := apptest.Refund("refund", 3000)
	submission.Account, submission.Payload = "acct_1", []byte(`{"charge": "ch_2", "amount": 3000}`)
	s.Provider.DropNextReply()
	refund := s.Send(submission)
	own := s.newest()

	s.hear(s.refundElsewhere("refund"), s.edited(s.edited(own, "acct_1", "acct_2"), own.ID, "evt_other"))
	require.Empty(t, s.heard(refund))
	require.Equal(t, rules.Unknown, refund.Row().Outcome)

	s.hear(own)
	refund.Is(rules.Resolved, rules.Applied)
	require.Equal(t, s.Provider.RefundsOf("ch_2")[0].ID, refund.Row().ProviderID)
}

func TestAKnownIDOutranksAnEditedReference(t *testing.T) {
	s := newSite(t)
	first := s.SendRefund("first", 3000)
	s.Provider.DropNextRequest()
	second := s.SendRefund("second", 3000)

	require.NoError(t, s.Provider.SetRefundMetadata(first.Row().ProviderID, map[string]string{"operation_key": "second"}))
	s.hear(s.newest())

	require.Len(t, s.heard(first), 1)
	require.Empty(t, s.heard(second))
	require.Equal(t, rules.Unknown, second.Row().Outcome)
}

func TestAReferenceThatTwoOperationsShareSettlesNeither(t *testing.T) {
	s := newSite(t, jobsWithoutLookup)
	s.Provider.FailNext(sandbox.DropRequest(), sandbox.DropReply())
	twin := apptest.Job("job")
	twin.Key = "twin"
	jobs := []apptest.Operation{s.Send(apptest.Job("job")), s.Send(twin)}

	s.hear(s.newest())

	for _, job := range jobs {
		require.Equal(t, rules.Unknown, job.Row().Outcome)
		require.Contains(t, s.heard(job)[0].Text(), "may or may not be this operation's")
	}
}

func TestARefundByHandOfTheSameAmountShowsAsALookalike(t *testing.T) {
	s := newSite(t)
	closed := s.SendRefund("closed", 1000)
	s.Provider.DropNextRequest()
	open := s.SendRefund("open", 3000)
	byHand, err := s.Provider.RefundByHand(apptest.Charge, 3000)
	require.NoError(t, err)

	s.hear(s.newest(), s.newest())

	open.Is(rules.InReview, rules.Unknown)
	require.Equal(t, byHand.ID, open.SeenBy(s.Support).Verdict.Lookalikes[0].ID)
	require.Len(t, s.heard(open), 1)
	require.Empty(t, s.heard(closed))
	require.Len(t, s.Provider.Refunds(), 2)
}

func TestEventsOfRefundsByHandAreToldOnceToEachOperationOnThePayment(t *testing.T) {
	const crowd = 10
	for name, together := range map[string]bool{"together": true, "one by one": false} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			var all []apptest.Operation
			for index := range crowd {
				all = append(all, s.Report(apptest.Refund(fmt.Sprint("lost:", index), 100), inbox.ReportedAttempt{Error: "timeout"}))
			}
			for range crowd {
				s.Skip(time.Second)
				_, err := s.Provider.RefundByHand(apptest.Charge, 100)
				require.NoError(t, err)
				if s.deliver(s.newest()); !together {
					s.Work()
				}
			}
			s.Skip(time.Second)
			s.Advance(10 * time.Minute)

			for _, operation := range all {
				require.NotEmpty(t, operation.SeenBy(s.Support).Verdict.Lookalikes)
				require.Len(t, s.heard(operation), 1)
			}
		})
	}
}
