package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
)

func refunded() *story { return refund().sent(success(applied("re_1"))) }

func refundedTwice() *story { return refunded().checked(applied("re_1"), applied("re_2")) }

// offered lists the compensations that support can propose, each with the effect that it would undo.
func (s *story) offered() []string {
	var names []string
	for _, offer := range s.as(support).Offers {
		if offer.Permission.Mode == rules.Proposes {
			names = append(names, offer.Name+":"+offer.EffectID)
		}
	}
	return names
}

func TestUndoingNeedsAConfirmedEffectAndOtherCompensationsDoNot(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []string{"cancel:re_1", "charge-again:re_1", "apologise:"}, refunded().offered())
	assert.Equal(t, []string{"apologise:"}, refund().sent(noAnswer).offered())
	assert.Equal(t, []string{"apologise:"}, refund().reported(success(applied("re_1"))).offered())
	assert.Equal(t, []string{"apologise:"}, refund().declined().offered())
}

func TestTheProvidersCancelIsOfferedOnlyWhileItAllowsIt(t *testing.T) {
	t.Parallel()
	s := refunded()
	s.contract.Compensations = []rules.Compensation{{Name: "cancel", Undoes: true, Removes: true, OnlyCancellable: true}}

	assert.Empty(t, s.offered())
	assert.NotEmpty(t, s.checked(rules.Effect{ID: "re_1", Status: rules.EffectPending, Cancellable: true}).offered())
}

func TestAnEffectIsUndoneOnlyOnce(t *testing.T) {
	t.Parallel()
	stories{
		"proposed":                  refunded().proposedTo(cancel, "re_1"),
		"under way":                 refunded().followedUp(cancel, "re_1", rules.Checking, rules.Unknown),
		"excluded while unknown":    refunded().followedUp(cancel, "re_1", rules.Excluded, rules.Unknown),
		"done":                      refunded().compensated(cancel, "re_1"),
		"done before it had an id":  refund().sent(success(applied(""))).compensated(chargeAgain, "").checked(applied("re_1")),
		"begun before it had an id": refund().sent(success(applied(""))).followedUp(chargeAgain, "", rules.InReview, rules.NotSent).checked(applied("re_1")),
	}.each(t, func(t *testing.T, s *story) { assert.Equal(t, []string{"apologise:"}, s.offered()) })
}

func TestAnAbandonedUndoMakesWayForAnother(t *testing.T) {
	t.Parallel()
	assert.Contains(t, refunded().followedUp(cancel, "re_1", rules.Excluded, rules.NotApplied).offered(), "charge-again:re_1")
}

func TestOnlyAConfirmedUndoEndsInCompensated(t *testing.T) {
	t.Parallel()
	stories{
		"removed":                 refunded().compensated(cancel, "re_1"),
		"removed, lookup lagging": refunded().compensated(cancel, "re_1").checked(applied("re_1")),
		"removed and seen to be":  refunded().compensated(cancel, "re_1").checked(failed("re_1")),
		"reversed another way":    refunded().compensated(chargeAgain, "re_1").wait(day).checked(applied("re_1")),
		"undone once reopened":    refunded().reopened().compensated(cancel, "re_1"),
		"after an older failure":  refund().sent(success(failed("re_0"))).freshKey().sent(success(applied("re_1"))).compensated(cancel, "re_1"),
	}.haveState(t, rules.Compensated)
	stories{
		"an undo proposed":   refunded().proposedTo(cancel, "re_1"),
		"an undo under way":  refunded().followedUp(cancel, "re_1", rules.Checking, rules.Unknown),
		"an apology":         refunded().compensated(apologise, ""),
		"a duplicate undone": refundedTwice().compensated(chargeAgain, "re_2"),
	}.haveState(t, rules.Resolved)
	stories{"an apology proposed": refund().sent(busy).proposedTo(apologise, "")}.haveState(t, rules.AwaitingApproval)
}

func TestAnEffectThatOutlivesItsRemovalGoesToReview(t *testing.T) {
	t.Parallel()
	s := refunded().compensated(cancel, "re_1").wait(day).checked(applied("re_1"))

	assert.Equal(t, rules.InReview, s.verdict().State)
	assert.Equal(t, rules.Resolved, s.decided(rules.DecidedResolve).checked(applied("re_1")).verdict().State)
}

func TestUndoingADuplicateDoesNotHideTheFailureOfTheOneThatWasKept(t *testing.T) {
	t.Parallel()
	verdict := refundedTwice().compensated(chargeAgain, "re_2").checked(failed("re_1"), applied("re_2")).verdict()

	assert.Equal(t, rules.InReview, verdict.State)
	assert.Contains(t, wording.Explain(verdict, money.ISODecimals).Detail, "re_1 is failed")
}

func TestAnUndoDoesNotCloseOverAnotherCallThatMayHavePaid(t *testing.T) {
	t.Parallel()
	replaced := refund(manualLookup).sent(success(pending("re_1"))).followedUp(cancel, "re_1", rules.Queued, rules.Unknown).
		checked(failed("re_1")).freshKey().sent(noAnswer)
	replaced.Followups[0].State = rules.Resolved
	for name, s := range map[string]*story{
		"a replacement sent while the cancel was open": replaced,
		"a send before a late report":                  refund(noLookup, noKeys).sent(noAnswer).reported(success(applied("re_1"))).compensated(cancel, "re_1"),
	} {
		assert.Equal(t, rules.InReview, s.verdict().State, name)
		assert.Equal(t, rules.Unknown, s.verdict().Outcome, name)
		assert.Equal(t, rules.IsClosed, s.send(support).Obstacle, name)
		assert.Equal(t, rules.Compensated, s.settled().foundAbsent().verdict().State, name)
	}
}
