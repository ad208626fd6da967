package rules_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
)

var cleanUp = rules.Compensation{Name: "clean-up", Undoes: true, Removes: true, ByReference: true}

func onlyCleanup(s *story)  { s.contract.Compensations = []rules.Compensation{cleanUp} }
func otherAccount(s *story) { s.Route.Account = "other" }

// mayCleanUp is about the call. One that is out of reach is offered as a task instead.
func (s *story) mayCleanUp() bool {
	offer := s.as(support).Offers[0]
	return offer.Permission.Possible() && !offer.OutOfReach
}

func (s *story) cleanedUp(state rules.State, outcome rules.Outcome) *story {
	s.followedUp(cleanUp, "", state, outcome)
	s.Followups[len(s.Followups)-1].Cleanup = true
	return s
}

func TestACleanupIsOfferedOnlyWhereTheCallWent(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]*story{
		"an open call":           refund(onlyCleanup).sent(noAnswer).settled(),
		"an unconfirmed success": refund(onlyCleanup).reported(success(applied("re_1"))).settled(),
		"a known effect":         refund(onlyCleanup).sent(success(applied("re_1"))),
	} {
		require.True(t, s.mayCleanUp(), name)
		require.False(t, s.with(otherAccount).mayCleanUp(), name)
		require.True(t, s.checked(applied("re_1")).mayCleanUp(), "%s, once a check has found it there", name)
	}
}

func TestAProposedCleanupLapsesWhenTheDestinationMoves(t *testing.T) {
	t.Parallel()
	ofUnknown := rules.Ask{Kind: rules.ActionCompensate, Compensation: rules.AskedCompensation{Compensation: cleanUp, Target: rules.Target{Cleanup: true}}}
	for name, s := range map[string]*story{
		"an open call":   refund(onlyCleanup).sent(noAnswer).settled().asked(ofUnknown),
		"a known effect": refund(onlyCleanup).sent(success(applied("re_1"))).proposedTo(cleanUp, "re_1"),
	} {
		require.Empty(t, s.verdict().Proposals["proposal"].Lapsed, name)
		require.Contains(t, said(s.with(otherAccount).verdict().Proposals["proposal"].Lapsed), "account", name)
	}
}

func TestAnEffectThatFailsUnderABlindUndoIsNotReplaced(t *testing.T) {
	t.Parallel()
	replacement := func(undo rules.Compensation, id string, state rules.State, outcome rules.Outcome) rules.Permission {
		return refund(onlyCleanup).sent(success(pending(id))).followedUp(undo, id, state, outcome).
			checked(failed("re_1")).freshKey().send(support)
	}

	require.Equal(t, rules.IsClosed, replacement(cleanUp, "re_1", rules.Queued, rules.Unknown).Obstacle)
	require.Equal(t, rules.IsClosed, replacement(chargeAgain, "", rules.InReview, rules.NotSent).Obstacle)
	require.Equal(t, rules.Allowed, replacement(cleanUp, "re_1", rules.Excluded, rules.NotApplied).Mode)
	require.Equal(t, rules.Allowed, replacement(cancel, "re_1", rules.Queued, rules.Unknown).Mode)
}

func TestAnEffectThatOnlyAPersonFoundMayLackTheReference(t *testing.T) {
	t.Parallel()
	found := func(reply rules.Reply, by rules.Source) *story {
		return refund(onlyCleanup).reported(reply).settled().saw(by, applied("re_1"))
	}

	require.True(t, found(noAnswer, rules.FromEvent).mayCleanUp())
	require.False(t, found(noAnswer, rules.FromFinding).checked(applied("re_1")).mayCleanUp(), "a check reads it by the id that the person gave")
	require.False(t, found(keyMismatch, rules.FromEvent).mayCleanUp())
	require.False(t, refund(onlyCleanup).saw(rules.FromEvent, applied("re_1")).mayCleanUp(), "no call was made")
	byHand := refund(onlyCleanup).sent(noAnswer).settled().metLookalike(applied("re_1")).saw(rules.FromCheck, applied("re_1"))
	require.False(t, byHand.mayCleanUp(), "a check showed it without the reference")
}

func TestAnEffectReadByTheIDOfACallWithoutTheReferenceMayLackIt(t *testing.T) {
	t.Parallel()
	s := refund(onlyCleanup).reported(success(applied("re_1"))).decided(rules.DecidedDescribed).checked(applied("re_1"))

	require.Equal(t, rules.Applied, s.verdict().Outcome)
	require.False(t, s.mayCleanUp())
}

func TestOnlyItsTargetMakesAnUndoACleanup(t *testing.T) {
	t.Parallel()
	lost := func() *story { return refund(onlyCleanup, noKeys).sent(noAnswer).settled() }
	cleaned := lost().cleanedUp(rules.Resolved, rules.Applied)
	undone := lost().cleanedUp(rules.Excluded, rules.NotSent).checked(applied("")).compensated(cleanUp, "")

	require.Equal(t, rules.Compensated, cleaned.saw(rules.FromEvent, applied("re_2")).verdict().State)
	require.Equal(t, rules.Compensated, undone.verdict().State)
	require.NotContains(t, undone.explanation().ForCaller, "by reference")
}

func TestAnApprovedCleanupOutdatesAForm(t *testing.T) {
	t.Parallel()
	s := refund(onlyCleanup, noLookup, noKeys).sent(noAnswer).settled()
	before := s.verdict()

	after := s.cleanedUp(rules.Queued, rules.NotSent).verdict()

	require.Equal(t, before.State, after.State)
	require.NotEqual(t, before.Version, after.Version)
}

func TestACleanupThatWasStoredUpToSchema19IsReadAsOne(t *testing.T) {
	t.Parallel()
	const stored = `{"kind": "compensate", "compensation": {"name": "clean-up", "title": "Clean up", "undoes": true, "removes": true,
		"approvals": 1, "cleanup": true, "summary": "DELETE /jobs?reference=1042"}}`
	var ask rules.Ask
	require.NoError(t, json.Unmarshal([]byte(stored), &ask))
	written, err := json.Marshal(ask)
	require.NoError(t, err)
	require.JSONEq(t, stored, string(written))

	s := refund(onlyCleanup).sent(noAnswer).settled().asked(ask)
	require.True(t, s.as(approver).Proposals["proposal"].Decide.Possible())

	s.Proposals, s.Followups = nil, []rules.Followup{{AskedCompensation: ask.Compensation, Seq: s.next(), State: rules.Resolved, Outcome: rules.Applied}}
	require.Equal(t, rules.Compensated, s.decided("cleanup", "clean-up").verdict().State)
}
