package simulation

import (
	"time"

	"recovery-inbox/internal/rules"
)

// desk is the inbox as the world meets it. A use case reports whether it went through,
// and panics with a crash where its process dies.
type desk interface {
	send(op *operation, payload order, later bool) bool
	claim(op *operation) (claim, bool)
	report(op *operation, r report)
	receive(e event)
	press(op *operation, p press) bool
	decide(op *operation, proposal string, by rules.Actor, answer decision) bool
	// lookAgain is the watch's read of a closed operation, and reports whether that worked.
	lookAgain(op *operation) bool
	pause(paused bool)
	// reconfigure follows a change of the contract or the policy.
	reconfigure()
	// backUp copies the database, and restore puts that copy back without a word to the inbox.
	backUp()
	restore()
	// doom has the next commit at that point fail. Any other point ends that.
	doom(point happening)
	sweep()
	runJob() bool
	// nextJob is zero when the inbox will do nothing more by itself.
	nextJob() time.Time
	together(moves []func())
	view(key string) (page, bool)
}

// page is an operation as Support sees it.
type page struct {
	history rules.History
	verdict rules.Verdict
	version string
	payment string
	// listedState and listedOutcome are what the queue shows.
	listedState   rules.State
	listedOutcome rules.Outcome
	compensations []compensation
}

type compensation struct {
	key   string
	asked rules.AskedCompensation
}

// order is a payload.
type order struct {
	Payment, Reference string
	Amount             int64
	// Currency is empty where the payload leaves it to the payment. The workflow then says that it is EUR.
	Currency string
	Broken   bool
	// Edit tells a repair that changes nothing else from the payload that it replaces.
	Edit int
	// Undo names a compensation of the operation Parent, whose effect is Target.
	Undo, Parent, Target string
}

func (o order) problem() string {
	if o.Broken {
		return "a field is missing"
	}
	return ""
}

type claim struct {
	id, key  string
	deadline time.Time
}

type report struct {
	calls    []reportedCall
	complete bool
}

type reportedCall struct {
	id, key   string
	startedAt time.Time
	reply     rules.Reply
}

type event struct {
	ID, Reference, Payment, Account string
	Effect                          rules.Effect
	Destination                     int
}

// press is a form as a person submits it.
type press struct {
	action rules.Action
	by     rules.Actor
	seen   string
	send   bool

	separate     bool
	owner        rules.UserID
	finding      rules.Finding
	payload      order
	currency     string
	category     rules.Category
	effectID     string
	compensation string
}

type decision int

const (
	approve decision = iota
	reject
	withdraw
)

// The people. Their ids are those that an empty database gives them.
var (
	support   = person(1, "support", rules.Support)
	colleague = person(2, "colleague", rules.Support)
	approver  = person(3, "approver", rules.Approver)
	second    = person(4, "second", rules.Approver)
	manager   = person(5, "manager", rules.Manager)
	admin     = person(6, "admin", rules.Admin)
	people    = []rules.Actor{support, colleague, approver, second, manager, admin}
)

func person(id rules.UserID, name string, role rules.Role) rules.Actor {
	return rules.Actor{ID: id, Name: name, Email: name + "@example.com", Roles: []rules.Role{role}}
}
