package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/rules"
)

// maySend and mayNotSend make a check that finds nothing, then ask for a person's send.
func (all stories) maySend(t *testing.T) {
	t.Helper()
	all.each(t, func(t *testing.T, s *story) {
		send := s.checkedIfPossible().send(support)
		assert.Equal(t, rules.Allowed, send.Mode, send.Reason)
		assert.NotEmpty(t, send.Reason)
	})
}

func (all stories) mayNotSend(t *testing.T, want rules.Obstacle) {
	t.Helper()
	all.each(t, func(t *testing.T, s *story) {
		send := s.checkedIfPossible().send(support)
		assert.Equal(t, rules.Blocked, send.Mode)
		assert.Equal(t, want, send.Obstacle)
		assert.NotEmpty(t, send.Reason)
	})
}

func (s *story) checkedIfPossible() *story {
	if !s.contract.Lookup.Available {
		return s
	}
	return s.checked()
}

func policyDoubt(s *story) {
	s.PolicyDoubt = &rules.PolicyDoubt{Edition: "2", Version: "2", Changed: true}
}

func neighbour(s *story) {
	s.Relatives = []rules.Relative{{Provenance: rules.Provenance{ID: "op_2", Key: "request-1043:refund"}, Outcome: rules.Unknown, UnknownFrom: start}}
}

func TestASendNeedsAnOpenEligibleOperationWhoseTurnHasCome(t *testing.T) {
	t.Parallel()
	stories{"excluded": refund().excluded(), "undone": refund().sent(success(pending("re_1"))).compensated(cancel, "re_1")}.mayNotSend(t, rules.IsClosed)
	stories{"declined": refund().declined(), "declined, then reopened by evidence": refund().declined().reopened()}.mayNotSend(t, rules.Ineligible)
	stories{"a new policy": refund(policyDoubt), "an older override": refund(policyDoubt).decided(rules.DecidedPolicy, "1")}.mayNotSend(t, rules.PolicyChanged)
	stories{"a step to come": refund(after("", "")), "a pending step": refund(after(rules.Checking, rules.Pending))}.mayNotSend(t, rules.StepWaiting)
	stories{"an excluded step": refund(after(rules.Excluded, rules.Unknown)), "an undone step": refund(after(rules.Compensated, rules.Applied))}.mayNotSend(t, rules.StepFailed)
	stories{"paused": refund(paused)}.mayNotSend(t, rules.IsPaused)
	stories{"an attempt is out": refund().calling().wait(timeout - time.Nanosecond)}.mayNotSend(t, rules.AttemptOut)
	stories{"a bad payload": refund(malformed)}.mayNotSend(t, rules.NeedsRepair)
	stories{"no destination": refund(func(s *story) { s.contract = rules.Contract{} })}.mayNotSend(t, rules.NoDestination)
	stories{"a task": refund(manualTask)}.mayNotSend(t, rules.Irrelevant)
	stories{
		"reopened":              refund().excluded().reopened(),
		"reinstated":            refund().declined().decided(rules.DecidedReinstate),
		"the policy overridden": refund(policyDoubt).decided(rules.DecidedPolicy, "2"),
		"the step applied":      refund(after(rules.Resolved, rules.Applied)),
		"the attempt lapsed":    refund().calling().wait(timeout),
	}.maySend(t)
}

func TestNothingIsSentBesideALiveEffect(t *testing.T) {
	t.Parallel()
	stories{
		"applied":       refund().sent(success(applied("re_1"))),
		"pending":       refund().sent(success(pending("re_1"))),
		"only reported": refund().reported(success(applied("re_1"))).settled(),
		"reopened":      refund().sent(success(applied("re_1"))).reopened(),
	}.mayNotSend(t, rules.HasEffect)
}

func TestAFailureStoredUnderTheKeyNeedsANewRevision(t *testing.T) {
	t.Parallel()
	stored400 := invalid
	stored400.KeySpent = true
	stories{
		"a failed effect": refund().sent(success(failed("re_1"))),
		"a stored 400":    refund().sent(stored400),
		"a stored 500":    refund().sent(stored500).settled().foundAbsent(),
		"a key mismatch":  refund().sent(keyMismatch).settled().checked(),
	}.each(t, func(t *testing.T, s *story) {
		assert.Equal(t, rules.SpentKey, s.checked().send(support).Obstacle)
		assert.True(t, s.verdict().KeySpent)
		assert.Equal(t, rules.Proposes, s.as(support).Actions[rules.ActionRetry].Mode)
		assert.Equal(t, rules.FreshKeyIsNew, s.as(support).Actions[rules.ActionRetry].Reason)
		assert.Equal(t, rules.Allowed, s.freshKey().checked().send(support).Mode)
	})
}

func TestANewRevisionNeedsNoOpenAttemptAndNoLiveEffect(t *testing.T) {
	t.Parallel()
	stories{
		"an open attempt":    refund().sent(stored500).settled(),
		"an attempt out":     refund().sent(success(failed("re_1"))).calling(),
		"a live effect":      refund().sent(stored500).checked(pending("re_1")),
		"a reported success": refund().sent(success(failed("re_1"))).reported(success(applied("re_2"))),
		"a lookalike":        refund().sent(success(failed("re_1"))).metLookalike(applied("re_9")),
		"a good key":         refund().sent(busy),
	}.each(t, func(t *testing.T, s *story) {
		assert.NotEqual(t, rules.FreshKeyIsNew, s.as(support).Actions[rules.ActionRetry].Reason)
	})
}

func TestASendFollowsACheckMadeForIt(t *testing.T) {
	t.Parallel()
	assert.Equal(t, rules.NotChecked, refund().checked().as(support).Send.Obstacle, "made for something else")
	assert.Equal(t, rules.NotChecked, refund().checked().sent(busy).send(support).Obstacle, "made for the last send")
	assert.Equal(t, rules.NotChecked, refund().checked().checkFailed().send(support).Obstacle)
	assert.Equal(t, rules.HasLookalike, refund().metLookalike(applied("re_9")).send(support).Obstacle)
	assert.Equal(t, rules.Allowed, refund(noLookup).sent(busy).send(support).Mode)
}

func TestAFirstSendSkipsTheCheckOnlyWhereReadsAreScarce(t *testing.T) {
	t.Parallel()
	scarce := func(s *story) { s.contract.Lookup.SkipsFirst = true }
	assert.Equal(t, rules.NotChecked, refund(atIntake).verdict().Send.Obstacle)
	assert.Equal(t, rules.NotChecked, refund(atIntake).verdict().Claim.Obstacle)
	assert.Equal(t, rules.NotChecked, refund(atIntake).checkFailed().as(support).Send.Obstacle)
	assert.Equal(t, rules.Allowed, refund(atIntake).checked().verdict().Send.Mode)
	assert.Equal(t, rules.Allowed, refund(atIntake).checkedSo(func(c *rules.Check) { c.Failure, c.NothingToSeek = "no reference", true }).verdict().Send.Mode)
	assert.Equal(t, rules.Allowed, refund(atIntake, scarce).verdict().Send.Mode)
	assert.Equal(t, rules.NotChecked, refund(atIntake, scarce, limit(5000)).verdict().Send.Obstacle, "a limit needs the payment's currency")
	assert.Equal(t, rules.NotChecked, refund(atIntake, scarce).reported(busy).as(support).Send.Obstacle)
	assert.Equal(t, rules.HasLookalike, refund(atIntake).metLookalike(applied("re_9")).verdict().Send.Obstacle)
}

func TestAFindingAllowsOneSendWhileTheLookupIsFailing(t *testing.T) {
	t.Parallel()
	s := refund().sent(noAnswer).settled().foundAbsent().checkFailed()
	assert.Equal(t, rules.Allowed, s.send(support).Mode)
	assert.Equal(t, rules.NotChecked, s.sent(busy).checkFailed().send(support).Obstacle)

	s = refund().sent(noAnswer).settled().metLookalike(applied("re_9")).foundAbsent().checkFailed()
	assert.Equal(t, rules.HasLookalike, s.send(support).Obstacle)
}

func TestAnAmountAboveTheLimitNeedsApproval(t *testing.T) {
	t.Parallel()
	stories{
		"one cent above":           refund(limit(2999)),
		"no amount":                refund(limit(5000), func(s *story) { s.Revisions[0].Amount = nil }),
		"a full refund, no limit":  refund(func(s *story) { s.Revisions[0].Unbounded = true }),
		"an unlisted currency":     refund(limit(5000), currency("USD"), func(s *story) { s.Revisions[0].Amount.Currency = "USD" }),
		"an unconfirmed currency":  refund(limit(5000), currency("")),
		"brought in by a person":   refund(byPerson),
		"brought in, above it":     refund(byPerson, limit(2999)),
		"an older revision signed": refund(limit(2999)).decided(rules.DecidedAmount).freshKey(),
	}.mayNotSend(t, rules.AboveLimit)
	stories{
		"at the limit":               refund(limit(3000)),
		"brought in, within it":      refund(byPerson, limit(3000)),
		"brought in, and approved":   refund(byPerson).decided(rules.DecidedAmount),
		"brought in, with no amount": refund(byPerson, func(s *story) { s.Revisions[0].Amount = nil }),
		"approved":                   refund(limit(2999)).decided(rules.DecidedAmount),
		"a currency in the payload":  refund(limit(3000), currency(""), func(s *story) { s.Revisions[0].CurrencyInPayload = true }),
	}.maySend(t)
}

func TestARequestThatDoesNotSuitItsPaymentWaitsForARepair(t *testing.T) {
	t.Parallel()
	unknownPayment := func(c *rules.Check) { c.Failure, c.UnknownPayment = "no such charge", true }
	stories{
		"another currency":       refund(currency("HUF")).checked(),
		"with a limit":           refund(limit(5000), currency("KWD")).checked(),
		"although approved":      refund(currency("HUF")).decided(rules.DecidedAmount).checked(),
		"a payment that is none": refund().checkedSo(unknownPayment),
	}.each(t, func(t *testing.T, s *story) {
		assert.Equal(t, rules.NeedsRepair, s.send(support).Obstacle)
		assert.Equal(t, rules.NeedsRepair, s.verdict().Claim.Obstacle)
		assert.Equal(t, rules.AwaitingRepair, s.verdict().State)
		assert.Equal(t, rules.ActionRevise, s.verdict().Suggested)
	})
	stories{
		"the same currency":       refund(currency("EUR")),
		"no currency named":       refund(currency("HUF"), func(s *story) { s.Revisions[0].Amount.Currency = "" }),
		"a payment found at last": refund().checkedSo(unknownPayment),
	}.maySend(t)
}

func TestAStepThatHasNotArrivedByTheDeadlineGoesToAPerson(t *testing.T) {
	t.Parallel()
	due := func(s *story) { s.DueAt = start.Add(day) }
	assert.Equal(t, start.Add(day), refund(due, after("", "")).verdict().WakeAt)
	stories{
		"not yet due":    refund(due, after("", "")).wait(day - time.Second),
		"it has arrived": refund(due, after(rules.Checking, rules.Pending)).wait(day),
	}.haveState(t, rules.Queued)
	stories{"due": refund(due, after("", "")).wait(day)}.haveState(t, rules.InReview)
}

func TestOnlyItsWorkflowRepeatsAClaimedCallWithoutCredentials(t *testing.T) {
	t.Parallel()
	s := refund(noLookup, automatic, func(s *story) { s.Claimed, s.contract.NoCredentials = true, true }).sent(busy).wait(time.Minute)

	assert.Equal(t, rules.WorkflowCalls, s.send(worker).Obstacle)
	assert.Equal(t, rules.WorkflowCalls, s.as(support).Actions[rules.ActionRetry].Obstacle)
	assert.Equal(t, rules.Allowed, s.verdict().Claim.Mode)
	assert.Equal(t, rules.Allowed, s.with(stopped).as(support).Actions[rules.ActionRetry].Mode, "a person can still release it")
	assert.Equal(t, rules.WorkflowCalls, s.send(support).Obstacle)
}

func TestACurrencyThatAFailingLookupCannotConfirmCanStillBeApproved(t *testing.T) {
	t.Parallel()
	s := refund(limit(5000), currency("")).reported(noAnswer).settled().checkFailed().foundAbsent().checkFailed()

	assert.Equal(t, rules.AboveLimit, s.send(support).Obstacle)
	assert.Equal(t, rules.Proposes, s.as(support).Actions[rules.ActionRetry].Mode)
	assert.Equal(t, rules.Allowed, s.decided(rules.DecidedAmount).checkFailed().send(support).Mode)
}

func TestWorkForAPersonIsNeverSentByTheInbox(t *testing.T) {
	t.Parallel()
	s := refund(personOnly, automatic).checked()
	assert.Equal(t, rules.NotAutomatic, s.send(worker).Obstacle)
	assert.Equal(t, rules.Allowed, s.send(support).Mode)
}

func TestAnUnknownNeighbourStopsASendUntilItIsAgreedToBeSeparate(t *testing.T) {
	t.Parallel()
	stories{"not agreed": refund(neighbour), "agreed for another": refund(neighbour).decided(rules.DecidedSeparate, "op_3")}.mayNotSend(t, rules.HasRelative)
	stories{"agreed": refund(neighbour).decided(rules.DecidedSeparate, "op_2")}.maySend(t)
}

func TestOneProposalNamesEverythingThatAnApproverMustWaive(t *testing.T) {
	t.Parallel()
	verdict := refund(limit(1), neighbour, policyDoubt).as(support)

	assert.Equal(t, rules.Proposes, verdict.Actions[rules.ActionRetry].Mode)
	assert.NotEmpty(t, verdict.Waivers.Amount)
	assert.Equal(t, "2", verdict.Waivers.Policy)
	assert.Len(t, verdict.Waivers.Separate, 1)
}

func TestARefundOfAllThatIsLeftNeedsApprovalWithoutALimit(t *testing.T) {
	t.Parallel()
	s := refund(func(s *story) { s.Revisions[0].Amount, s.Revisions[0].Unbounded = nil, true }).checked()

	assert.Equal(t, rules.AboveLimit, s.send(support).Obstacle)
	assert.Equal(t, rules.Allowed, s.decided(rules.DecidedAmount).send(support).Mode)
}

func TestAnUnknownOperationWhosePaymentMayBeTheSameStopsASend(t *testing.T) {
	t.Parallel()
	s := refund(func(s *story) { s.MaybeRelatives = []rules.Relative{{Provenance: rules.Provenance{ID: "other"}}} }).checked()

	assert.Equal(t, rules.HasRelative, s.send(support).Obstacle)
	assert.Equal(t, rules.Allowed, s.decided(rules.DecidedSeparate, "other").send(support).Mode)
}

func TestARepairWaitsUntilAReportedSuccessIsRuledOut(t *testing.T) {
	t.Parallel()
	s := refund().reported(success(applied("re_1"))).settled()

	assert.Equal(t, rules.HasEffect, s.as(support).Actions[rules.ActionRevise].Obstacle)
	assert.Equal(t, rules.Proposes, s.foundAbsent().as(support).Actions[rules.ActionRevise].Mode)
}

func TestNothingIsClaimedUnderAFormerName(t *testing.T) {
	t.Parallel()
	s := refund(func(s *story) { s.contract, s.Claimed = s.contract.ForFormerName(), true }).checked()
	s.Occasion = rules.JustChecked

	assert.Equal(t, rules.NoDestination, s.verdict().Claim.Obstacle)
}

func TestWhatTheProvidersExportListsIsNeverSent(t *testing.T) {
	t.Parallel()
	s := refund(func(s *story) { s.AlreadyMade = true }).checked()

	assert.Equal(t, rules.Blocked, s.send(support).Mode)
	assert.Equal(t, rules.Blocked, s.verdict().Claim.Mode)
}
