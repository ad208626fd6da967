package simulation

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"recovery-inbox/internal/rules"
)

func (m *memory) send(op *operation, payload order, later bool) bool {
	if m.find(op.key) == nil {
		r := m.draft(op, false, "")
		if r.handedOver = true; later {
			m.commit(r)
			return true
		}
		if m.lookFirst(r) {
			m.attempt(r, rules.Actor{}, rules.AtIntake)
			return true
		}
	}
	m.commit(m.find(op.key))
	return payload == op.order
}

// lookFirst makes the check of an operation that is not saved yet, and reports whether its key is still new.
func (m *memory) lookFirst(r *record) bool {
	keep := func() {}
	if !m.w.paused && r.Revision().Problem == "" && len(r.Decisions) == 0 && m.verdict(r).ChecksFirst {
		keep = m.lookUp(r)
	}
	if m.find(r.Key) != nil {
		return false
	}
	keep()
	return true
}

func (m *memory) newAttempt(r *record, by rules.Maker) rules.Attempt {
	c, now := m.contract(r), m.w.now()
	return rules.Attempt{
		Maker: by, Revision: len(r.Revisions), Route: m.w.route, Retention: c.Retention, Settle: c.Settle, RecordedAt: now, Deadline: now,
	}
}

func (m *memory) add(r *record, attempt rules.Attempt) int {
	attempt.Seq = m.next(r)
	r.Attempts = append(r.Attempts, attempt)
	return len(r.Attempts) - 1
}

// begin commits an attempt with its deadline.
func (m *memory) begin(r *record, by rules.Maker, sent order) int {
	// Memory cannot roll back, so the check that led here counts as committed by itself.
	if m.w.doomed == crashBeforeAttempt && slices.Contains(m.records, r) {
		m.commit(r)
	} else if m.w.doomed == crashBeforeAttempt {
		maps.DeleteFunc(m.owners, func(_, owner string) bool { return owner == r.Key })
	}
	m.w.mayCrash(crashBeforeAttempt)
	attempt := m.newAttempt(r, by)
	attempt.Key, attempt.Wire, attempt.Reference = r.Revision().Key, wire(sent), sent.Reference
	attempt.StartedAt, attempt.Deadline = m.w.now(), m.w.now().Add(m.contract(r).Timeout)
	index := m.add(r, attempt)
	m.commit(r)
	return index
}

func (m *memory) attempt(r *record, by rules.Actor, occasion rules.Occasion) bool {
	m.matchEvents(r)
	if m.evaluate(r, by, occasion, "").Send.Mode != rules.Allowed {
		m.commit(r)
		return false
	}
	sent := m.w.onWire(r.Key, r.payload, r.reported)
	index := m.begin(r, rules.ByInbox, sent)
	reply := m.w.serve(r.Key, sent, r.Revision().Key)
	m.w.mayCrash(crashBeforeResult)
	m.answer(r, index, reply)
	m.commit(r)
	if next := m.verdict(r).Next; next.Task == rules.TaskCheck && !next.At.After(m.w.now()) {
		m.check(r)
	}
	return true
}

// lookUp reads the provider, and returns what records it.
func (m *memory) lookUp(r *record) (keep func()) {
	if !m.contract(r).Lookup.Available {
		return func() {}
	}
	var known []string
	for id, owner := range m.owners {
		if owner == r.Key {
			known = append(known, id)
		}
	}
	payload, check := r.payload, rules.Check{StartedAt: m.w.now(), Route: m.w.route, Reliable: m.contract(r).Lookup.Reliable}
	found := m.w.lookUp(r.Key, payload, known)
	return func() {
		if payload != r.payload {
			return
		}
		if found.failed {
			check.Failure = "no answer"
		}
		check.Reference, check.ListedPayment, check.Gone = found.reference, found.listedPayment, found.gone
		check.NothingToSeek, check.Reliable = found.nothingToSeek, check.Reliable && !found.inconclusive
		for _, cancelled := range found.cancelled {
			check.Cancelled = append(check.Cancelled, rules.Ended{ID: cancelled.ID})
		}
		m.sortEffects(r, found, &check)
		m.lapse(r)
		check.Seq, r.Currency = m.next(r), cmp.Or(r.Currency, found.currency)
		r.Checks = append(r.Checks, check)
	}
}

func (m *memory) check(r *record) {
	m.lookUp(r)()
	m.commit(r)
}

// lookAgain keeps its check only if that changes what is known of the effects.
func (m *memory) lookAgain(op *operation) bool {
	r := m.find(op.key)
	keep := m.lookUp(r)
	before, known := *r, m.verdict(r).Effects
	before.Attempts = slices.Clone(r.Attempts)
	keep()
	worked := len(r.Checks) > len(before.Checks) && r.Checks[len(r.Checks)-1].Succeeded()
	if slices.EqualFunc(known, m.verdict(r).Effects, func(a, b rules.KnownEffect) bool {
		return a.ID == b.ID && a.Status == b.Status && a.Standing() == b.Standing()
	}) {
		*r, r.Checks = before, slices.Clip(before.Checks)
	} else {
		m.commit(r)
	}
	return worked
}

// checkFirst reports whether the check was made for the call that follows, with no other attempt in between.
func (m *memory) checkFirst(r *record) bool {
	attempts, revisions := len(r.Attempts), len(r.Revisions)
	inFlight, keep := m.verdict(r).State == rules.InFlight, func() {}
	if m.verdict(r).ChecksFirst {
		keep = m.lookUp(r)
	}
	if len(r.Attempts) != attempts || len(r.Revisions) != revisions || inFlight {
		return false
	}
	keep()
	return true
}

func (m *memory) checkAndSend(r *record, by rules.Actor) bool {
	return m.checkFirst(r) && m.attempt(r, by, rules.JustChecked)
}

func (m *memory) claim(op *operation) (claim, bool) {
	r, occasion := m.find(op.key), rules.JustChecked
	if r == nil {
		r = m.draft(op, true, "")
		if r.Claimed = true; m.lookFirst(r) {
			occasion = rules.AtIntake
		} else {
			r = m.find(op.key)
		}
	}
	if occasion != rules.AtIntake && (r.payload != op.order || !m.checkFirst(r)) {
		return claim{}, false
	}
	m.matchEvents(r)
	if m.evaluate(r, rules.Actor{}, occasion, wire(op.order)).Claim.Mode != rules.Allowed {
		m.commit(r)
		return claim{}, false
	}
	index := m.begin(r, rules.ByClaim, op.order)
	if r.claims == nil {
		r.claims = map[string]int{}
	}
	id := "claim-" + strconv.Itoa(index)
	r.claims[id] = index
	return claim{id, r.Attempts[index].Key, r.Attempts[index].Deadline}, true
}

func (m *memory) report(op *operation, told report) {
	m.w.mayCrash(crashBeforeAttempt)
	r := m.find(op.key)
	if r == nil {
		r = m.draft(op, true, told.calls[len(told.calls)-1].key)
	}
	m.lapse(r)
	template := m.newAttempt(r, rules.ByCaller)
	if template.Wire, template.Reference = wire(op.order), op.order.Reference; op.order.Payment != r.payload.Payment {
		template.Route = rules.Route{}
	}
	hidden, news := template, false
	hidden.Maker = rules.Unlisted
	for _, call := range told.calls {
		if slices.Contains(r.told, call.id) {
			continue
		}
		r.told, news = append(r.told, call.id), true
		attempt := template
		attempt.Key, attempt.StartedAt = call.key, call.startedAt
		if hidden.StartedAt.IsZero() {
			hidden.StartedAt = call.startedAt
		}
		if index, claimed := r.claims[call.id]; claimed {
			held := r.Attempts[index]
			attempt = held
			attempt.Maker, attempt.RecordedAt, attempt.Deadline = rules.ByCaller, m.w.now(), m.w.now()
			hidden = attempt
			if hidden.Maker = rules.Unlisted; m.w.now().Before(held.Deadline) {
				m.answer(r, index, call.reply)
				continue
			}
			m.answer(r, index, rules.Reply{Result: rules.ResultNotSent})
		}
		m.answer(r, m.add(r, attempt), call.reply)
	}
	if news && !told.complete {
		m.answer(r, m.add(r, hidden), noAnswer)
	}
	m.commit(r)
}
