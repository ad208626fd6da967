package simulation

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
)

func (w *world) providerMoves() bool {
	if len(w.stalled) > 0 && w.chance(60) {
		r := w.stalled[0]
		w.stalled = w.stalled[1:]
		r.showsAt = w.now()
		w.note(finishedLater, r.operation)
		w.make(r)
		return true
	}
	moving := filter(w.ledger, func(e *entry) bool {
		return e.live() && e.order.Undo == "" && e.maker != madeByHand && !e.showsAt.After(w.now())
	})
	if len(moving) == 0 {
		return false
	}
	if e := pick(w, moving...); e.status() == rules.EffectPending {
		w.setStatus(e, pick(w, rules.EffectApplied, rules.EffectApplied, rules.EffectFailed))
	} else if w.givesIDs && w.chance(20) {
		w.skip(time.Millisecond)
		w.note(vanished, e.id)
		e.gone, e.statuses = true, append(e.statuses, rules.EffectFailed)
	} else {
		w.setStatus(e, pick(w, rules.EffectFailed, rules.EffectFailed, rules.EffectFailed, rules.EffectPending))
	}
	return true
}

// setStatus takes a moment, so that a read before it and one after it never bear the same time.
func (w *world) setStatus(e *entry, status rules.EffectStatus) {
	w.skip(time.Millisecond)
	e.statuses = append(e.statuses, status)
	w.note(statusMoved, e.id, status)
	w.announce(e)
}

// refundByHand stays where the next check will see it. Refunding a request that is already paid, or being paid, would be the person's doing.
func (w *world) refundByHand(op *operation) bool {
	if op.parent != nil || !w.listsPayment {
		return false
	}
	payment, amount := op.order.Payment, op.order.Amount
	if op.exists {
		payment = op.page.payment
	}
	lookup := w.contract.Lookup
	// Without ids, nobody could say whether an undo is for the effect on the page or for this one.
	mistakable := !w.givesIDs && slices.ContainsFunc(op.intent.operations, func(o *operation) bool { return len(rules.StandingIDs(o.page.verdict.Effects)) > 0 })
	if mistakable || !lookup.Reliable || lookup.SkipsFirst || !w.knowsPayment || op.intent.goesUnchecked || op.order.Broken || !w.isOwed(op.intent) || w.chance(35) {
		// Other business, of which some is old, and some was made by a program with keys of its own.
		other := order{Payment: payment, Amount: pick[int64](w, amount, 700, 700), Reference: pick(w, "", "", "another program's "+strconv.Itoa(len(w.story)))}
		made := w.enter(w.newRequest("", madeByHand, other, ""), rules.EffectApplied)
		made.madeAt = pick(w, w.now(), start.Add(-3*day), start.Add(-30*day))
		w.note(otherByHand, made.id, other, made.madeAt.Sub(start))
		w.announce(made)
		return true
	}
	// A part of it counts too, where the inbox can tell that it came after the customer asked.
	asked := !op.askedAt.IsZero() || !slices.ContainsFunc(op.intent.operations, func(o *operation) bool { return !o.exists })
	if asked && w.chance(30) || len(op.payloads) > 1 {
		amount = 900
	}
	made := w.enter(w.newRequest(op.key, madeByHand, order{Payment: payment, Amount: amount}, ""), rules.EffectApplied)
	made.differs, op.intent.fixed = amount != op.order.Amount, true
	if w.note(refundedByHand, made.id, amount); !op.exists {
		w.note(byHandFirst)
	}
	w.announce(made)
	return true
}

// undo carries out a compensation. A repeated cancel does nothing, but a repeated cleanup takes whatever has the reference by then.
func (w *world) undo(r request) *entry {
	name, byHand := strings.CutSuffix(r.order.Undo, destination.ByHand)
	repeated := len(w.entriesOf(r.operation)) > 0 && w.contractOf(name).Repeatable
	if !repeated {
		w.show(w.enter(r, rules.EffectApplied))
	}
	made := w.entriesOf(r.operation)[0]
	if name == removeTag.Name || name == rules.ApologyName || repeated && name == cancel.Name {
		return made
	}
	byReference := name == cleanup.Name && (!byHand || r.order.Target == "")
	for _, target := range w.entriesOf(r.order.Parent) {
		switch {
		case target.account != r.account && !byHand && name != chargeAgain.Name:
			// A call reaches one account. A person goes wherever the effect is.
			continue
		case byReference && (target.order.Reference != r.order.Reference && !byHand || !target.live()):
			continue
		case !byReference && r.order.Target != target.id && (r.order.Target != "" || !target.live()):
			continue
		case target.undone && !target.survived && name != cleanup.Name:
			fail("twice: %s was undone twice", target.id)
		}
		w.note(undone, target.id, name)
		target.undone, target.survived = true, name == cancel.Name && target.live() && w.chance(w.faultiness/2)
		if target.survived {
			w.note(cancelIgnored, target.id)
		} else if target.live() && w.contractOf(name).Repeatable {
			w.setStatus(target, rules.EffectFailed)
		}
	}
	return made
}
