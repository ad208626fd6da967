package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/rules"
)

func TestEachRoleMayDoOnlyItsPart(t *testing.T) {
	t.Parallel()
	const no, asks, yes = rules.Blocked, rules.Proposes, rules.Allowed
	type modes [4]rules.Mode // support, approver, manager, admin
	lookalike := refund().metLookalike(applied("re_9"))
	for _, row := range []struct {
		action rules.Action
		story  *story
		want   modes
	}{
		{rules.ActionHandOver, refund(), modes{yes, yes, yes, no}},
		{rules.ActionNote, refund(), modes{yes, yes, yes, no}},
		{rules.ActionCheck, refund(), modes{yes, yes, no, no}},
		{rules.ActionReveal, refund(), modes{yes, yes, no, no}},
		{rules.ActionLink, lookalike, modes{yes, yes, no, no}},
		{rules.ActionRetry, lookalike, modes{asks, yes, no, no}},
		{rules.ActionRetry, refund().sent(busy), modes{yes, yes, no, no}},
		{rules.ActionRetry, refund(limit(1)), modes{asks, asks, no, no}},
		{rules.ActionRetry, refund().sent(stored500), modes{no, no, no, no}},
		{rules.ActionExclude, refund(), modes{yes, yes, no, no}},
		{rules.ActionExclude, refund().sent(busy), modes{yes, yes, no, no}},
		{rules.ActionExclude, refund().sent(noAnswer), modes{asks, yes, no, no}},
		{rules.ActionExclude, refund().sent(success(pending("re_1"))), modes{asks, yes, no, no}},
		{rules.ActionExclude, refund().checked(applied("re_1"), applied("re_2")), modes{asks, yes, no, no}},
		{rules.ActionExclude, refund().calling(), modes{no, no, no, no}},
		{rules.ActionReopen, refund().excluded(), modes{yes, yes, no, no}},
		{rules.ActionReopen, refund().declined(), modes{asks, asks, no, no}},
		{rules.ActionReopen, refund(), modes{no, no, no, no}},
		{rules.ActionCompensate, refund().sent(success(applied("re_1"))), modes{asks, asks, no, no}},
		{rules.ActionFinding, refund().sent(noAnswer).settled(), modes{asks, asks, no, no}},
		{rules.ActionRetry, refund().sent(success(failed("re_1"))), modes{asks, asks, no, no}},
		{rules.ActionComplete, refund(manualTask), modes{yes, yes, no, no}},
		{rules.ActionResolve, refund().sent(success(applied("re_1"))).reopened(), modes{yes, yes, no, no}},
		{rules.ActionResolve, refund().sent(noAnswer), modes{no, no, no, no}},
	} {
		var got modes
		for i, actor := range []rules.Actor{support, approver, manager, admin} {
			answer := row.story.as(actor).Actions[row.action]
			got[i] = answer.Mode
			assert.NotEmpty(t, answer.Reason)
		}
		assert.Equal(t, row.want, got, "%s when %s", row.action, row.story.verdict().Outcome)
	}
}

func TestRolesAddUp(t *testing.T) {
	t.Parallel()
	both := rules.Actor{ID: 9, Roles: []rules.Role{rules.Admin, rules.Support}}
	assert.Equal(t, rules.Allowed, refund().as(both).Actions[rules.ActionRetry].Mode)
}

func TestOnlyTheOwnerRetriesExcludesOrProposes(t *testing.T) {
	t.Parallel()
	owned := func(s *story) { s.Owner, s.OwnerName = support.ID, "Sam" }
	s := refund(owned).sent(noAnswer).settled()
	for _, action := range []rules.Action{rules.ActionRetry, rules.ActionExclude, rules.ActionFinding, rules.ActionCompensate} {
		assert.True(t, s.as(support).Actions[action].Possible(), action)
		assert.Equal(t, rules.NotOwner, s.as(approver).Actions[action].Obstacle, action)
	}
	for _, action := range []rules.Action{rules.ActionHandOver, rules.ActionNote, rules.ActionCheck} {
		assert.Equal(t, rules.Allowed, s.as(approver).Actions[action].Mode, action)
	}
	assert.Equal(t, rules.NotOwner, refund(owned).declined().as(approver).Actions[rules.ActionReopen].Obstacle)
}

func TestAFindingWaitsUntilTheLastCallCanNoLongerLand(t *testing.T) {
	t.Parallel()
	s := refund(noLookup).sent(noAnswer).settled().wait(-time.Nanosecond)
	early := s.as(support).Actions[rules.ActionFinding]

	assert.Equal(t, rules.Premature, early.Obstacle)
	assert.Equal(t, start.Add(timeout+settle), early.From)
	assert.Equal(t, rules.Proposes, s.until(early.From).as(support).Actions[rules.ActionFinding].Mode)
}

func TestAFindingAfterAServerErrorNeedsTheProvidersWord(t *testing.T) {
	t.Parallel()
	assert.True(t, refund().sent(stored500).verdict().NeedsProviderWord)
	assert.False(t, refund().sent(noAnswer).verdict().NeedsProviderWord)
}

func TestARetryIsOfferedWhenItsOwnCheckCouldProveAbsence(t *testing.T) {
	t.Parallel()
	retry := func(s *story) rules.Permission { return s.as(support).Actions[rules.ActionRetry] }
	assert.Equal(t, rules.Allowed, retry(refund(noKeys).sent(noAnswer).settled()).Mode)
	assert.Equal(t, rules.Unsettled, retry(refund(noKeys).sent(noAnswer)).Obstacle)
	assert.Equal(t, rules.Unsettled, retry(refund(noKeys, unreliableLookup).sent(noAnswer).settled()).Obstacle)
}

func TestADeclineCanBeOverriddenAfterEvidenceReopenedIt(t *testing.T) {
	t.Parallel()
	s := refund().declined().checked(pending("re_1")).reopened().checked(failed("re_1"))
	assert.Equal(t, rules.Proposes, s.as(support).Actions[rules.ActionReopen].Mode)
}

func TestAFindingAgainstAPendingEffectStillNeedsTheProvidersWordOnAServerError(t *testing.T) {
	t.Parallel()
	s := refund(noLookup).reported(success(pending("re_1"))).reported(stored500).settled()

	assert.True(t, s.as(support).NeedsProviderWord)
	assert.False(t, s.foundAbsent().as(support).NeedsProviderWord)
}
