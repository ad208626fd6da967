package inbox_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func TestSupportCanCallItTheSameAndMustAskForSeparate(t *testing.T) {
	s := openShop(t)
	support, approver, made := s.As(s.Support), s.As(s.Approver), s.byHand("same", 3000)
	same := s.sends("held_by_lookalike", "same:1")

	page := support.Open(same)
	require.Contains(t, page.Headline(), "The payment already has a refund")
	require.Regexp(t, made+".*€30.00.*Not through this inbox.*the same amount", page.Text("#hold .is-holding"))
	require.Regexp(t, "This is the same refund.*This is a separate refund: ask to send", support.Get(same.Path()+"/link").Text(".hold-answers"))
	require.Contains(t, support.Get("/").Text("main"), "Already refunded by hand?")
	require.Equal(t, http.StatusForbidden, support.Approve(same.Proposal()).Status)
	require.Equal(t, http.StatusConflict, approver.Do(same, rules.ActionRetry, url.Values{"send": {"yes"}}).Status, "a plain retry answers no hold")
	require.Equal(t, http.StatusForbidden, s.callSame(s.As(s.Manager), same, made).Status)
	require.Equal(t, made, support.Get(same.Path()+"/link").Find("input[name=provider_id][checked]").AttrOr("value", ""))

	require.Contains(t, s.callSame(support, same, made).Headline(), "confirms the refund")
	require.Equal(t, made, s.answers("", s.post("send", s.order("same:1", 3000))).Field("provider_id"))
	require.NotContains(t, approver.Get("/approvals").Text("main"), "same:1")

	s.byHand("apart", 3000)
	apart := s.sends("held_by_lookalike", "apart:1")
	require.Contains(t, s.callSeparate(support, apart).Flash(), "An approver has been asked")
	s.Advance(time.Hour)
	require.Empty(t, s.Provider.Writes())
	require.Contains(t, approver.Get(apart.Proposal().Path()).Text("main"), sayWhy)
	approver.Approve(apart.Proposal())
	s.paidOn("apart", 3000, 3000)
}

func TestOneApproverAnswersForAllCausesAtOnce(t *testing.T) {
	s := openShop(t)
	approver := s.As(s.Approver)
	hold := func(payment string) apptest.Operation {
		s.answers("", s.post("send", s.order(payment+":1", 1000, sameRequest)))
		s.Provider.DropNextRequest()
		s.answers("unfinished", s.post("send", s.order(payment+":2", 500)))
		s.byHand(payment, 700)
		s.answers("held_by_lookalike", s.post("send", s.order(payment+":3", 1000, sameRequest, `"owner": "support@example.com"`)))
		return s.Operation(payment + ":3")
	}
	onItsPage, byTheQuestion := hold("page"), hold("question")
	s.heldFor(onItsPage, rules.MadeSinceAsked, rules.SameRequest, rules.LeftUnknown)
	require.Contains(t, approver.Get(onItsPage.Path()+"/link").Text("#separate"), "Separate: send")
	require.Contains(t, approver.Get("/approvals").Text("main"), "The same, or a separate one?")
	question := approver.Get(byTheQuestion.Proposal().Path())
	require.Equal(t, 3, question.Find("#hold .is-holding").Length())
	require.Regexp(t, "This is the same refund.*Separate: send", question.Text("main"))
	require.NotContains(t, s.As(s.Support).Get(byTheQuestion.Proposal().Path()).Text("main"), "Separate: send")

	approver.Do(onItsPage, rules.ActionRetry, url.Values{"separate": {"yes"}, "send": {"yes"}})
	approver.Approve(byTheQuestion.Proposal())

	s.paidOn("page", 1000, 700, 1000)
	s.paidOn("question", 1000, 700, 1000)
	require.Regexp(t, "Sample approver.*Answered the hold: it is a separate refund", s.As(s.Admin).Get("/admin/audit?kind=operation").Text("#audit-log"))
	require.Contains(t, approver.Get(onItsPage.Path()+"/record").Text("main"), "Held, and called separate by Sample approver.")
}

func TestTheAnswerLiftsNothingElse(t *testing.T) {
	s := openShop(t, apptest.Stripe(`approval_above: {EUR: "20.00"}`))
	s.byHand("anna", 3000)
	refund := s.sends("held_by_lookalike", "anna:1")

	s.callSeparate(s.As(s.Approver), refund)
	s.Advance(time.Hour)

	refund.Is(rules.AwaitingApproval, rules.NotSent)
	s.paidOn("anna", 3000)
	s.As(s.Approver2).Approve(refund.Proposal())
	s.paidOn("anna", 3000, 3000)
}

func TestForClaimedWorkTheAnswerLetsTheNextClaimThrough(t *testing.T) {
	s := openShop(t)
	s.byHand("anna", 3000)
	claim := s.order("anna:1", 3000)
	s.answers("held_by_lookalike", s.post("claim", claim))
	refund, approver := s.Operation("anna:1"), s.As(s.Approver)
	require.Contains(t, approver.Get(refund.Path()+"/link").Text("#separate"), "let the workflow make it")

	s.callSeparate(approver, refund)
	s.Advance(time.Hour)

	require.Empty(t, s.Provider.Writes())
	s.answers("", s.post("claim", claim))
}

func TestSeparateCoversOnlyWhatWasShown(t *testing.T) {
	s := openShop(t)
	approver := s.As(s.Approver)
	s.byHand("unseen", 3000)
	unseen := s.sends("held_by_lookalike", "unseen:1")
	first := unseen.Proposal()
	later := s.byHand("unseen", 3000)

	approver.Approve(first)

	require.Contains(t, approver.Open(unseen).Text("#hold .is-holding"), later)
	s.heldFor(unseen, rules.SameAmount)
	require.NotEqual(t, first.ID, unseen.Proposal().ID)

	s.sends("", "stale:1", sameRequest)
	stale := s.sends("held_by_twin", "stale:2", sameRequest)
	shown, question := approver.Open(stale).Version(), stale.Proposal()
	s.excludeAs(rules.SettledAnotherWay, s.sends("held_by_twin", "stale:3", sameRequest))

	require.Equal(t, http.StatusConflict, approver.Do(stale, rules.ActionRetry, url.Values{"separate": {"yes"}, "version": {shown}, "send": {"yes"}}).Status)
	require.Equal(t, http.StatusConflict, approver.Approve(question).Status)
	s.Advance(time.Hour)
	require.Len(t, s.Provider.Writes(), 1)
}

func TestARejectedQuestionStopsItEvenOnceTheHoldHasEnded(t *testing.T) {
	s := openShop(t)
	lookalike := s.byHand("anna", 3000)
	refund := s.sends("held_by_lookalike", "anna:1")

	s.As(s.Approver).Post(refund.Proposal().Path()+"/reject", url.Values{"reason": {"Ask the customer first."}})
	require.Regexp(t, "was rejected by Sample approver.*Ask the customer first", s.As(s.Support).Open(refund).Text("#stopped"))
	require.NoError(t, s.Provider.FailRefund(lookalike, "declined"))
	s.Advance(week)

	require.Equal(t, models.ProposalRejected, refund.Proposal().Status, "it is not asked again")
	s.paidOn("anna")
	s.must(s.retry(refund))
	s.paidOn("anna", 3000)
}

func TestADuplicateShowsItsTwinsOutcomeAndReopensIfThatEndsUnpaid(t *testing.T) {
	s := openShop(t)
	support := s.As(s.Support)
	duplicateOf := func(original apptest.Operation, key string) apptest.Operation {
		s.post("send", s.order(key, 3000, sameRequest))
		duplicate := s.Operation(key)
		s.callSame(support, duplicate, original.ID.String())
		duplicate.Is(rules.Excluded, rules.NotSent)
		return duplicate
	}
	paid := s.sends("", "paid:1", sameRequest)
	ofPaid := duplicateOf(paid, "paid:2")
	require.Contains(t, support.Open(ofPaid).Headline(), "This is the same refund as another operation's, which went through")
	require.Contains(t, support.Open(ofPaid).Text("#original"), "paid:1")
	require.Contains(t, support.Open(paid).Text("#payment"), "Its duplicate, not sent")
	require.Contains(t, support.Get(ofPaid.Path()+"/record").Text("main"), "Excluded as a duplicate of paid:1.")
	require.Contains(t, s.answers("closed", s.post("send", s.order("paid:2", 3000))).Field("detail"), "which went through")
	s.heldFor(s.sends("held_by_twin", "paid:3", sameRequest), rules.SameRequest)

	fails := s.strands(sandbox.StayPending(), "fails:1", sameRequest)
	ofFailed := duplicateOf(fails, "fails:2")
	closes := s.strands(sandbox.DropRequest(), "closes:1", sameRequest)
	ofClosed := duplicateOf(closes, "closes:2")
	require.NoError(t, s.Provider.FailRefund(fails.Row().ProviderID, "declined"))
	s.Advance(time.Hour)
	ofClosed.Is(rules.Excluded, rules.NotSent)
	s.excludeAs(rules.Withdrawn, closes)
	s.Advance(time.Hour)

	ofPaid.Is(rules.Excluded, rules.NotSent)
	ofFailed.Is(rules.ReadyToRetry, rules.NotSent)
	ofClosed.Is(rules.ReadyToRetry, rules.NotSent)
	s.paidOn("fails")
	s.paidOn("closes")

	s.must(s.retry(ofFailed))
	s.Work()
	s.heldFor(fails, rules.CalledTheSame)
	s.paidOn("fails", 3000)
}

func TestAnOperationThatMayHavePaidIsADuplicateOnlyWithAnApprover(t *testing.T) {
	s := openShop(t)
	original := s.sends("", "anna:1", sameRequest)
	s.answers("", s.post("report", s.order("anna:2", 3000, sameRequest, `"attempts": [{"error": "timeout"}]`)))
	reported := s.Operation("anna:2")

	require.Contains(t, s.callSame(s.As(s.Support), reported, original.ID.String()).Flash(), "An approver has been asked")
	reported.Is(rules.AwaitingApproval, rules.Unknown)
	s.must(s.approve(reported))

	reported.Is(rules.Excluded, rules.Unknown)
	s.paidOn("anna", 3000)
}
