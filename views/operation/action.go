package operation

import (
	"cmp"
	"slices"
	"strings"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

var actionWords = map[rules.Action]string{
	rules.ActionHandOver:   "Hand over",
	rules.ActionCheck:      "Check provider",
	rules.ActionRetry:      "Retry",
	rules.ActionFinding:    "Record what you saw",
	rules.ActionRevise:     "Fix the details",
	rules.ActionComplete:   "Mark the task done",
	rules.ActionCompensate: "Compensate",
	rules.ActionResolve:    "Close as right",
	rules.ActionExclude:    "Exclude",
	rules.ActionReopen:     "Reopen",
}

// shortcutKeys only ever open a confirmation page.
var shortcutKeys = map[rules.Action]string{rules.ActionRetry: "r", rules.ActionExclude: "e", rules.ActionHandOver: "h"}

// mainActions have a button wherever they are allowed. Any other has one only while it is the next step.
var mainActions = []rules.Action{rules.ActionCheck, rules.ActionRetry, rules.ActionCompensate, rules.ActionExclude}

// actionName is empty for an action that has a place of its own on the page.
func actionName(subject *inbox.Case, action rules.Action) string {
	if action == rules.ActionLink {
		return compareWords(subject.Noun() == "refund")
	}
	return actionWords[action]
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

func offerOf(subject *inbox.Case, action rules.Action) offeredAction {
	return offeredAction{subject.Answer(subject.Verdict.Actions[action]), action, actionName(subject, action)}
}

// menu is the verdict's actions, but for the next step, in the groups that the page shows.
type menu struct {
	buttons, more, blocked []offeredAction
	roleForbids            bool
}

func menuOf(subject *inbox.Case, next step) menu {
	var m menu
	for _, action := range rules.Actions() {
		switch offered := offerOf(subject, action); {
		case action == rules.ActionHandOver || offered.label == "" || offered.Obstacle == rules.Irrelevant:
		case offered.Obstacle == rules.WrongRole:
			m.roleForbids = true
		case action == next.action:
		case offered.Possible() && slices.Contains(mainActions, action):
			m.buttons = append(m.buttons, offered)
		case offered.Possible():
			m.more = append(m.more, offered)
		case action != rules.ActionCompensate || offered.Obstacle == rules.NotOwner || subject.Erased():
			m.blocked = append(m.blocked, offered)
		}
	}
	for _, offer := range subject.Verdict.Offers {
		if obstacle := offer.Permission.Obstacle; obstacle != "" && obstacle != rules.WrongRole && obstacle != rules.NotOwner {
			m.blocked = append(m.blocked, offeredAction{subject.Answer(offer.Permission), rules.ActionCompensate, subject.TitleOf(offer.Compensation)})
		}
	}
	return m
}

// askedAs replaces what follows the verb, where that would read badly in the viewer's own question.
var askedAs = map[rules.Action]string{rules.ActionCheck: "the provider", rules.ActionFinding: "what I saw"}

// whyNot heads the fold of the blocked actions: "Why can't I retry or cancel the refund?"
func (m menu) whyNot() string {
	var names []string
	for _, offered := range m.blocked {
		verb, rest, _ := strings.Cut(offered.label, " ")
		if name := strings.TrimSpace(strings.ToLower(verb) + " " + cmp.Or(askedAs[offered.action], rest)); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	const mostNamed = 3
	if len(names) > mostNamed {
		names = append(names[:mostNamed-1], "do more")
	}
	last := len(names) - 1
	listed := strings.TrimPrefix(strings.Join(names[:last], ", ")+" or "+names[last], " or ")
	return "Why can't I " + listed + "?"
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
