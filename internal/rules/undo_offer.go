package rules

import (
	"slices"
	"strings"
)

// Target is what an undo is for: one effect or, for a cleanup, whatever the calls so far have made under the reference.
type Target struct {
	// EffectID is the provider's, and so is empty for an effect that it has not named.
	EffectID string `json:"effect_id,omitempty"`
	Cleanup  bool   `json:"cleanup,omitempty"`
}

// AskedCompensation is a compensation as it applies to one operation: an Offer shows it, a Proposal fixes it, and a Followup does it.
type AskedCompensation struct {
	Compensation
	Target
	// OutOfReach is set when a call might not reach the effect, so that it is a task for a person.
	OutOfReach bool `json:"out_of_reach,omitempty"`
	// Unlike names the fields that its call is built from and in which the effect differs, if that is why.
	Unlike []string `json:"unlike,omitempty"`
	// Earlier is how often it was approved before.
	Earlier int `json:"earlier,omitempty"`
	// Route is where its call would have gone when it was proposed. An undo goes nowhere else.
	Route Route `json:"route,omitzero"`
	// ApologisesFor holds, for an apology, the effects that stood when it was asked for.
	ApologisesFor []string `json:"apologises_for,omitempty"`
	// Summary says, once it is proposed, exactly what will be done.
	Summary string `json:"summary"`
}

// Offer is one compensation that could follow the operation.
type Offer struct {
	AskedCompensation
	Permission Permission
}

func (c Compensation) offer(target Target, permission Permission) Offer {
	return Offer{AskedCompensation{Compensation: c, Target: target}, permission}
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
		case compensation.isApology() && a.wrong() && !a.setAside():
			// It is offered below, as the apology that also closes the wrong result.
		case !compensation.Undoes:
			offers = append(offers, compensation.offer(Target{}, a.mayCompensate(compensation, "")))
		case compensation.ByReference && a.outcome == Unknown:
			offers = append(offers, compensation.offer(Target{Cleanup: true}, a.mayCleanUp(compensation)))
		case len(a.standing) == 0:
			offers = append(offers, compensation.offer(Target{}, blocked(Premature, NoEffectToUndo)))
		default:
			found := a.whereabouts()
			for _, effect := range a.standing {
				offers = append(offers, a.offerUndo(compensation, effect, found))
			}
		}
	}
	for i, offer := range offers {
		offers[i].Earlier = len(a.approvedAs(offer.Name, offer.EffectID))
	}
	// An earlier apology was for another wrong, so it does not count.
	if a.wrong() && !a.setAside() {
		apology := AskedCompensation{Compensation: a.contract.Apology(), ApologisesFor: StandingIDs(a.effects)}
		offers = append(offers, Offer{apology, a.mayApologise()})
	}
	return offers
}

func (a *assessment) offerUndo(compensation Compensation, effect KnownEffect, found whereabouts) Offer {
	offer := compensation.offer(Target{EffectID: effect.ID}, a.mayUndo(compensation, effect))
	offer.Unlike = effect.unlike(compensation.BuiltFrom)
	if !compensation.Manual && (len(offer.Unlike) > 0 || !found.isOnRoute(effect.ID)) {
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
	return e.unlike(slices.Concat(undo.BuiltFrom, a.contract.compensation(undo.Name).BuiltFrom))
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
	if compensation.comesBeforeMoney(a.contract.Noun, effect) {
		return blocked(Premature, NotThroughYet)
	}
	if compensation.ByReference && len(a.standing) > 1 {
		return blocked(Premature, ReferenceShared)
	}
	if compensation.ByReference && !a.bearsReference(effect) {
		return blocked(Premature, ReferenceUnproved)
	}
	asked := a.isAsked(func(ask Ask) bool { return ask.Compensation.Undoes && ask.Compensation.EffectID == effect.ID })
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
		return ask.Compensation.Name == compensation.Name && ask.Compensation.EffectID == effectID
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
		stillThere := e.Source == FromCheck && (e.Status == EffectApplied || e.Live() && undo.Cleanup) &&
			e.SeenAt.After(undo.ClosedAt.Add(a.contract.Settle))
		if undo.Removes && stillThere {
			continue
		}
		e.Undone, e.takenBack = true, undo.TakesBack()
		if undo.Removes {
			e.Status = EffectFailed
		}
	}
}

func (a *assessment) canUndo() bool {
	return slices.ContainsFunc(a.offers, func(o Offer) bool { return o.Undoes && o.Permission.Possible() })
}
