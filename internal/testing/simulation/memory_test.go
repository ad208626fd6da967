package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"recovery-inbox/internal/rules"
)

// memory is a desk that keeps histories as the inbox does and decides nothing: it does whatever the rules allow.
type memory struct {
	w       *world
	records []*record
	// owners holds the key of each effect's operation.
	owners map[string]string
	copy   *memory
	// unmatched holds the events that no operation has taken.
	unmatched []event
	heard     []string
	pauses    []rules.Span
	// changes counts the writes that bear on every record, so that a verdict can be kept until the next.
	changes int
}

type record struct {
	rules.History
	seq     rules.Seq
	payload order
	// currency is the one that the request names beside its payload.
	currency    string
	destination int
	// reported is set while the payload is one that a workflow sent first.
	reported, handedOver, everProposed bool
	after                              *operation
	parent                             *record
	asked                              rules.AskedCompensation
	approvedSeq                        rules.Seq
	// proposed holds the payloads of proposals, and claims the attempts of claims, by id.
	proposed map[string]order
	claims   map[string]int
	told     []string

	saved rules.Relative
	// replaced holds the payloads whose payment or amount a person has changed, or has settled instead of repairing.
	replaced         []order
	stuckness        []stuckFrom
	wakeAt, closedAt time.Time

	kept        rules.Verdict
	keptAt      time.Time
	keptChanges int
}

func newMemory(w *world) *memory { return &memory{w: w, owners: map[string]string{}, changes: 1} }

func (m *memory) find(key string) *record {
	if index := slices.IndexFunc(m.records, func(r *record) bool { return r.Key == key }); index >= 0 {
		return m.records[index]
	}
	return nil
}

func (m *memory) next(r *record) rules.Seq {
	r.keptChanges = 0
	r.seq++
	return r.seq
}

func (m *memory) contract(r *record) rules.Contract { return m.w.contractOf(r.payload.Undo) }

func (m *memory) evaluate(r *record, by rules.Actor, occasion rules.Occasion, claimWire string) rules.Verdict {
	h, now := r.History, m.w.now()
	h.Surroundings = rules.Surroundings{Route: m.w.route, Occasion: occasion, ClaimWire: claimWire, Flow: rules.Flow{Pauses: m.pauses}}
	if m.w.paused {
		h.Paused = rules.Reasons{rules.PausedBy{}}
	}
	if m.w.policyRefuses && r.parent == nil {
		h.PolicyDoubt = &rules.PolicyDoubt{Edition: "2", Version: "2", Changed: true}
	}
	if r.after != nil {
		h.Steps = []rules.Step{{Key: r.after.key}}
	}
	for _, other := range m.records {
		if other.sharesPayment(r) {
			h.Relatives = append(h.Relatives, other.relativeOf(r))
		}
		if other != r && r.repeatsMistakeOf(other) {
			h.Repaired = append(h.Repaired, other.relativeOf(r))
		}
		if other.ID == r.DuplicateOf {
			h.Original = &other.saved
		}
		if r.after != nil && other.Key == r.after.key {
			h.Steps[0].State, h.Steps[0].Outcome = other.saved.State, other.saved.Outcome
		}
	}
	if h.Followups = m.followupsOf(r); r.parent != nil {
		original := r.parent.History
		original.Surroundings = rules.Surroundings{Route: m.w.route, Followups: m.followupsOf(r.parent)}
		h.Approval = &rules.Approval{Asked: r.asked, Seq: r.approvedSeq, Original: original, OriginalState: m.verdict(r.parent).State, Effects: m.verdict(r.parent).Effects}
	}
	if len(m.records) > 1 {
		for id, owner := range m.owners {
			if owner != r.Key && (m.find(owner).sharesPayment(r) || r.metAsNear(id)) {
				h.Taken = append(h.Taken, id)
			}
		}
	}
	return rules.Evaluate(h, m.contract(r), by, now)
}

func (m *memory) followupsOf(original *record) (followups []rules.Followup) {
	for _, r := range m.records {
		if r.parent == original {
			followups = append(followups, rules.Followup{
				Seq: r.approvedSeq, Name: r.asked.Name, EffectID: r.asked.EffectID, Undoes: r.asked.Undoes, Removes: r.asked.Removes,
				State: r.saved.State, Outcome: r.saved.Outcome, ClosedAt: r.closedAt,
				SettledElsewhere: r.saved.PaidOtherwise || r.saved.State == rules.Excluded && r.LastCategory() == rules.DuplicateRequest,
			})
		}
	}
	return followups
}

// verdict is Support's, which serves the inbox's own purposes too. Asking the rules is most of a history's cost.
func (m *memory) verdict(r *record) *rules.Verdict {
	if now := m.w.now(); r.keptChanges != m.changes || !r.keptAt.Equal(now) {
		r.kept, r.keptAt, r.keptChanges = m.evaluate(r, support, rules.Browsing, ""), now, m.changes
	}
	return &r.kept
}

func (m *memory) verdictFor(r *record, by rules.Actor) rules.Verdict {
	if by.ID == support.ID {
		return *m.verdict(r)
	}
	return m.evaluate(r, by, rules.Browsing, "")
}

func (m *memory) view(key string) (page, bool) {
	r := m.find(key)
	if r == nil {
		return page{}, false
	}
	p := page{history: r.History, verdict: *m.verdict(r), payment: r.payload.Payment, listedState: r.saved.State, listedOutcome: r.saved.Outcome}
	p.version = p.verdict.Version
	for _, other := range m.records {
		if other.parent == r {
			p.compensations = append(p.compensations, compensation{other.Key, other.asked})
		}
	}
	return p, true
}

// draft is an operation that is kept only once it is committed.
func (m *memory) draft(op *operation, reported bool, key string) *record {
	asked := cmp.Or(op.askedAt, m.w.now())
	r := &record{after: op.after, reported: reported, currency: "EUR", destination: op.destination, History: rules.History{
		Provenance: rules.Provenance{
			ID: op.key, Key: op.key, RequestID: op.request, Execution: op.execution, Step: op.step, Separate: op.separate, KeyImprovised: op.byAgent,
		},
		CreatedAt: m.w.now(), AskedAt: asked, AskedAtGiven: !op.askedAt.IsZero(), DueAt: asked.Add(day), PersonOnly: op.reportOnly, ByPerson: op.byPerson,
	}}
	if op.after != nil {
		r.After = []string{op.after.key}
	}
	m.revise(r, op.order, key)
	if op.ineligible {
		m.decided(r, rules.Decision{Kind: rules.DecidedDecline})
	}
	return r
}

func (m *memory) revise(r *record, payload order, reportedKey string) {
	if payload.Payment != r.payload.Payment {
		r.Currency = ""
	}
	r.payload = payload
	sent, number := m.w.onWire(r.Key, payload, r.reported), len(r.Revisions)+1
	revision := rules.Revision{
		Number: number, Seq: m.next(r), Key: cmp.Or(reportedKey, r.Key+"#"+strconv.Itoa(number)), KeyReported: reportedKey != "",
		Wire: wire(sent), Reference: sent.Reference, Problem: payload.problem(), CurrencyInPayload: payload.Currency != "",
	}
	if payload.Amount != 0 {
		revision.Amount = &rules.Amount{Minor: payload.Amount, Currency: cmp.Or(payload.Currency, r.currency)}
	}
	r.Revisions = append(r.Revisions, revision)
}

func wire(sent order) string {
	return fmt.Sprint(sent.Payment, " ", sent.Reference, " ", sent.Amount, sent.Broken, sent.Edit)
}

func (m *memory) decided(r *record, d rules.Decision) {
	d.Seq, d.At = m.next(r), m.w.now()
	r.Decisions = append(r.Decisions, d)
}

func (m *memory) saw(r *record, source rules.Source, at time.Time, effect rules.Effect) {
	r.Sightings = append(r.Sightings, rules.Sighting{Seq: m.next(r), Source: source, At: at, Effect: effect})
	m.own(r, effect.ID)
}

// lapse opens the attempts that are past their deadline without a result.
func (m *memory) lapse(r *record) {
	for i, attempt := range r.Attempts {
		if attempt.Reply == nil && !m.w.now().Before(attempt.Deadline) {
			m.answer(r, i, noAnswer)
		}
	}
}

func (m *memory) answer(r *record, index int, reply rules.Reply) {
	if reply.Effect != nil && !m.own(r, reply.Effect.ID) {
		reply = rules.Reply{Result: rules.ResultOpen, Cause: rules.CauseUnclear, Status: reply.Status, MayFinishLater: true, KeySpent: true}
	}
	attempt := &r.Attempts[index]
	attempt.Reply, attempt.ReplySeq, attempt.RepliedAt = &reply, m.next(r), m.w.now()
}

// commit draws the consequences of what was added.
func (m *memory) commit(r *record) {
	if !slices.Contains(m.records, r) {
		m.records = append(m.records, r)
		m.changes++
	}
	m.lapse(r)
	m.matchEvents(r)
	if m.verdict(r).Contradicted {
		r.PersonOnly = true
		m.decided(r, rules.Decision{Kind: rules.DecidedReopen, ByEvidence: true})
	}
	m.closeByApology(r)
	m.lapseProposals(r)
	m.noteOutlived(r)
	if v := m.verdict(r); v.AsksAboutHold && len(r.Proposals) == 0 {
		m.askQuestion(r, v.Separation)
	}
	if v := m.verdict(r); r.handedOver && len(r.Attempts)+len(v.Holds) == 0 && !r.everProposed && !r.PersonOnly && v.Send.Obstacle == rules.AboveLimit {
		m.propose(r, rules.Actor{}, withSend(v, rules.Ask{Kind: rules.ActionRetry}), order{})
	}
	if v := m.verdict(r); v.HandsOver && !r.PersonOnly {
		r.PersonOnly, r.keptChanges = true, 0
	}
	v := m.verdict(r)
	for _, followup := range m.records {
		if followup.parent == r {
			followup.wakeAt, followup.keptChanges = m.w.now(), 0
		}
	}
	if r.wakeAt = v.WakeAt; r.save(v, m.w.now()) {
		m.wakeOthers(r)
	}
}

func (m *memory) wakeOthers(r *record) {
	for _, other := range m.records {
		if other != r {
			other.wakeAt, other.keptChanges = m.w.now(), 0
		}
	}
}

func (m *memory) closeByApology(r *record) {
	for _, task := range m.records {
		if v := m.verdict(r); task.parent == r && task.asked.Name == rules.ApologyName && task.saved.State == rules.Resolved && v.Wrong && !v.State.Closed() &&
			task.approvedSeq > r.LastClosure() && slices.Equal(task.asked.ApologisesFor, rules.StandingIDs(v.Effects)) {
			m.decided(r, rules.Decision{Kind: rules.DecidedExclude, Category: rules.Apologised, IDs: task.asked.ApologisesFor})
		}
	}
}

func (m *memory) receive(e event) {
	if slices.Contains(m.heard, e.ID) {
		return
	}
	m.heard, m.unmatched = append(m.heard, e.ID), append(m.unmatched, e)
	for _, r := range m.records {
		if m.takes(r, e) {
			m.commit(r)
			return
		}
	}
	for _, r := range m.records {
		if r.destination == e.Destination && r.payload.Payment == e.Payment && !r.saved.State.Closed() && r.payload.Undo == "" && e.Account == m.w.route.Account {
			m.saw(r, rules.FromHint, m.w.now(), rules.Effect{})
			m.commit(r)
		}
	}
}

func (m *memory) takes(r *record, e event) bool {
	reference := m.w.onWire(r.Key, r.payload, false).Reference
	owner := m.owners[e.Effect.ID]
	return r.payload.Undo == "" && r.destination == e.Destination && e.Account == m.w.route.Account &&
		(owner == r.Key || owner == "" && e.Reference != "" && e.Reference == reference)
}

func (m *memory) matchEvents(r *record) {
	m.unmatched = slices.DeleteFunc(m.unmatched, func(e event) bool {
		taken := m.takes(r, e)
		if taken {
			m.saw(r, rules.FromEvent, m.w.now(), e.Effect)
		}
		return taken
	})
}

func (m *memory) pause(paused bool) {
	if m.changes++; paused {
		m.pauses = append(m.pauses, rules.Span{From: m.w.now()})
		return
	}
	m.pauses[len(m.pauses)-1].Until = m.w.now()
	for _, r := range m.records {
		r.wakeAt = m.w.now()
	}
}

func (m *memory) reconfigure() {
	m.changes++
	for _, r := range m.records {
		if !r.saved.State.Closed() {
			r.wakeAt = m.w.now()
		}
	}
}

func (*memory) doom(happening) {}

func (*memory) sweep() {}

func (m *memory) runJob() bool {
	index := slices.IndexFunc(m.records, func(r *record) bool { return !r.wakeAt.IsZero() && !r.wakeAt.After(m.w.now()) })
	if index < 0 {
		return false
	}
	r := m.records[index]
	switch next := m.verdict(r).Next; {
	case next.Task == "" || next.At.After(m.w.now()):
		m.commit(r)
	case next.Task == rules.TaskCheck:
		m.check(r)
	default:
		m.checkAndSend(r, rules.Actor{})
	}
	return true
}

func (m *memory) nextJob() (next time.Time) {
	for _, r := range m.records {
		if !r.wakeAt.IsZero() && (next.IsZero() || r.wakeAt.Before(next)) {
			next = r.wakeAt
		}
	}
	return next
}

func (m *memory) together(moves []func()) { m.w.interleave(moves) }
