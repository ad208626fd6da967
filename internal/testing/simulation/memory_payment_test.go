package simulation

import (
	"maps"
	"slices"
	"time"

	"recovery-inbox/internal/rules"
)

// stuckFrom says whether an operation was stuck from a moment on.
type stuckFrom struct {
	at    time.Time
	stuck bool
}

func (r *record) wasStuck(at time.Time) (stuck bool) {
	for _, change := range r.stuckness {
		if !change.at.After(at) {
			stuck = change.stuck
		}
	}
	return stuck
}

// save keeps what others read of the record, and reports whether that has changed.
func (r *record) save(v *rules.Verdict, now time.Time) (changed bool) {
	saved := rules.Relative{
		Provenance: r.Provenance, State: v.State, Outcome: v.Outcome, Amount: r.Revision().Amount, UnknownFrom: v.UnknownFrom,
		CalledOff: r.Stopped || v.CalledOff, Held: v.Held, Duplicate: v.State == rules.Excluded && r.LastCategory() == rules.DuplicateRequest,
		PaidOtherwise: v.PaidOtherwise,
		EffectFailed:  v.Outcome.WithoutEffect() && len(v.Effects) > 0,
	}
	if v.State != r.saved.State {
		r.closedAt = now
	}
	if v.State.Closed() {
		saved.PaidAt = r.closedAt
	}
	for _, effect := range v.Effects {
		if effect.Standing() && !effect.CreatedAt.IsZero() {
			saved.PaidAt = effect.CreatedAt
		}
	}
	was := r.saved
	if v.PaidOtherwise && was.State == rules.AwaitingRepair {
		r.replaced = append(slices.Clip(r.replaced), r.payload)
	}
	r.saved, r.WasHeld = saved, v.Held
	listed := page{listedState: v.State, listedOutcome: v.Outcome}
	r.stuckness = append(r.stuckness, stuckFrom{now, listed.stuck()})
	return was.State != saved.State || was.Outcome != saved.Outcome || was.Amount != saved.Amount ||
		was.CalledOff != saved.CalledOff || was.Held != saved.Held || was.Duplicate != saved.Duplicate ||
		!was.UnknownFrom.Equal(saved.UnknownFrom) || !was.PaidAt.Equal(saved.PaidAt) || was.EffectFailed != saved.EffectFailed || was.PaidOtherwise != saved.PaidOtherwise
}

func (r *record) relativeOf(other *record) rules.Relative {
	relative, earlier, later := r.saved, r, other
	if other.CreatedAt.Before(r.CreatedAt) {
		earlier, later = other, r
	}
	relative.MetStuck = earlier.wasStuck(later.CreatedAt)
	relative.CalledSeparate = slices.ContainsFunc(r.Decisions, func(d rules.Decision) bool {
		return d.Kind == rules.DecidedSeparate && slices.Contains(d.IDs, other.ID)
	})
	return relative
}

func (o order) hasTermsOf(other order) bool {
	return o.Payment != "" && o.Payment == other.Payment && o.Amount == other.Amount
}

func (r *record) repeatsMistakeOf(other *record) bool {
	oneRequest := r.RequestID != "" && r.RequestID == other.RequestID && r.payload.Payment != ""
	return slices.ContainsFunc(append(slices.Clip(r.replaced), r.payload), func(own order) bool {
		return slices.ContainsFunc(other.replaced, func(mistake order) bool {
			return own.hasTermsOf(mistake) || oneRequest && mistake.Payment != "" && own.Amount == mistake.Amount
		})
	})
}

func (r *record) sharesPayment(other *record) bool {
	return r != other && r.payload.Payment != "" && r.payload.Payment == other.payload.Payment
}

func (r *record) metAsNear(id string) bool {
	return slices.ContainsFunc(r.Checks, func(c rules.Check) bool {
		return slices.ContainsFunc(c.Lookalikes, func(e rules.Effect) bool { return e.ID == id && e.Near })
	})
}

// own ties an effect to the record, unless it belongs to another.
func (m *memory) own(r *record, id string) bool {
	if id == "" || m.owners[id] == r.Key {
		return true
	}
	if m.owners[id] != "" {
		return false
	}
	m.owners[id] = r.Key
	m.changes++
	for _, other := range m.records {
		if other.sharesPayment(r) {
			other.wakeAt = m.w.now()
		}
	}
	return true
}

// sortEffects says which of what a lookup read is the record's own, and which no operation accounts for.
func (m *memory) sortEffects(r *record, found listing, check *rules.Check) {
	for _, effect := range found.own {
		if m.own(r, effect.ID) {
			check.Effects = append(check.Effects, effect)
		} else if effect.Live() {
			check.Reliable = false
		}
	}
	for _, other := range found.others {
		accounted := other.reference != "" && !other.Near && slices.ContainsFunc(m.records, func(o *record) bool {
			return o.sharesPayment(r) && !o.saved.Outcome.WithoutEffect() && (other.Key == o.Key || other.reference == o.Revision().Reference)
		})
		if owner := m.owners[other.ID]; owner == r.Key {
			check.Effects = append(check.Effects, other.Effect)
		} else if elsewhere := owner != "" && !other.Near && !m.find(owner).sharesPayment(r); (owner == "" || elsewhere) && !accounted {
			check.Lookalikes = append(check.Lookalikes, other.Effect)
		}
	}
}

// backUp copies all but the compensations, with which the world restores nothing.
func (m *memory) backUp() {
	m.copy = &memory{w: m.w, owners: maps.Clone(m.owners), unmatched: slices.Clone(m.unmatched), heard: slices.Clip(m.heard), pauses: slices.Clone(m.pauses)}
	for _, original := range m.records {
		r := *original
		r.Revisions, r.Checks, r.Sightings, r.Decisions = slices.Clip(r.Revisions), slices.Clip(r.Checks), slices.Clip(r.Sightings), slices.Clip(r.Decisions)
		r.Attempts, r.told, r.stuckness = slices.Clone(r.Attempts), slices.Clip(r.told), slices.Clip(r.stuckness)
		r.proposed, r.claims = maps.Clone(r.proposed), maps.Clone(r.claims)
		m.copy.records = append(m.copy.records, &r)
	}
}

func (m *memory) restore() {
	m.copy.changes = m.changes + 1
	*m = *m.copy
}
