package simulation

import (
	"slices"
	"strconv"
	"time"

	"recovery-inbox/internal/rules"
)

// provider is the truth by which the inbox is judged. It shares no logic with the rules.
type provider struct {
	traits
	knowsPayment bool
	ledger       []*entry
	keys         map[keyAt]storedReply
	inTransit    []request
	// stalled holds the requests that were answered with a 500 and may yet be finished.
	stalled []request
	events  []*delivery
	// reached holds the operations of which a request has arrived, and sent counts the inbox's own calls.
	reached map[string]bool
	sent    map[string]int
}

// traits are the facts about a provider that no contract states.
type traits struct {
	// addsReference and stores500 are Stripe's ways.
	addsReference, stores500 bool
	listsPayment, givesIDs   bool
	// showsDetails is set where effects bear their amounts and times, and readsByID where one can be asked for directly.
	showsDetails, readsByID bool
	// lowersReferences keeps a reference in lower case. BehindProxy has a lookup of one object, which a proxy may answer with 404.
	lowersReferences, behindProxy bool
	// saysCancelled lists every effect that has ended as one that somebody called off.
	saysCancelled bool
	// keysByBytes takes other bytes under a known key for a new request.
	keysByBytes bool
	// keepsKeysFor multiplies the retention that it promises.
	keepsKeysFor int
}

type maker string

const (
	madeByInbox    maker = "the inbox"
	madeByClaimant maker = "a claimant"
	madeByWorkflow maker = "the workflow"
	madeByHand     maker = "hand"
)

// request is a call on its way, with what the provider will make of it.
type request struct {
	// operation is whose business it is. It is empty for nobody's.
	operation string
	intent    *intent
	maker     maker
	order     order
	key       string
	account   int
	// accountName is the account as events name it.
	accountName      string
	landsAt, showsAt time.Time
	retention        time.Duration
}

// entry is one line of the ledger.
type entry struct {
	request
	id string
	// statuses holds every status that it has had, the present one last.
	statuses []rules.EffectStatus
	differs  bool
	// vouched is set once anybody has called it applied while it was.
	vouched bool
	// undone is set once a compensation has reached it, and survived if that was a cancel which did not hold.
	undone, survived bool
	// gone is set once the provider has dropped it, and forgotten if it was made after a copy that has been put back.
	gone, forgotten bool
	madeAt          time.Time
}

// unrecorded reports whether only a check can tell the inbox of it.
func (e *entry) unrecorded() bool { return e.maker == madeByHand || e.forgotten }

func (e *entry) status() rules.EffectStatus { return e.statuses[len(e.statuses)-1] }

func (e *entry) live() bool { return e.status() != rules.EffectFailed }

func (w *world) effect(e *entry) rules.Effect {
	effect := rules.Effect{ID: e.id, Status: e.status()}
	if w.showsDetails && e.order.Amount != 0 {
		effect.Amount, effect.CreatedAt = &rules.Amount{Minor: e.order.Amount}, e.madeAt
	}
	if e.differs {
		effect.Differs = []string{"amount"}
	}
	return effect
}

// show is effect for one who is told the present status.
func (w *world) show(e *entry) rules.Effect {
	e.vouched = e.vouched || e.status() == rules.EffectApplied
	return w.effect(e)
}

type keyAt struct {
	account int
	key     string
	order   order
}

type storedReply struct {
	at        time.Time
	retention time.Duration
	order     order
	reply     rules.Reply
	made      *entry
}

// fromTheStore marks a replay for the judge, also where the provider does not mark it for the inbox.
const fromTheStore = "from the store"

var (
	noAnswer = rules.Reply{Result: rules.ResultOpen, Cause: rules.CauseNoAnswer}
	refusals = []rules.Reply{
		{Result: rules.ResultRefused, Cause: rules.CauseTemporary, Status: 429},
		{Result: rules.ResultRefused, Cause: rules.CauseAccess, Status: 401},
		{Result: rules.ResultRefused, Cause: rules.CauseInvalid, Status: 400},
		{Result: rules.ResultNotSent, Cause: rules.CauseUnreachable},
	}
)

func (w *world) drawProvider() {
	w.traits = traits{
		addsReference: w.chance(50), stores500: w.chance(60), listsPayment: w.chance(65), givesIDs: w.chance(85),
		keysByBytes: w.chance(30), keepsKeysFor: pick(w, 1, 1, 1, 1000),
	}
	w.showsDetails, w.readsByID = w.chance(75), w.addsReference
	w.saysCancelled = w.chance(25)
	w.lowersReferences, w.behindProxy = !w.addsReference && w.chance(20), !w.listsPayment && w.chance(30)
	w.knowsPayment, w.keys, w.reached, w.sent = true, map[keyAt]storedReply{}, map[string]bool{}, map[string]int{}
}

func (w *world) newRequest(operation string, by maker, payload order, key string) request {
	r := request{operation: operation, maker: by, order: payload, key: key, account: w.account, accountName: w.route.Account}
	if op := w.operation(operation); op != nil {
		r.intent = op.intent
	}
	return r
}

// onWire is the payload with whatever the inbox adds to a call that no workflow made first.
func (w *world) onWire(key string, payload order, reported bool) order {
	if w.addsReference && !reported && payload.Undo == "" {
		payload.Reference = key
	}
	return payload
}

// serve is the provider's side of a call that the inbox makes.
func (w *world) serve(key string, payload order, idempotencyKey string) rules.Reply {
	began := w.now()
	w.enterFromDesk()
	defer w.mutex.Unlock()
	w.sent[key]++
	within := w.contract.Settle
	if !w.racing {
		w.judge()
		within += w.contract.Timeout
	}
	w.judgeBytes(key, payload)
	w.mayDoom(w.faultiness/2, crashBeforeCall, crashAfterCall, crashBeforeResult)
	w.mayCrash(crashBeforeCall)
	overlaps := w.overlaps()
	reply := w.call(w.newRequest(key, madeByInbox, payload, idempotencyKey), began.Add(within), w.doomed == noCrash && !overlaps)
	if overlaps {
		w.meanwhile()
	}
	w.mayCrash(crashAfterCall)
	return reply
}

// call lands and shows by the time given, often at its very end. Only a 500 that the inbox is sure to see may take longer.
func (w *world) call(r request, by time.Time, seen bool) rules.Reply {
	w.land()
	r.landsAt, r.showsAt, r.retention = w.now(), w.now(), w.contractOf(r.order.Undo).Retention
	w.judgeExposure(r, by)
	fault := answered
	if w.chance(w.faultiness) {
		fault = pick(w, w.usualFault, pick(w, callFaults...))
		r.showsAt = pick(w, r.showsAt, by)
	}
	if fault == stored500 && (!w.stores500 || r.order.Undo != "") {
		fault = serverError
	}
	w.note(fault, r.operation, r.maker, r.key)
	switch fault {
	case requestLost:
	case sentSlowly:
		r.landsAt = pick(w, w.now().Add(time.Second), by)
		r.showsAt = pick(w, r.landsAt, by)
		w.inTransit = append(w.inTransit, r)
	case refusedCall:
		refusal := pick(w, refusals...)
		if refusal.Result == rules.ResultNotSent && r.maker != madeByInbox {
			return noAnswer
		}
		if refusal.Cause == rules.CauseTemporary && w.chance(70) {
			refusal.RetryAt = w.now().Add(10 * time.Minute)
		}
		w.reached[r.operation] = w.reached[r.operation] || refusal.Result == rules.ResultRefused
		return refusal
	case replyLost:
		w.handle(r, false, false)
	case serverError:
		if w.chance(50) {
			w.handle(r, false, false)
		}
		return w.readStatus(503)
	case proxyAnswered:
		if w.chance(50) {
			w.handle(r, false, false)
		}
		return rules.Reply{Result: rules.ResultOpen, Cause: rules.CauseUnclear, Status: 200}
	default:
		return w.handle(r, fault == stored500, seen)
	}
	return noAnswer
}

// readStatus is what an answer without a body shows.
func (w *world) readStatus(status int) rules.Reply {
	if status == 0 {
		return noAnswer
	}
	return rules.Reply{Result: rules.ResultOpen, Cause: rules.CauseServerError, Status: status, MayFinishLater: w.stores500 && status >= 500}
}

func (w *world) land() {
	slices.SortStableFunc(w.inTransit, func(a, b request) int { return a.landsAt.Compare(b.landsAt) })
	for len(w.inTransit) > 0 && !w.inTransit[0].landsAt.After(w.now()) {
		r := w.inTransit[0]
		w.inTransit = w.inTransit[1:]
		w.note(landedLate, r.operation, r.key)
		w.handle(r, false, false)
	}
}

func (w *world) handle(r request, breaks, mayStall bool) rules.Reply {
	w.reached[r.operation] = true
	retention, key := w.contractOf(r.order.Undo).Retention, keyAt{account: r.account, key: r.key}
	if w.keysByBytes {
		key.order = r.order
	}
	if stored, known := w.keys[key]; known {
		if r.landsAt.Sub(stored.at) < min(retention, stored.retention)*time.Duration(w.keepsKeysFor) {
			return w.replay(r, stored)
		}
		w.note(keyExpired, r.key)
	}
	stored := storedReply{at: r.landsAt, retention: retention, order: r.order}
	switch {
	case r.order.Undo != "":
		stored.made = w.undo(r)
		stored.reply = success(rules.Effect{Status: rules.EffectApplied})
	case breaks:
		stored.reply = w.readStatus(500)
		stored.reply.KeySpent = retention > 0
		if w.chance(30) {
			w.make(r)
		} else if mayStall {
			w.stalled = append(w.stalled, r)
		}
	default:
		stored.made = w.make(r)
		effect := w.show(stored.made)
		if !w.givesIDs {
			effect.ID = ""
		}
		stored.reply = success(effect)
	}
	if r.key != "" && retention > 0 {
		w.keys[key] = stored
	}
	return stored.reply
}

func (w *world) replay(r request, stored storedReply) rules.Reply {
	if stored.order != r.order {
		w.note(keyMismatched, r.key)
		return rules.Reply{Result: rules.ResultOpen, Cause: rules.CauseKeyMismatch, Status: 400}
	}
	w.note(replayed, r.key)
	if stored.made != nil {
		w.show(stored.made)
	}
	stored.reply.Message = fromTheStore
	stored.reply.Replayed = w.contractOf(r.order.Undo).MarksReplays
	return stored.reply
}

func success(effect rules.Effect) rules.Reply {
	return rules.Reply{Result: rules.ResultEffect, Status: 200, Effect: &effect}
}

func (w *world) make(r request) *entry {
	if r.maker == madeByWorkflow && len(w.entriesOf(r.operation)) > 0 {
		w.note(duplicated)
	}
	status := rules.EffectApplied
	if w.chance(w.faultiness) {
		status = pick(w, rules.EffectApplied, rules.EffectPending, rules.EffectPending, rules.EffectFailed)
	}
	made := w.enter(r, status)
	if made.differs = w.chance(w.faultiness/10) || w.usualAction == rules.ActionCompensate && w.chance(w.faultiness/4); made.differs {
		w.note(madeWrong, made.id)
	}
	w.announce(made)
	return made
}

func (w *world) enter(r request, status rules.EffectStatus) *entry {
	made := &entry{request: r, id: "re_" + strconv.Itoa(len(w.ledger)+1), statuses: []rules.EffectStatus{status}, madeAt: w.now()}
	w.ledger = append(w.ledger, made)
	w.judgeLedger(made)
	return made
}

// entriesOf includes what pays the same request without the inbox knowing, which any of its operations may link.
func (w *world) entriesOf(operation string) []*entry {
	op := w.operation(operation)
	return filter(w.ledger, func(e *entry) bool {
		return e.operation == operation || op != nil && e.unrecorded() && e.operation != "" && e.intent == op.intent
	})
}

func (w *world) liveOf(operation string) []*entry {
	return filter(w.entriesOf(operation), (*entry).live)
}

func (w *world) entry(id string) *entry {
	if index := slices.IndexFunc(w.ledger, func(e *entry) bool { return e.id == id }); index >= 0 {
		return w.ledger[index]
	}
	return nil
}

func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
