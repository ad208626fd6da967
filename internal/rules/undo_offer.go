package rules

import (
	"slices"
	"strings"
)

// Offer is one compensation that could follow the operation, with the effect that it would undo.
type Offer struct {
	Compensation
	EffectID string
	// Blind is set for a cleanup of an effect that is unknown.
	Blind bool
	// OutOfReach is set when a call might not reach the effect, so that it is offered as a task for a person.
	OutOfReach bool
	// Unlike names the fields that its call is built from and in which the effect differs, if that is why.
	Unlike []string
	// Earlier is how often it was approved before.
	Earlier    int
	Permission Permission
}

func (a *assessment) offersFor(actor Actor) []Offer {
	if !actor.IsPerson() || a.Erased {
		return nil
	}
	offers := slices.Clone(a.offers)
	for i := range offers {
		offers[i].Permission = a.forActor(ActionCompensate, offers[i].Permission, actor)
	}
	return offers
}

func (a *assessment) offersOnTheirMerits() []Offer {
	var offers []Offer
	if a.undoneAsWrong() {
		offers = append(offers, a.offerReplacement())
	}
	for _, compensation := range a.contract.Compensations {
		switch {
		case !compensation.Undoes:
			offers = append(offers, Offer{Compensation: compensation, Permission: a.mayCompensate(compensation, "")})
		case compensation.Cleanup && a.outcome == Unknown:
			offers = append(offers, Offer{Compensation: compensation, Blind: true, Permission: a.mayCleanUp(compensation)})
		case len(a.standing) == 0:
			offers = append(offers, Offer{Compensation: compensation, Permission: blocked(Premature, NoEffectToUndo)})
		default:
			for _, effect := range a.standing {
				offers = append(offers, a.offerUndo(compensation, effect))
			}
		}
	}
	for i, offer := range offers {
		offers[i].Earlier = len(a.approvedAs(offer.Name, offer.EffectID))
	}
	return offers
}

func (a *assessment) offerUndo(compensation Compensation, effect KnownEffect) Offer {
	offer := Offer{Compensation: compensation, EffectID: effect.ID, Permission: a.mayUndo(compensation, effect)}
	offer.Unlike = effect.unlike(compensation.BuiltFrom)
	if !compensation.Manual && (len(offer.Unlike) > 0 || !a.isOnRoute(effect.ID)) {
		offer.Manual, offer.OutOfReach = true, true
	}
	return offer
}

// unlike lists the fields in which it is not what was asked for, among those given and their members.
func (e KnownEffect) unlike(fields []string) []string {
	return filter(e.Differs, func(differing string) bool {
		return slices.ContainsFunc(fields, func(field string) bool { return strings.HasPrefix(differing+".", field+".") })
	})
}

// missedBy lists the fields in which an undo call took the effect for what was asked for, and was wrong.
// Up to schema 19 no approval said what its call was built from.
func (a *assessment) missedBy(undo Followup, e KnownEffect) []string {
	if undo.Manual {
		return nil
	}
	configured, _ := last(a.contract.Compensations, func(c Compensation) bool { return c.Name == undo.Name })
	return e.unlike(slices.Concat(undo.BuiltFrom, configured.BuiltFrom))
}

func (h *History) approvedAs(name, effectID string) []Followup {
	return filter(h.Followups, func(f Followup) bool { return f.Name == name && f.EffectID == effectID })
}

func (a *assessment) mayUndo(compensation Compensation, effect KnownEffect) Permission {
	if out, ok := a.obstacle(AttemptOut); ok {
		return out
	}
	if compensation.OnlyCancellable && !effect.Cancellable {
		return blocked(Premature, NotCancellable)
	}
	if compensation.Cleanup && len(a.standing) > 1 {
		return blocked(Premature, ReferenceShared)
	}
	if compensation.Cleanup && !a.bearsReference(effect) {
		return blocked(Premature, ReferenceUnproved)
	}
	asked := a.isAsked(func(ask Ask) bool {
		return ask.Kind == ActionCompensate && ask.Compensation.Undoes && ask.Compensation.EffectID == effect.ID
	})
	if a.undoStarted(effect) || asked {
		return blocked(Proposed, UndoAsked)
	}
	return a.mayCompensate(compensation, effect.ID)
}

// undoStarted matters because undoing twice is paying twice, the other way round.
func (a *assessment) undoStarted(effect KnownEffect) bool {
	return slices.ContainsFunc(a.Followups, func(f Followup) bool {
		return a.undoes(f, effect) && !f.Abandoned()
	})
}

// started leaves out a compensation that was abandoned, or a replacement that was undone in its turn. Either can be asked for again.
func (h *History) started(name, effectID string) bool {
	return slices.ContainsFunc(h.approvedAs(name, effectID), Followup.counts)
}

// overtaken reports whether an abandoned compensation that does the same has been reopened since this one was asked for.
func (a *assessment) overtaken(asked AskedCompensation) bool {
	return asked.Earlier > 0 && a.started(asked.Name, asked.EffectID) || asked.Undoes && slices.ContainsFunc(a.effects, func(e KnownEffect) bool {
		return e.knownAs(asked.EffectID) && a.undoStarted(e)
	})
}

// noOtherUndo is the same rule from the compensation's side.
func (a *assessment) noOtherUndo() Permission {
	if a.Approval != nil && slices.ContainsFunc(a.Approval.rivals(), Followup.counts) {
		return blocked(HasOtherUndo, RivalUndo)
	}
	return Permission{}
}

func (a *assessment) mayCompensate(compensation Compensation, effectID string) Permission {
	asked := a.isAsked(func(ask Ask) bool {
		return ask.Kind == ActionCompensate && ask.Compensation.Name == compensation.Name && ask.Compensation.EffectID == effectID
	})
	if asked || a.started(compensation.Name, effectID) {
		return blocked(Proposed, AlreadyAsked)
	}
	return proposes(CompensationIsSigned)
}

func (a *assessment) mayCompensateAtAll() Permission {
	if possible, ok := last(a.offers, func(o Offer) bool { return o.Permission.Possible() }); ok {
		return possible.Permission
	}
	if len(a.offers) == 0 {
		return blocked(Irrelevant, NoCompensations)
	}
	return a.offers[0].Permission
}

// applyUndos marks the effect as undone, unless a check has since shown that its removal did not hold.
func (a *assessment) applyUndos(e *KnownEffect) {
	for _, undo := range a.Followups {
		if undo.State != Resolved || !a.undoes(undo, *e) || len(a.missedBy(undo, *e)) > 0 {
			continue
		}
		e.undoSeq = undo.Seq
		stillThere := e.Source == FromCheck && (e.Status == EffectApplied || e.Live() && a.isCleanup(undo)) &&
			e.SeenAt.After(undo.ClosedAt.Add(a.contract.Settle))
		if undo.Removes && stillThere {
			continue
		}
		e.Undone, e.takenBack = true, !undo.Removes && !a.isCleanup(undo)
		if undo.Removes {
			e.Status = EffectFailed
		}
	}
}

func (a *assessment) canUndo() bool {
	return slices.ContainsFunc(a.offers, func(o Offer) bool { return o.Undoes && o.Permission.Possible() })
}
