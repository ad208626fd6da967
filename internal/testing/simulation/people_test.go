package simulation

import (
	"slices"
	"strconv"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
)

// offered reports whether the page shows the action to its owner.
func offered(permission rules.Permission) bool {
	return permission.Possible() || permission.Obstacle == rules.NotOwner
}

func (w *world) ownerOf(op *operation) rules.Actor {
	if owner := op.page.history.Owner; owner != 0 {
		return people[owner-1]
	}
	return support
}

// somebodyPresses is mostly the owner with what is offered, but may be anybody, with any button, on an old page.
func (w *world) somebodyPresses(op *operation) func() {
	seen, by := op.page, w.ownerOf(op)
	if op.oldPage.version != "" && w.chance(15) {
		seen = op.oldPage
	}
	if w.chance(15) {
		by = pick(w, people...)
	}
	action := seen.verdict.Suggested
	switch roll := w.random.IntN(100); {
	case roll < 8:
		action = pick(w, actions...)
	case roll < 16:
		action = rules.ActionRetry
	case roll < 40 && offered(seen.verdict.Actions[w.usualAction]):
		action = w.usualAction
	case roll < 65 || action == "":
		for action = pick(w, actions...); !offered(seen.verdict.Actions[action]) || trivial(action) && w.chance(85); {
			action = pick(w, actions...)
		}
	}
	return w.prepare(op, seen, action, by)
}

// secondThoughts sets an undo aside for another and then goes back to it, which single presses would hardly ever do.
func (w *world) secondThoughts(undo *operation) bool {
	if !undo.asked.Undoes || undo.page.verdict.State.Closed() || w.depth > 0 || !w.chance(50) {
		return false
	}
	w.note(undoSwapped, undo.key)
	w.ownerPresses(undo, rules.ActionExclude)
	w.ownerPresses(undo.parent, rules.ActionCompensate)
	if w.chance(50) {
		w.signAll(undo.parent, approver)
	}
	w.ownerPresses(undo, rules.ActionReopen)
	w.signAll(undo.parent, approver)
	return true
}

// putRight undoes an effect that differs from the request and asks for its replacement, which is as rare by single presses.
func (w *world) putRight(op *operation) bool {
	differs := slices.ContainsFunc(op.page.verdict.Effects, func(e rules.KnownEffect) bool { return len(e.Differs) > 0 })
	if !differs || w.depth > 0 || !w.chance(80) {
		return false
	}
	for range 2 {
		w.ownerPresses(op, rules.ActionCompensate)
		w.signAll(op, approver)
		w.signAll(op, second)
		if undo := w.operations[len(w.operations)-1]; undo.asked.Manual {
			w.ownerPresses(undo, rules.ActionComplete)
		}
	}
	return true
}

func (w *world) ownerPresses(op *operation, action rules.Action) {
	run(w.prepare(op, op.page, action, w.ownerOf(op)))
	w.judge()
}

func (w *world) signAll(op *operation, by rules.Actor) {
	for _, proposal := range op.page.history.Proposals {
		w.decide(op, proposal, by, approve)
		w.judge()
	}
}

func trivial(action rules.Action) bool {
	return action == rules.ActionHandOver || action == rules.ActionNote
}

// prepare fills in a form truthfully. It returns nil if a truthful person would not submit it.
func (w *world) prepare(op *operation, seen page, action rules.Action, by rules.Actor) func() {
	p := press{action: action, by: by, seen: seen.version, send: w.chance(70)}
	if !w.fillIn(op, seen, &p) {
		return nil
	}
	return func() {
		before, done := op.page, false
		if p.action == rules.ActionRetry {
			op.stopped, op.approvals = false, op.approvals+1
			defer func() { op.approvals-- }()
		}
		w.story = append(w.story, line{w.now().Sub(start), w.depth, pressed[p.action], []any{op.key, by.Name, p.compensation, p.effectID, p.finding}})
		if p.action == rules.ActionComplete && !w.racing {
			w.completing = op
		}
		lived := w.useOrCrash(func() { done = w.desk.press(op, p) })
		unentered := p.action == rules.ActionComplete && (w.racing || w.completing != nil)
		if w.completing = nil; !lived {
			return
		}
		stale := movedOn(seen, before) && p.action != rules.ActionCheck && p.action != rules.ActionNote
		switch {
		case !done && stale:
			w.note(staleRefused)
		case !done:
			w.note(pressRefused)
		default:
			w.counts[pressed[p.action]]++
			if unentered {
				w.undo(w.newRequest(op.key, madeByHand, op.order, ""))
			}
			if !w.racing {
				w.judgePress(op, before, p, stale)
			}
			if !w.racing && p.category == rules.SettledAnotherWay {
				w.payByTransfer(op)
			}
		}
	}
}

func (w *world) fillIn(op *operation, seen page, p *press) bool {
	if op.intent.transferred && !trivial(p.action) && p.action != rules.ActionCheck && p.action != rules.ActionExclude {
		return false
	}
	switch p.action {
	case rules.ActionHandOver:
		p.owner = pick(w, p.by, colleague).ID
	case rules.ActionFinding:
		return w.look(op, p)
	case rules.ActionLink, rules.ActionRetry:
		if p.action == rules.ActionRetry && (len(seen.verdict.Holds) == 0 || w.chance(30)) {
			break
		}
		if w.chance(40) && p.by.ID == w.ownerOf(op).ID {
			p.by = approver
		}
		return w.answerHold(op, seen, p)
	case rules.ActionExclude:
		p.category = rules.Other
		if op.parent == nil && w.faultiness > 0 && w.chance(50) {
			p.category = rules.SettledAnotherWay
		}
		if seen.verdict.Wrong && w.chance(50) {
			p.category = rules.Accepted
		}
	case rules.ActionRevise:
		if p.payload = w.edit(op, seen.verdict.Describes); seen.verdict.OtherCurrency {
			p.currency = op.currency
		}
	case rules.ActionCompensate:
		offers := filter(seen.verdict.Offers, func(o rules.Offer) bool { return offered(o.Permission) || w.chance(10) })
		if len(offers) == 0 {
			return false
		}
		offer := pick(w, offers...)
		p.compensation, p.effectID = offer.Name, offer.EffectID
	default:
	}
	return true
}

// look is a person at the provider's dashboard, who sees what shows there and asks for its word only if the form does.
func (w *world) look(op *operation, p *press) bool {
	shown := filter(w.liveOf(op.key), func(e *entry) bool { return !e.showsAt.After(w.now()) })
	if len(shown) > 0 {
		e := pick(w, shown...)
		if p.finding.Present = true; (w.givesIDs || e.unrecorded()) && op.order.Undo == "" {
			p.finding.ProviderID = e.id
		}
		return w.show(e).Status == rules.EffectApplied && !e.differs
	}
	if op.intent.goesUnchecked = true; op.page.verdict.NeedsProviderWord {
		p.finding.ProviderWord = "The request is over."
		w.stalled = slices.DeleteFunc(w.stalled, func(r request) bool { return r.operation == op.key })
	}
	return true
}

// edit may name another payment or reference, and a description may be a wrong guess.
func (w *world) edit(op *operation, describes bool) order {
	edited, number := op.payloads[len(op.payloads)-1], strconv.Itoa(len(op.payloads))
	edited.Broken, edited.Edit = false, len(op.payloads)
	if !op.intent.fixed {
		edited.Amount = pick[int64](w, 2000, 2000, approvalLimit+2) + int64(len(op.payloads))
	}
	if !op.intent.fixed && w.chance(30) {
		edited.Payment, op.intent.goesUnchecked = "other_"+number+"_"+op.key, true
	}
	if !w.wasRestored && (!w.addsReference && w.chance(30) || describes && w.chance(50)) {
		edited.Reference = op.key + ":" + number
	}
	op.payloads = append(op.payloads, edited)
	return edited
}

// somebodyDecides is mostly an approver who signs, but may be anybody, with a proposal that has lapsed.
func (w *world) somebodyDecides(op *operation) func() {
	proposals := op.page.history.Proposals
	if len(proposals) == 0 || w.chance(10) {
		proposals = op.oldPage.history.Proposals
	}
	if len(proposals) == 0 {
		return nil
	}
	by, answer := pick(w, approver, second), approve
	switch roll := w.random.IntN(100); {
	case roll < 10:
		by = pick(w, people...)
	case roll < 15:
		answer = reject
	case roll < 20:
		by, answer = w.ownerOf(op), withdraw
	}
	proposal := pick(w, proposals...)
	return func() { w.decide(op, proposal, by, answer) }
}

func (w *world) decide(op *operation, proposal rules.Proposal, by rules.Actor, answer decision) (done bool) {
	// A race is judged at its end, so the world would not know whose money a replacement is.
	if w.racing && proposal.Ask.Compensation.Name == rules.ReplacementName {
		return false
	}
	if answer == approve && !w.isTruthful(op, proposal.Ask) {
		answer = reject
	}
	what := []happening{approve: approvedProposal, reject: rejectedProposal, withdraw: withdrewProposal}[answer]
	before, at := op.page, w.now()
	w.story = append(w.story, line{at.Sub(start), w.depth, what, []any{op.key, by.Name, proposal.Ask.Kind}})
	if answer == approve {
		if op.proposals[proposal.ID] == nil {
			// It is on a page from before a restore.
			return false
		}
		op.proposals[proposal.ID].triedBy |= 1 << by.ID
		op.stopped, op.approvals = false, op.approvals+1
		defer func() { op.approvals-- }()
	}
	if !w.useOrCrash(func() { done = w.desk.decide(op, proposal.ID, by, answer) }) {
		return false
	}
	if !done {
		w.note(pressRefused)
		return false
	}
	if w.counts[what]++; answer == approve {
		w.judgeSignature(op, before, proposal, by, at)
	}
	return true
}

// followUp is the payload of a compensation, if the operation has what it needs.
func followUp(asked rules.AskedCompensation, key string, payload order) (order, bool) {
	name := asked.Name
	switch {
	case name == rules.ReplacementName:
		return payload, true
	case asked.OutOfReach:
		name += destination.ByHand
	}
	lacking := name == cancel.Name && asked.EffectID == "" || name == cleanup.Name && payload.Reference == ""
	return order{Undo: name, Parent: key, Target: asked.EffectID, Reference: payload.Reference}, !lacking
}

// finishTask is for the check that follows a task's commit, during which the judge may look or the process die.
func (w *world) finishTask() {
	if task := w.completing; task != nil {
		w.completing = nil
		w.undo(w.newRequest(task.key, madeByHand, task.order, ""))
	}
}
