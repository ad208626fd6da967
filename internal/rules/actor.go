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
