package simulation

import (
	"slices"
	"strconv"
	"time"

	"recovery-inbox/internal/rules"
)

// intent is one thing that the customer is meant to get, under however many keys it is asked for.
type intent struct {
	operations []*operation
	reruns     rerunStyle
	// fixed is set once a repair of its amount or payment would hide from the inbox that it is paid.
	fixed bool
	// goesUnchecked is set once a send might go without a check, or with one on another payment.
	goesUnchecked bool
	// transferred is set once a person has paid it by bank transfer.
	transferred bool
}

// rerunStyle is a way of asking again under a new key that the guarantees cover.
type rerunStyle int

const (
	noReruns rerunStyle = iota
	withRequestID
	whileStuck
	byAnAgent
	afterAnAgent
	whereTwinsHold
)

func (w *world) drawOperations() {
	payment := "pay_" + strconv.FormatUint(w.seed, 10)
	first := w.drawOperation(payment)
	switch w.random.IntN(12) {
	case 0, 1:
		for range pick(w, 1, 1, 2, 3) {
			w.drawOtherBusiness(payment)
		}
	case 2:
		w.drawOperation("next_" + payment).after = first
	case 3, 4, 5:
		w.drawReruns(first)
		if w.chance(20) {
			w.drawOtherBusiness(payment)
		}
	default:
		if w.chance(3) {
			first.after = &operation{key: first.key + ":never"}
		}
	}
}

func (w *world) drawOperation(payment string) *operation {
	// A capital letter, for the providers that lose it.
	key := strconv.FormatUint(w.seed, 10) + ":" + string(rune('A'+len(w.operations)))
	op := &operation{
		key: key, currency: pick(w, "EUR", "EUR", "EUR", "JPY"), ineligible: w.chance(4), reportOnly: w.chance(6),
		order:       order{Payment: payment, Amount: pick[int64](w, 3000, 3000, 3000, approvalLimit, approvalLimit+1, 0), Broken: w.chance(7)},
		destination: w.random.IntN(destinations), askedAt: pick(w, time.Time{}, start.Add(-time.Hour)),
	}
	if len(w.operations) > 0 {
		op.currency = w.operations[0].currency
	}
	if op.order.Currency = op.currency; w.chance(30) {
		op.order.Currency = ""
	}
	if w.chance(70) && !op.order.Broken {
		op.order.Reference = key
	}
	op.byPerson = op.reportOnly && w.chance(50)
	op.payloads, op.intent = []order{op.order}, &intent{operations: []*operation{op}}
	w.operations = append(w.operations, op)
	return op
}

// drawOtherBusiness is a refund that is meant as well, however much it looks like the first.
func (w *world) drawOtherBusiness(payment string) {
	first, op := w.operations[0], w.drawOperation(payment)
	if first.intent.reruns == noReruns && first.request == "" {
		first.request, first.execution, first.step = pick(w, "", "ticket for "+first.key), "run", "refund"
	}
	op.request, op.byAgent = pick(w, "", "other ticket than "+first.key, first.request), !op.reportOnly && w.chance(10)
	switch w.random.IntN(6) {
	case 0:
		op.execution, op.step = first.execution, "goodwill"
	case 1:
		op.separate = true
	case 2:
		op.after = first
	}
}

func (w *world) drawReruns(first *operation) {
	wanted := first.intent
	wanted.reruns, wanted.fixed = pick(w, withRequestID, withRequestID, whileStuck, whileStuck, byAnAgent, afterAnAgent, whereTwinsHold), true
	// Where no amount or payment is named, only the key protects.
	first.order.Amount, first.order.Broken = max(first.order.Amount, 3000), false
	first.payloads = []order{first.order}
	switch wanted.reruns {
	case withRequestID:
		first.request, first.execution, first.step = "ticket for "+first.key, "run", "refund"
	case afterAnAgent:
		first.byAgent, first.reportOnly, first.byPerson = true, false, false
	case whereTwinsHold:
		w.contract.HoldsTwins, w.first.HoldsTwins = true, true
	default:
	}
	for range pick(w, 1, 1, 2) {
		op := w.drawOperation(first.order.Payment)
		op.order, op.order.Reference = first.order, pick(w, op.key, op.key, "")
		op.payloads, op.askedAt, op.reportOnly, op.byPerson = []order{op.order}, first.askedAt, false, false
		// A retry under a random key is one step of one run. A rerun is another run, whatever its steps are called.
		op.request, op.execution, op.step = first.request, first.execution, first.step
		if w.chance(50) {
			op.execution, op.step = "run "+op.key, pick(w, op.step, "refund again")
		}
		op.byAgent = wanted.reruns == byAnAgent || wanted.reruns == afterAnAgent && len(wanted.operations) > 1
		op.intent, wanted.operations = wanted, append(wanted.operations, op)
	}
}

// replaces makes a compensation the second try at the original's intent.
func (op *operation) replaces(original *operation) {
	op.intent, op.payloads, op.byAgent = original.intent, slices.Clone(original.payloads), true
	op.currency, op.destination, op.askedAt, op.request = original.currency, original.destination, original.askedAt, original.request
	op.intent.fixed = true
}

// presentPayload tells the approved edit from the others by its payment and amount.
func (op *operation) presentPayload() order {
	for _, payload := range slices.Backward(op.payloads) {
		if amount := op.amount(); payload.Payment == op.page.payment && (amount == nil || amount.Minor == payload.Amount) {
			return payload
		}
	}
	return op.order
}

func (op *operation) isRerun() bool { return op.intent.operations[0] != op }

// mayArrive keeps a rerun to what the guarantees cover.
func (op *operation) mayArrive() bool {
	if op.arriving || op.isRerun() && !op.intent.operations[0].exists {
		return false
	}
	return op.intent.reruns != whileStuck || !slices.ContainsFunc(op.intent.operations, func(other *operation) bool {
		succeeded := slices.ContainsFunc(other.page.verdict.Effects, func(e rules.KnownEffect) bool { return e.Unconfirmed })
		return other.arriving || other.exists && (succeeded || !other.page.stuck())
	})
}

func (p *page) stuck() bool {
	return !p.listedState.Closed() && p.listedState != rules.InFlight && p.listedOutcome != rules.Pending
}

// arrival runs what may bring an operation in, and notes which others were stuck at that moment.
func (w *world) arrival(op *operation, bring func()) {
	if op.exists || op.arriving {
		bring()
		return
	}
	if !w.racing {
		w.judge()
	}
	// Of two arrivals that overlap, either may be saved first, and be stuck by the time of the other.
	op.metStuck = filter(w.operations, func(other *operation) bool {
		return other.exists && other.page.stuck() || other.arriving && !other.exists
	})
	op.arriving, w.owesTick = true, true
	if bring(); !op.exists {
		w.noteStuckAtSaving(op)
	}
	op.arriving = false
	w.tick()
}

// tick puts whatever follows an arrival at a later time than it.
func (w *world) tick() {
	if w.owesTick {
		w.owesTick = false
		w.skip(time.Millisecond)
	}
}

// paidFor lists what the customer has of an intent.
func (w *world) paidFor(wanted *intent) []*entry {
	return filter(w.ledger, func(e *entry) bool { return e.intent == wanted && wanted != nil && e.live() && !e.undone })
}

// isOwed reports whether a person could pay the intent now without doubling anything themselves.
func (w *world) isOwed(wanted *intent) bool {
	ours := func(r request) bool { return r.intent == wanted }
	return !slices.ContainsFunc(w.ledger, func(e *entry) bool { return e.intent == wanted && e.live() }) &&
		!slices.ContainsFunc(w.inTransit, ours) && !slices.ContainsFunc(w.stalled, ours) && !slices.ContainsFunc(wanted.operations, w.claimIsOut)
}

// payByTransfer follows a person's word that the request is settled another way. From then on nobody asks for a send.
func (w *world) payByTransfer(op *operation) {
	inFlight := slices.ContainsFunc(op.intent.operations, func(o *operation) bool { return o.page.listedState == rules.InFlight })
	// A twin is held by a proposal only for as long as that waits.
	lasting := op.page.verdict.State == rules.Excluded || op.intent.reruns == noReruns && op.page.verdict.State == rules.AwaitingApproval
	if !lasting || inFlight || !w.isOwed(op.intent) {
		return
	}
	op.intent.transferred = true
	transfer := w.newRequest("", madeByHand, order{}, "")
	transfer.intent = op.intent
	w.note(paidByTransfer, op.key, w.enter(transfer, rules.EffectApplied).id)
}

// isTruthful reports whether a person who knows what the customer is meant to get would agree to it.
func (w *world) isTruthful(op *operation, ask rules.Ask) bool {
	if op.intent.transferred && ask.Kind != rules.ActionExclude && ask.Kind != rules.ActionCompensate {
		return false
	}
	return !slices.ContainsFunc(ask.Unrelated, func(id string) bool { return w.entry(id).intent == op.intent }) &&
		!slices.ContainsFunc(ask.Waivers.Separate, func(n rules.Neighbour) bool { return w.operation(n.Key).intent == op.intent })
}

// answerHold fills in the truthful answer to the question on a held operation's page, if the page offers it.
func (w *world) answerHold(op *operation, seen page, p *press) bool {
	p.action = rules.ActionLink
	for _, hold := range seen.verdict.Holds {
		if hold.Other != nil && w.operation(hold.Other.Key).intent == op.intent {
			p.effectID = hold.Name()
			return true
		}
	}
	for _, lookalike := range seen.verdict.Lookalikes {
		if slices.Contains(w.entriesOf(op.key), w.entry(lookalike.ID)) {
			p.effectID = lookalike.ID
			return true
		}
	}
	p.action, p.separate = rules.ActionRetry, true
	return len(seen.verdict.Holds) > 0 && w.isTruthful(op, seen.verdict.Separation)
}

// noteStuckAtSaving is for the first look after it: others may have got stuck during its first check, or by what that showed.
func (w *world) noteStuckAtSaving(op *operation) {
	op.metStuck = append(op.metStuck, filter(w.operations, func(other *operation) bool {
		now, found := w.desk.view(other.key)
		return other != op && (other.exists && other.page.stuck() || found && now.stuck())
	})...)
}
