package simulation

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
)

const (
	shortestSettle = 30 * time.Second
	approvalLimit  = 50_000
	// destinations is how many the configuration has for the one account.
	destinations = 2
)

var (
	cancel      = rules.Compensation{Name: "cancel", Title: "Cancel", Undoes: true, Removes: true, Approvals: 1}
	cleanup     = rules.Compensation{Name: "cleanup", Title: "Cancel by reference", Undoes: true, Removes: true, ByReference: true, Approvals: 1}
	reverse     = rules.Compensation{Name: "reverse", Title: "Reverse", Undoes: true, Approvals: 1, Approvers: []string{approver.Email}}
	chargeAgain = rules.Compensation{Name: "charge-again", Title: "Charge again", Undoes: true, Manual: true, Approvals: 2}
	removeTag   = rules.Compensation{Name: "remove-tag", Title: "Remove the tag", Approvals: 1}
)

// setup is what the configuration and the pause button say. The provider always behaves as it is configured.
type setup struct {
	contract, first rules.Contract
	route           rules.Route
	// account is where the route really leads. Another credential may or may not open the same one.
	account               int
	paused, policyRefuses bool
	reconfigured          bool
}

func (w *world) drawSetup() {
	w.contract = rules.Contract{
		Configured: true, Provider: "Provider", Noun: "refund", MarksReplays: w.chance(50), Events: w.givesIDs && w.chance(50),
		Retention: w.drawRetention(), Lookup: w.drawLookup(), AddsReference: w.addsReference, ReadsPayments: w.listsPayment, HoldsTwins: w.chance(5),
		Retry: rules.Retry{
			Automatic: w.chance(50), MaxAttempts: pick(w, 1, 2, 5),
			Window: pick(w, 15*time.Minute, 2*time.Hour), FirstDelay: pick(w, 5*time.Second, time.Minute),
		},
		Compensations: pick(w, []rules.Compensation{cancel, reverse}, []rules.Compensation{reverse, chargeAgain}, []rules.Compensation{cancel, removeTag}),
	}
	w.drawTimes()
	w.contract.NoCredentials = !w.contract.Lookup.Available && w.chance(20)
	if !w.addsReference && w.chance(50) {
		w.contract.Compensations = []rules.Compensation{cleanup}
		w.usualAction, w.usualChange = pick(w, w.usualAction, rules.ActionCompensate), pick(w, w.usualChange, changedRoute)
	}
	if w.chance(20) {
		w.contract.ApprovalAbove = map[string]int64{"EUR": approvalLimit}
	}
	w.first, w.route = w.contract, rules.Route{Address: "https://provider.example", Credential: "first"}
}

func (w *world) favoursCleanup() bool {
	return w.contract.Compensations[0].ByReference && w.usualAction == rules.ActionCompensate && w.operations[0].order.Reference != ""
}

func (w *world) drawRetention() time.Duration { return pick(w, 0, 20*time.Minute, time.Hour, day) }

func (w *world) drawTimes() {
	w.contract.Timeout, w.contract.Settle = pick(w, 10*time.Second, time.Minute), pick(w, shortestSettle, 5*time.Minute)
}

func (w *world) drawLookup() rules.Lookup {
	if w.chance(25) {
		return rules.Lookup{}
	}
	return rules.Lookup{Available: true, Reliable: w.chance(75), Automatic: w.chance(70), SkipsFirst: w.chance(10)}
}

// contractOf is that of the destination, or of the part of it that carries out a compensation.
func (w *world) contractOf(compensator string) rules.Contract {
	if compensator == "" {
		return w.contract
	}
	c := rules.Contract{Configured: true, Provider: "Provider", Timeout: w.contract.Timeout, Settle: w.contract.Settle, Retry: w.contract.Retry}
	switch {
	case compensator == cancel.Name, compensator == cleanup.Name:
		c.Repeatable = true
	case compensator == chargeAgain.Name, compensator == rules.ApologyName, strings.HasSuffix(compensator, destination.ByHand):
		c.Manual = true
	default:
		c.Retention = w.contract.Retention
	}
	return c
}

func (w *world) changeSetup() bool {
	// A refund that the inbox has no record of must stay where a check can see it.
	byHand := slices.ContainsFunc(w.ledger, func(e *entry) bool { return e.unrecorded() && e.operation != "" })
	underWay := len(w.inTransit) > 0 || slices.ContainsFunc(w.operations, w.claimIsOut)
	// Without ids, only the keys that it had at the time say whether a call reported late made an effect of its own.
	underWay = underWay || !w.givesIDs && slices.ContainsFunc(w.operations, func(op *operation) bool { return len(op.untold) > 0 })
	switch change := pick(w, w.usualChange, w.usualChange, pick(w, changes...)); {
	case change == pausedOrResumed || w.paused:
		w.setPaused(!w.paused)
		return true
	case change == changedKeys && !underWay:
		w.contract.Retention = w.drawRetention()
		w.note(change, w.contract.Retention)
	case change == changedTimes:
		w.drawTimes()
		w.note(change, w.contract.Timeout, w.contract.Settle)
	case change == changedLookup && !byHand:
		w.contract.Lookup = w.drawLookup()
		w.note(change, w.contract.Lookup)
	case change == changedRetries:
		w.contract.Retry.Automatic = !w.contract.Retry.Automatic
		w.note(change, w.contract.Retry.Automatic)
	case change == changedRoute && !byHand:
		w.changeRoute()
	case change == changedPolicy && !w.policyRefuses && !slices.ContainsFunc(w.operations, func(op *operation) bool { return !op.exists }):
		w.policyRefuses = true
		w.note(change)
	default:
		return false
	}
	w.reconfigured = true
	w.use(w.desk.reconfigure)
	return true
}

func (w *world) changeRoute() {
	part := pick(w, &w.route.Address, &w.route.Account, &w.route.Credential, &w.route.Credential)
	*part = "https://other-" + strconv.Itoa(len(w.story))
	if part != &w.route.Credential || w.chance(60) {
		w.account++
		// Under a mere credential, only the payment's own account knows the payment.
		w.knowsPayment = part != &w.route.Credential
	}
	w.note(changedRoute, w.route, w.account)
}

func (w *world) setPaused(paused bool) {
	w.paused = paused
	w.note(pausedOrResumed, paused)
	w.use(func() { w.desk.pause(paused) })
}
