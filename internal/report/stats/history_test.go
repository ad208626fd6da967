package stats_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/report/stats"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// deed is the test's own note of something that it brought about.
type deed struct {
	kind   stats.Kind
	key    string
	at     time.Time
	facets map[stats.Facet]string
	took   time.Duration
}

// snapshot is the open operations as they were read from their own table, after a step.
type snapshot struct {
	at   time.Time
	open []models.Operation
}

// history acts through the inbox, and keeps its own books.
type history struct {
	*apptest.App
	t         *testing.T
	deeds     []deed
	snapshots []snapshot
}

// story is one operation's steps, between which time passes.
type story struct {
	*history
	key   string
	op    apptest.Operation
	since time.Time
}

func (s *story) note(kind stats.Kind, took time.Duration, pairs ...string) {
	facets := map[stats.Facet]string{}
	for i := 0; i < len(pairs); i += 2 {
		facets[stats.Facet(pairs[i])] = pairs[i+1]
	}
	facets[stats.ByMoney] = stats.Unpriced
	if kind == stats.Closed && s.op.Row().Currency != "" {
		facets[stats.ByMoney], facets[stats.ByCurrency] = stats.Priced, s.op.Row().Currency
	}
	s.deeds = append(s.deeds, deed{kind, s.key, s.Now(), facets, took})
}

func (s *story) must(_ *inbox.Case, err error) {
	s.t.Helper()
	require.NoError(s.t, err, s.key)
}

func (s *story) closed(state rules.State, outcome rules.Outcome, result, ending, by, category string) {
	s.op.Is(state, outcome)
	s.note(stats.Closed, s.Now().Sub(s.since), "state", string(state), "outcome", string(outcome), "result", result, "ending", ending, "by", by, "category", category)
}

func (s *story) send(submission inbox.Submission, lateBy time.Duration) {
	s.since = s.Now().Add(-lateBy)
	submission.Request.ReceivedAt = s.since
	s.op = s.Send(submission)
	s.note(stats.Opened, 0)
}

func (s *story) refund(currency string) inbox.Submission {
	s.Provider.AddCharge(sandbox.Charge{ID: "ch_" + s.key, Currency: currency})
	refund := apptest.Refund(s.key, 0)
	refund.Payload = fmt.Appendf(nil, `{"charge": "ch_%s", "amount": %d}`, s.key, 100+len(s.deeds))
	refund.Currency, refund.Workflow.Name = "", "support-refunds"
	return refund
}

func (s *story) loseReply() {
	s.Provider.DropNextReply()
	s.send(s.refund("jpy"), 5*time.Hour)
	s.note(stats.Failed, 0, "cause", "no_answer", "destination", "stripe")
}

func (s *story) loseRequest() {
	s.Provider.DropNextRequest()
	s.send(apptest.Job(s.key), 0)
	s.note(stats.Failed, 0, "cause", "no_answer", "destination", "jobs")
}

// reportLate tells of a request that is older than days which have already ended.
func (s *story) reportLate() {
	refund := s.refund("eur")
	s.since = s.Now().Add(-6 * 24 * time.Hour)
	refund.Currency, refund.Request.ReceivedAt = "EUR", s.since
	s.op = s.Report(refund, inbox.ReportedAttempt{Status: 503})
	s.note(stats.Opened, 0)
	s.note(stats.Failed, 0, "cause", "server_error", "destination", "stripe")
}

func (s *story) work() {
	s.send(s.refund("eur"), time.Minute)
	s.closed(rules.Resolved, rules.Applied, "first_time", "first_time", "itself", "")
}

func (s *story) decline() {
	job := apptest.Job(s.key)
	job.Decision.Eligible = new(false)
	s.send(job, 0)
	s.closed(rules.Declined, rules.NotSent, "otherwise", "declined", "itself", "")
}

func (s *story) find() {
	s.must(s.Inbox.Check(s.t.Context(), s.op.By(s.Support)))
	s.note(stats.Spared, 0)
	s.closed(rules.Resolved, rules.Applied, "recovered", "found", "person", "")
}

func (s *story) retry() {
	s.must(s.Inbox.Retry(s.t.Context(), s.op.By(s.Support), decide.RetryForm{}))
	// A check that only confirms the retry has spared none.
	s.must(s.Inbox.Check(s.t.Context(), s.op.By(s.Support)))
	s.closed(rules.Resolved, rules.Applied, "recovered", "retried", "person", "")
}

func (s *story) take() {
	s.must(s.Inbox.HandOver(s.t.Context(), s.op.By(s.Approver), s.Approver.ID, ""))
}

func (s *story) exclude() {
	s.must(s.Inbox.Exclude(s.t.Context(), s.op.By(s.Approver), rules.Withdrawn, "No longer wanted."))
	s.closed(rules.Excluded, rules.Unknown, "otherwise", "excluded", "person", "withdrawn")
}

func (s *story) reopen() {
	s.must(s.Inbox.Reopen(s.t.Context(), s.op.By(s.Approver), "Look again."))
	s.since = s.Now()
	s.deeds = slices.DeleteFunc(s.deeds, func(d deed) bool { return d.key == s.key && d.kind == stats.Closed })
	s.note(stats.Reopened, 0)
}

func (s *story) uphold() {
	s.take()
	s.must(s.Inbox.Resolve(s.t.Context(), s.op.By(s.Approver), "It was right."))
	s.closed(rules.Resolved, rules.Applied, "otherwise", "upheld", "person", "")
}

func (s *story) proposeExclusion() {
	s.must(s.Inbox.Exclude(s.t.Context(), s.op.By(s.Support), rules.Test, "A test."))
}

func (s *story) approveExclusion() {
	proposal := s.op.Proposal()
	s.must(s.Inbox.Approve(s.t.Context(), proposal.ID, s.Approver.Actor()))
	s.note(stats.Approved, s.Now().Sub(proposal.CreatedAt))
	s.closed(rules.Excluded, rules.Unknown, "otherwise", "excluded", "person", "test")
}

var plots = [][]func(*story){
	{(*story).work},
	{(*story).decline},
	{(*story).loseReply},
	{(*story).loseReply, (*story).find},
	{(*story).loseRequest, (*story).retry},
	{(*story).loseRequest, (*story).take},
	{(*story).reportLate, (*story).take, (*story).exclude, (*story).reopen},
	{(*story).work, (*story).reopen, (*story).uphold},
	{(*story).loseRequest, (*story).proposeExclusion, (*story).approveExclusion},
}

// seedHistory interleaves three of each plot over the days around 14 March 2027, when New York's
// clocks go forward. Steps fall on quarters of an hour, and some on a midnight itself.
func seedHistory(t *testing.T, afterStep func(*history)) *history {
	h := &history{App: apptest.New(t), t: t}
	h.Skip(time.Date(2027, time.March, 11, 5, 0, 0, 0, time.UTC).Sub(h.Now()))
	type running struct {
		*story
		steps []func(*story)
	}
	var stories []*running
	for i := range 3 * len(plots) {
		stories = append(stories, &running{&story{history: h, key: fmt.Sprint("op", i)}, plots[i%len(plots)]})
	}
	random := rand.New(rand.NewPCG(6, 1))
	for len(stories) > 0 {
		i := random.IntN(len(stories))
		next := stories[i]
		next.steps[0](next.story)
		if next.steps = next.steps[1:]; len(next.steps) == 0 {
			stories = append(stories[:i], stories[i+1:]...)
		}
		after := snapshot{at: h.Now()}
		require.NoError(t, h.DB.Where("closed_at IS NULL").Find(&after.open).Error)
		h.snapshots = append(h.snapshots, after)
		afterStep(h)
		h.Skip(time.Duration(1+random.IntN(24)) * 15 * time.Minute)
	}
	return h
}
