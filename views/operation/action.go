package operation

import (
	"slices"
	"strings"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

// actionWords holds each action's name, and its name when it goes to an approver.
var actionWords = map[rules.Action]struct{ does, asks string }{
	rules.ActionHandOver:   {does: "Hand over"},
	rules.ActionCheck:      {does: "Check provider"},
	rules.ActionRetry:      {"Retry", "Ask to send"},
	rules.ActionFinding:    {"Record a finding", "Record a finding"},
	rules.ActionRevise:     {"Fix the details", "Fix the details"},
	rules.ActionLink:       {does: "Same or separate?"},
	rules.ActionComplete:   {does: "Mark the task done"},
	rules.ActionCompensate: {"Compensate", "Ask to compensate"},
	rules.ActionResolve:    {does: "Close as right"},
	rules.ActionExclude:    {"Exclude", "Ask to exclude"},
	rules.ActionReopen:     {"Reopen", "Ask to reopen"},
}

// shortcutKeys only ever open a confirmation page.
var shortcutKeys = map[rules.Action]string{rules.ActionRetry: "r", rules.ActionExclude: "e", rules.ActionHandOver: "h"}

// asideActions are nearly always possible, so they get small buttons unless the situation calls for one.
var asideActions = []rules.Action{rules.ActionLink, rules.ActionRevise, rules.ActionCompensate, rules.ActionExclude, rules.ActionReopen}

// actionLabel names an action as its link and its confirmation page do.
func actionLabel(subject *inbox.Case, action rules.Action) string {
	switch permission := subject.Verdict.Actions[action]; {
	case action == rules.ActionLink:
		return "Call it the same " + subject.Noun()
	case action == rules.ActionRetry && len(subject.Verdict.Holds) > 0 && permission.Mode == rules.Allowed:
		return "Call it separate"
	case action == rules.ActionRetry && subject.Verdict.WorkflowCalls && permission.Possible():
		return "Release for the workflow"
	case permission.Mode == rules.Proposes:
		return actionWords[action].asks
	}
	return actionWords[action].does
}

func actionPath(operation models.Operation, action rules.Action) string {
	return operation.Path() + "/" + string(action)
}

// offeredAction is an action with the rules' answer for the viewer.
type offeredAction struct {
	wording.Answer
	action rules.Action
	label  string
}

// menu is the verdict's actions in the groups that the page shows.
type menu struct {
	// suggested is nil when the viewer cannot take the suggested action, or there is none.
	suggested       *offeredAction
	others, blocked []offeredAction
	// asides are possible, but settle nothing that is in doubt.
	asides           []offeredAction
	roleForbids      bool
	suggestsTakeOver bool
}

func menuOf(subject *inbox.Case) menu {
	var m menu
	verdict := subject.Verdict
	prominent := func(action rules.Action) bool {
		return !slices.Contains(asideActions, action) || verdict.Wrong && !verdict.State.Closed() || action == rules.ActionRevise && verdict.Describes
	}
	for _, action := range rules.Actions() {
		permission := verdict.Actions[action]
		offered := offeredAction{subject.Answer(permission), action, actionLabel(subject, action)}
		switch {
		case action == rules.ActionHandOver || offered.label == "":
			// These have places of their own on the page.
		case permission.Obstacle == rules.WrongRole:
			m.roleForbids = true
		case len(verdict.Holds) > 0 && (action == rules.ActionLink || action == rules.ActionRetry):
			// The hold's own card asks for these.
			m.suggestsTakeOver = m.suggestsTakeOver || permission.Obstacle == rules.NotOwner
		case permission.Obstacle == rules.NotOwner:
			m.suggestsTakeOver = true
			m.blocked = append(m.blocked, offered)
		case permission.Possible() && action == verdict.Suggested:
			m.suggested = &offered
		case permission.Possible() && !prominent(action):
			m.asides = append(m.asides, offered)
		case permission.Possible():
			m.others = append(m.others, offered)
		case permission.Obstacle != rules.Irrelevant && action != rules.ActionCompensate:
			m.blocked = append(m.blocked, offered)
		}
	}
	for _, offer := range verdict.Offers {
		if obstacle := offer.Permission.Obstacle; obstacle != "" && obstacle != rules.WrongRole && obstacle != rules.NotOwner {
			m.blocked = append(m.blocked, offeredAction{subject.Answer(offer.Permission), rules.ActionCompensate, subject.TitleOf(offer.Compensation)})
		}
	}
	return m
}

// blockedGroup is the actions that one reason blocks.
type blockedGroup struct {
	wording.Answer
	labels []string
}

func blockedGroups(offers []offeredAction) []*blockedGroup {
	var groups []*blockedGroup
	byReason := map[wording.Answer]*blockedGroup{}
	for _, offered := range offers {
		if byReason[offered.Answer] == nil {
			byReason[offered.Answer] = &blockedGroup{Answer: offered.Answer}
			groups = append(groups, byReason[offered.Answer])
		}
		group := byReason[offered.Answer]
		group.labels = append(group.labels, offered.label)
	}
	return groups
}

// theCall names what a send would make: "the €30.00 refund".
func theCall(subject *inbox.Case) string { return callOf(subject.MoneyAsked(), subject.Noun()) }

func callOf(amount, noun string) string {
	if minor, bare := strings.CutSuffix(amount, money.WithoutCurrency); bare {
		return "the " + noun + " (" + minor + " in the currency's smallest unit)"
	}
	return "the " + strings.TrimSpace(amount+" "+noun)
}
