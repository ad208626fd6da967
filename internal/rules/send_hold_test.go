package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/rules"
)

func euros(minor int64) *rules.Amount { return &rules.Amount{Minor: minor, Currency: "EUR"} }

// byHand is a refund that carries no key.
func byHand(minor int64, madeAt time.Time) rules.Effect {
	return rules.Effect{ID: "re_9", Status: rules.EffectApplied, Amount: euros(minor), CreatedAt: madeAt}
}

func askedAtGiven(s *story) { s.AskedAtGiven = true }
func improvised(s *story)   { s.KeyImprovised = true }
func holdsTwins(s *story)   { s.contract.HoldsTwins = true }

// beside puts another operation on the payment: a refund of EUR 30, made a year ago, as the changes leave it.
func beside(changes ...func(*story, *rules.Relative)) func(*story) {
	return func(s *story) {
		other := rules.Relative{
			Provenance: rules.Provenance{ID: "op_2", Key: "other"},
			State:      rules.Resolved, Outcome: rules.Applied, Amount: euros(3000), PaidAt: start.Add(-365 * day),
		}
		for _, change := range changes {
			change(s, &other)
		}
		s.Relatives = append(s.Relatives, other)
	}
}

func sameRequest(s *story, r *rules.Relative) { s.RequestID, r.RequestID = "request-1", "request-1" }
func metStuck(_ *story, r *rules.Relative)    { r.MetStuck = true }
func smaller(_ *story, r *rules.Relative)     { r.Amount = euros(500) }
func byAgent(_ *story, r *rules.Relative)     { r.KeyImprovised = true }
func justNow(_ *story, r *rules.Relative)     { r.PaidAt = start }
func paidByBank(_ *story, r *rules.Relative) {
	r.State, r.Outcome, r.PaidOtherwise = rules.Excluded, rules.NotSent, true
}

func standing(state rules.State, outcome rules.Outcome) func(*story, *rules.Relative) {
	return func(_ *story, r *rules.Relative) { r.State, r.Outcome = state, outcome }
}

func steps(execution, step string) func(*story, *rules.Relative) {
	return func(s *story, r *rules.Relative) {
		s.Execution, s.Step, r.Execution, r.Step = "7", "refund", execution, step
	}
}

func (all stories) areHeldFor(t *testing.T, want rules.Ground) {
	t.Helper()
	all.each(t, func(t *testing.T, s *story) {
		verdict := s.verdict()
		if assert.Len(t, verdict.Holds, 1) {
			assert.Equal(t, want, verdict.Holds[0].Ground)
		}
		assert.Equal(t, rules.InReview, verdict.State)
		assert.Contains(t, []rules.Obstacle{rules.HasLookalike, rules.HasRelative}, s.send(support).Obstacle)
		assert.Contains(t, []rules.Obstacle{rules.HasLookalike, rules.HasRelative}, verdict.Claim.Obstacle)
	})
}

func (all stories) areNotHeld(t *testing.T) {
	t.Helper()
	all.each(t, func(t *testing.T, s *story) {
		assert.Empty(t, s.verdict().Holds)
		if len(s.Checks) == 0 {
			s.checked()
		}
		assert.Equal(t, rules.Allowed, s.send(support).Mode)
	})
}

func TestALookalikeHoldsIfItMayBeThisRequest(t *testing.T) {
	t.Parallel()
	longAgo, near, gone := start.Add(-365*day), byHand(500, start.Add(-365*day)), byHand(3000, start)
	near.Near, gone.Status = true, rules.EffectFailed
	stories{"however old": refund().metLookalike(byHand(3000, longAgo))}.areHeldFor(t, rules.SameAmount)
	stories{"a lost reply": refund().sent(noAnswer).metLookalike(byHand(500, longAgo))}.areHeldFor(t, rules.AttemptOpen)
	stories{"however late": refund().sent(noAnswer).settled().metLookalike(near)}.areHeldFor(t, rules.NearReference)
	stories{
		"its amount": refund().metLookalike(rules.Effect{ID: "re_9", Status: rules.EffectPending, CreatedAt: longAgo}),
		"its time":   refund().metLookalike(byHand(500, time.Time{})),
	}.areHeldFor(t, rules.Unmeasured)
	stories{
		"seven days before":  refund().metLookalike(byHand(500, start.Add(-7*day))),
		"in the same second": refund(askedAtGiven, func(s *story) { s.AskedAt = start.Add(time.Second / 2) }).metLookalike(byHand(500, start)),
	}.areHeldFor(t, rules.MadeSinceAsked)
	stories{
		"more than seven days before": refund().metLookalike(byHand(500, start.Add(-7*day-time.Second))),
		"before the customer asked":   refund(askedAtGiven).metLookalike(byHand(500, start.Add(-time.Second))),
		"failed since":                refund().metLookalike(byHand(3000, start)).metLookalike(gone),
		"called separate":             refund().metLookalike(byHand(3000, start)).decided(rules.DecidedUnrelated, "re_9"),
		"another operation's by now":  refund(func(s *story) { s.Taken = []string{"re_9"} }).metLookalike(byHand(3000, start)),
	}.areNotHeld(t)
}

func TestAnOperationWhoseKeyNoWorkflowChoseHoldsAsALookalikeWould(t *testing.T) {
	t.Parallel()
	stories{
		"live":      refund(beside(byAgent)),
		"in flight": refund(beside(byAgent, standing(rules.InFlight, rules.Unknown))),
		"by bank":   refund(beside(byAgent, paidByBank)),
	}.areHeldFor(t, rules.SameAmount)
	stories{"smaller": refund(beside(byAgent, smaller, justNow))}.areHeldFor(t, rules.MadeSinceAsked)
	stories{
		"smaller and old": refund(beside(byAgent, smaller)),
		"not sent":        refund(beside(byAgent, standing(rules.ReadyToRetry, rules.NotApplied))),
		"a workflow's":    refund(beside(smaller, justNow)),
	}.areNotHeld(t)
}

func TestATwinHoldsWhereItMayBeTheSameRequest(t *testing.T) {
	t.Parallel()
	stories{
		"applied":               refund(beside(sameRequest)),
		"pending":               refund(beside(sameRequest, standing(rules.Checking, rules.Pending))),
		"in flight":             refund(beside(sameRequest, standing(rules.InFlight, rules.Unknown))),
		"waiting on a proposal": refund(beside(sameRequest, standing(rules.AwaitingApproval, rules.NotSent))),
		"by bank":               refund(beside(sameRequest, paidByBank)),
		"with no lookup":        refund(noLookup, beside(sameRequest)),
		"of all that is left":   refund(beside(sameRequest, func(_ *story, r *rules.Relative) { r.Amount, r.Unbounded = nil, true })),
		"one step":              refund(beside(sameRequest, steps("7", "refund"))),
		"an unnamed step":       refund(beside(sameRequest, steps("7", ""))),
		"another execution":     refund(beside(sameRequest, steps("8", "goodwill"))),
	}.areHeldFor(t, rules.SameRequest)
	stories{"stuck": refund(beside(metStuck))}.areHeldFor(t, rules.ArrivedStuck)
	stories{"even if lifted": refund(improvised, beside(steps("7", "goodwill")))}.areHeldFor(t, rules.KeyImprovised)
	stories{"even if lifted": refund(holdsTwins, beside(steps("7", "goodwill")))}.areHeldFor(t, rules.TwinsHeld)
	stories{"its duplicate": refund(beside(func(s *story, r *rules.Relative) { r.DuplicateOf = s.ID }))}.areHeldFor(t, rules.CalledTheSame)
	stories{
		"any other twin":        refund(beside()),
		"another amount":        refund(holdsTwins, beside(sameRequest, smaller)),
		"refused":               refund(holdsTwins, beside(standing(rules.ReadyToRetry, rules.NotApplied))),
		"undone":                refund(holdsTwins, beside(standing(rules.Compensated, rules.Applied))),
		"its original":          refund(holdsTwins, beside(func(s *story, r *rules.Relative) { s.Parent = r.ID })),
		"its compensation":      refund(holdsTwins, beside(func(s *story, r *rules.Relative) { r.Parent = s.ID })),
		"called separate here":  refund(holdsTwins, beside()).decided(rules.DecidedSeparate, "op_2"),
		"called separate there": refund(holdsTwins, beside(func(_ *story, r *rules.Relative) { r.CalledSeparate = true })),
	}.areNotHeld(t)
	assert.Equal(t, []string{"op_2"}, refund(beside()).verdict().Twins)
}

func TestEitherOfAPairCanLiftItsHold(t *testing.T) {
	t.Parallel()
	lifted := stories{}
	for name, lift := range map[string]func(*story, *rules.Relative){
		"two steps":         steps("7", "goodwill"),
		"this one is after": func(s *story, r *rules.Relative) { s.After = []string{r.Key} },
		"that one is after": func(s *story, r *rules.Relative) { r.After = []string{s.Key} },
		"this one says so":  func(s *story, _ *rules.Relative) { s.Separate = true },
		"that one says so":  func(_ *story, r *rules.Relative) { r.Separate = true },
	} {
		lifted[name] = refund(beside(sameRequest, metStuck, lift))
	}
	lifted.areNotHeld(t)
	stories{"but not of an unknown one": refund(neighbour, func(s *story) { s.Separate = true })}.areHeldFor(t, rules.LeftUnknown)
}

func TestTheQuestionLastsAsLongAsWhatItShowed(t *testing.T) {
	t.Parallel()
	asked := func() *story {
		s := refund(limit(1), beside(sameRequest)).metLookalike(byHand(3000, start))
		question := s.verdict().Separation
		question.Question = true
		return s.asked(question)
	}
	lapsed := func(s *story) string { return said(s.verdict().Proposals["proposal"].Lapsed) }

	assert.Equal(t, rules.Ask{
		Kind: rules.ActionRetry, Separates: true, Send: true, Unrelated: []string{"re_9"}, Waivers: rules.Waivers{Separate: []rules.Neighbour{{ID: "op_2", Key: "other"}}},
	}, asked().verdict().Separation, "it does not approve the amount")
	assert.Equal(t, rules.InReview, asked().verdict().State)
	assert.Empty(t, lapsed(asked().wait(30*day)))
	assert.Empty(t, lapsed(asked().checked()), "one of its causes remains")
	assert.NotEmpty(t, lapsed(asked().metLookalike(applied("re_8"))))

	ended := asked().checked().with(func(s *story) { s.Relatives = nil })
	assert.NotEmpty(t, lapsed(ended))
	assert.False(t, ended.verdict().Stopped)
	assert.NotEqual(t, refund(beside(sameRequest)).verdict().Version, refund(beside(sameRequest), beside(sameRequest)).verdict().Version)
}

func TestAHoldThatAPersonEndedByStoppingTheTwinSendsNothing(t *testing.T) {
	t.Parallel()
	next := func(twin func(*story, *rules.Relative)) rules.Task {
		return refund(func(s *story) { s.WasHeld = true }, beside(sameRequest, twin)).verdict().Next.Task
	}
	assert.Equal(t, rules.TaskSend, next(standing(rules.InReview, rules.NotApplied)))
	assert.Empty(t, next(standing(rules.Excluded, rules.NotSent)))
	assert.Empty(t, next(standing(rules.Compensated, rules.Applied)))
	assert.Empty(t, next(func(_ *story, r *rules.Relative) {
		r.State, r.Outcome, r.CalledOff = rules.ReadyToRetry, rules.NotSent, true
	}))
}

func TestStoppingOneOfTwoThatWaitLeavesTheOtherToAPerson(t *testing.T) {
	t.Parallel()
	withdrawn := standing(rules.Excluded, rules.NotSent)

	assert.Empty(t, refund(beside(metStuck, withdrawn)).verdict().Next.Task)
	assert.Equal(t, rules.TaskSend, refund(beside(withdrawn)).verdict().Next.Task)
	assert.Equal(t, rules.TaskSend, refund(beside(metStuck, smaller, withdrawn)).verdict().Next.Task)
}

func TestWhatAnOperationOverpaidHoldsEveryOtherRefund(t *testing.T) {
	t.Parallel()
	paid := func(minor int64) *story {
		return refund(beside(smaller, standing(rules.InReview, rules.Mismatch), func(_ *story, r *rules.Relative) { r.Paid = euros(minor) }))
	}

	stories{"by this amount": paid(3500), "by this amount and another": paid(4200)}.areHeldFor(t, rules.Overpaid)
	stories{"underpaid": paid(100)}.areNotHeld(t)
}

func TestADuplicateRestsOnItsOriginalUntilThatEndsUnpaid(t *testing.T) {
	t.Parallel()
	duplicateOf := func(changes ...func(*story, *rules.Relative)) *story {
		s := refund(beside(changes...)).excluded()
		s.DuplicateOf, s.Decisions[0].DuplicateOf, s.Original = "op_2", "op_2", &s.Relatives[0]
		return s
	}
	stories{
		"applied":       duplicateOf(),
		"by bank":       duplicateOf(paidByBank),
		"still to send": duplicateOf(standing(rules.ReadyToRetry, rules.NotApplied)),
		"left unknown":  duplicateOf(standing(rules.Excluded, rules.Unknown)),
	}.haveState(t, rules.Excluded)
	stories{
		"failed":             duplicateOf(standing(rules.InReview, rules.NotApplied), func(_ *story, r *rules.Relative) { r.EffectFailed = true }),
		"excluded":           duplicateOf(standing(rules.Excluded, rules.NotApplied)),
		"a duplicate itself": duplicateOf(standing(rules.Excluded, rules.Unknown), func(_ *story, r *rules.Relative) { r.Duplicate = true }),
		"undone":             duplicateOf(standing(rules.Compensated, rules.Applied)),
	}.each(t, func(t *testing.T, s *story) { assert.True(t, s.verdict().Contradicted) })
}

func TestARerunIsHeldThroughAnEarlierRunThatRestsOnATwin(t *testing.T) {
	t.Parallel()
	earlier := func(change func(*rules.Relative)) *story {
		return refund(beside(), beside(sameRequest, standing(rules.InReview, rules.NotSent), func(_ *story, r *rules.Relative) {
			r.ID = "op_3"
			change(r)
		}))
	}

	stories{
		"held":      earlier(func(r *rules.Relative) { r.Held = true }),
		"duplicate": earlier(func(r *rules.Relative) { r.State, r.Duplicate = rules.Excluded, true }),
	}.areHeldFor(t, rules.SameRequest)
	stories{"neither": earlier(func(*rules.Relative) {})}.areNotHeld(t)
}

func TestWhatWasRepairedHoldsARerunOfWhatItFirstAskedFor(t *testing.T) {
	t.Parallel()
	repaired := func(changes ...func(*story, *rules.Relative)) *story {
		return refund(beside(append(changes, smaller)...), func(s *story) { s.Repaired, s.Relatives = s.Relatives, nil })
	}

	stories{"same request": repaired(sameRequest), "met stuck": repaired(metStuck)}.areHeldFor(t, rules.Repaired)
	stories{"another request": repaired(), "another step": repaired(sameRequest, steps("7", "other"))}.areNotHeld(t)
}

func TestAnotherAmountHidesNoRerun(t *testing.T) {
	t.Parallel()
	duplicate := beside(sameRequest, standing(rules.Excluded, rules.NotSent), func(_ *story, r *rules.Relative) {
		r.ID, r.Duplicate, r.DuplicateOf = "op_3", true, "op_2"
	})
	stories{"its earlier run was called the same": refund(beside(smaller), duplicate)}.areHeldFor(t, rules.CalledTheSame)

	repaired := refund(beside(sameRequest)).freshKey()
	repaired.Revisions[1].Amount = euros(2000)
	stories{"its own amount was repaired": repaired}.areHeldFor(t, rules.Repaired)
}
