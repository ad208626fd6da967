package rules

import "slices"

// Role is a set of things that a user may do. A user can hold several.
type Role string

// The roles.
const (
	Support  Role = "support"
	Approver Role = "approver"
	Manager  Role = "manager"
	Admin    Role = "admin"
)

// Roles lists every role, in the order that pages show them.
func Roles() []Role { return []Role{Support, Approver, Manager, Admin} }

// UserID identifies a person. Zero is nobody.
type UserID int64

// Actor is who asks. The zero Actor is the inbox acting by itself.
type Actor struct {
	ID    UserID
	Name  string
	Email string
	Roles []Role
}

// IsPerson reports whether a signed-in user asks, rather than the inbox or a workflow.
func (a Actor) IsPerson() bool { return a.ID != 0 }

// HasAny reports whether the actor holds at least one of the roles.
func (a Actor) HasAny(roles ...Role) bool {
	return slices.ContainsFunc(roles, func(role Role) bool { return slices.Contains(a.Roles, role) })
}

// Resumers lists the roles that can end a pause. Anyone can start one, since stopping is always safe.
func Resumers() []Role { return []Role{Approver, Manager, Admin} }

// MayResume reports whether the actor is one of the Resumers.
func (a Actor) MayResume() bool { return a.HasAny(Resumers()...) }

// MaySetAway reports whether the actor can say that the user is away, or back.
func (a Actor) MaySetAway(user UserID) bool { return a.ID == user || a.HasAny(Manager, Admin) }

// Roles lists the roles that may take or propose the action.
func (action Action) Roles() []Role {
	if action == ActionHandOver || action == ActionNote || action == ActionWait {
		return []Role{Support, Approver, Manager}
	}
	return []Role{Support, Approver}
}

// OwnerOnly reports whether the action is the owner's alone. Doing it to an unowned operation takes that.
func (action Action) OwnerOnly() bool {
	return !slices.Contains([]Action{ActionHandOver, ActionNote, ActionCheck, ActionReveal, ActionReopen}, action)
}

func (a *assessment) permissions(state State, actor Actor) map[Action]Permission {
	if !actor.IsPerson() {
		return nil
	}
	actions := Actions()
	permissions := make(map[Action]Permission, len(actions))
	for _, action := range actions {
		answer := a.onItsMerits(action, state)
		if action == ActionExclude && answer.Mode == Proposes && actor.HasAny(Approver) {
			answer = allowed(a.withWhatStays(ApproverMayExclude))
		}
		if answer.Mode == Proposes && action != ActionCompensate && a.hasOtherProposal() {
			answer = blocked(Proposed, AlreadyProposed)
		}
		// A hold is the inbox's question, so any approver may answer it alone.
		if (action == ActionLink || action == ActionRetry) && answer.Possible() && len(a.openHolds(state)) > 0 && actor.HasAny(Approver) {
			answer.Mode = Allowed
			permissions[action] = answer
			continue
		}
		permissions[action] = a.forActor(action, answer, actor)
	}
	return permissions
}

// forActor narrows what is safe to what is this person's to do.
func (a *assessment) forActor(action Action, answer Permission, actor Actor) Permission {
	if !actor.HasAny(action.Roles()...) {
		return blocked(WrongRole, RoleForbids)
	}
	needsOwner := action.OwnerOnly() || answer.Mode == Proposes
	if answer.Possible() && needsOwner && a.Owner != 0 && a.Owner != actor.ID {
		return blocked(NotOwner, OwnedBy{a.OwnerName})
	}
	return answer
}

// MayDecide says whether the actor is one of those who may sign or reject the proposal.
func (p Proposal) MayDecide(actor Actor) Permission {
	named := p.Ask.Compensation.Approvers
	switch {
	case !actor.HasAny(Approver):
		return blocked(WrongRole, NotAnApprover)
	case actor.ID == p.Author:
		return blocked(WrongRole, OwnProposal)
	case len(named) > 0 && !slices.Contains(named, actor.Email):
		return blocked(WrongRole, NamedApprovers{named})
	case slices.Contains(p.SignedBy, actor.ID):
		return blocked(Proposed, AlreadySigned)
	}
	return allowed(OtherApprover)
}
