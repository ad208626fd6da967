package simulation

import (
	"cmp"
	"slices"
	"strconv"

	"recovery-inbox/internal/rules"
)

func (m *memory) press(op *operation, p press) bool {
	r := m.find(op.key)
	v := m.verdictFor(r, p.by)
	permission := v.Actions[p.action]
	if !permission.Possible() || p.seen != v.Version && p.action != rules.ActionCheck && p.action != rules.ActionNote {
		return false
	}
	if p.action == rules.ActionTake || r.Owner == 0 && (p.action.OwnerOnly() || p.action == rules.ActionReopen || p.action == rules.ActionFlag) {
		r.Owner = p.by.ID
		m.changes++
	}
	if p.action == rules.ActionLink && !slices.ContainsFunc(v.Lookalikes, func(e rules.Effect) bool { return e.ID == p.effectID }) {
		return m.callDuplicate(r, &v, p)
	}
	if permission.Mode == rules.Proposes {
		ask, payload, ok := m.ask(r, &v, p)
		if ok {
			m.propose(r, p.by, ask, payload)
		}
		m.commit(r)
		return ok
	}
	switch p.action {
	case rules.ActionCheck:
		m.lookUp(r)()
	case rules.ActionRetry:
		m.lapseProposals(r)
		if m.noteOutlived(r); v.Stopped {
			m.decided(r, rules.Decision{Kind: rules.DecidedRelease})
		}
		r.Stopped, r.keptChanges = false, 0
		if m.commit(r); v.WorkflowCalls {
			return true
		}
		return m.checkAndSend(r, p.by)
	case rules.ActionUnrelated:
		ask := v.Separation
		ask.Send = ask.Send && p.send
		r.Proposals = filter(r.Proposals, func(p rules.Proposal) bool { return !p.Ask.Question })
		m.carryOut(r, rules.Proposal{Ask: ask})
		if m.commit(r); ask.Send {
			m.checkAndSend(r, p.by)
		}
		return true
	case rules.ActionHandOver:
		r.Owner = colleague.ID
		m.changes++
	case rules.ActionLink:
		index := slices.IndexFunc(v.Lookalikes, func(e rules.Effect) bool { return e.ID == p.effectID })
		m.saw(r, rules.FromCheck, r.Checks[len(r.Checks)-1].StartedAt, v.Lookalikes[index])
	case rules.ActionComplete:
		m.saw(r, rules.FromFinding, m.w.now(), rules.Effect{Status: rules.EffectApplied})
	case rules.ActionExclude, rules.ActionAccept:
		m.exclude(r, rules.Ask{Category: p.category})
	case rules.ActionResolve:
		m.decided(r, rules.Decision{Kind: rules.DecidedResolve})
	case rules.ActionReopen:
		r.PersonOnly = true
		m.decided(r, rules.Decision{Kind: rules.DecidedReopen})
	case rules.ActionFlag:
		r.PersonOnly = true
		m.decided(r, rules.Decision{Kind: rules.DecidedFlag})
	default:
	}
	m.commit(r)
	return true
}

func (m *memory) exclude(r *record, ask rules.Ask) {
	m.decided(r, rules.Decision{Kind: rules.DecidedExclude, Category: ask.Category, DuplicateOf: ask.DuplicateOf.ID, IDs: rules.StandingIDs(m.verdict(r).Effects)})
	r.DuplicateOf = cmp.Or(ask.DuplicateOf.ID, r.DuplicateOf)
}

func (m *memory) callDuplicate(r *record, v *rules.Verdict, p press) bool {
	permission := v.Actions[rules.ActionExclude]
	if permission.Obstacle == rules.Proposed || !slices.ContainsFunc(v.Holds, func(h rules.Hold) bool { return h.Name() == p.effectID && !h.Other.EndedUnpaid() }) {
		return false
	}
	ask := rules.Ask{Kind: rules.ActionExclude, Category: rules.DuplicateRequest, DuplicateOf: rules.Neighbour{ID: p.effectID}}
	if permission.Mode == rules.Proposes {
		m.propose(r, p.by, ask, order{})
	} else {
		m.exclude(r, ask)
	}
	m.commit(r)
	return true
}

func (m *memory) noteOutlived(r *record) {
	if twins := m.verdict(r).Outlived; len(twins) > 0 {
		m.decided(r, rules.Decision{Kind: rules.DecidedOutlived, IDs: twins})
	}
}

func (m *memory) askQuestion(r *record, ask rules.Ask) {
	ask.Question = true
	m.propose(r, rules.Actor{}, ask, order{})
}

func withSend(v *rules.Verdict, ask rules.Ask) rules.Ask {
	ask.Send, ask.FreshKey, ask.Waivers = !v.WorkflowCalls, v.KeySpent, v.Waivers
	return ask
}

func (m *memory) ask(r *record, v *rules.Verdict, p press) (ask rules.Ask, payload order, ok bool) {
	ask.Kind, ask.Category = p.action, p.category
	switch p.action {
	case rules.ActionRetry, rules.ActionFreshKey:
		ask = withSend(v, ask)
	case rules.ActionAccept:
		ask.Kind = rules.ActionExclude
	case rules.ActionFinding:
		if ask.Finding = &p.finding; p.send && !p.finding.Present {
			ask = withSend(v, ask)
			ask.FreshKey = ask.FreshKey || slices.ContainsFunc(v.Effects, rules.KnownEffect.Live)
		}
		if owner := m.owners[p.finding.ProviderID]; owner != "" && owner != r.Key {
			return ask, payload, false
		}
		return ask, payload, p.finding.Present || !v.NeedsProviderWord || p.finding.ProviderWord != ""
	case rules.ActionUnrelated:
		ask = v.Separation
		if ask.Send = ask.Send && p.send; ask.Send {
			ask = withSend(v, ask)
		}
	case rules.ActionRepair, rules.ActionDescribe:
		r.PersonOnly, ask.Revision = true, &rules.AskedRevision{Replaces: len(r.Revisions), Currency: p.currency}
		if ask.Send = p.send && p.action == rules.ActionRepair && !v.WorkflowCalls; ask.Send {
			trial := *r
			trial.Revisions, trial.currency = slices.Clone(r.Revisions), cmp.Or(p.currency, r.currency)
			m.revise(&trial, p.payload, "")
			ask.Waivers, ask.Waivers.Separate = m.evaluate(&trial, p.by, rules.JustChecked, "").Waivers, nil
		}
		payload = p.payload
	case rules.ActionApologise:
		ask.Kind, ask.Compensation = rules.ActionCompensate, rules.AskedCompensation{Name: rules.ApologyName, ApologisesFor: rules.StandingIDs(v.Effects)}
		payload = order{Undo: rules.ApologyName, Parent: r.Key}
	case rules.ActionCompensate:
		index := slices.IndexFunc(v.Offers, func(o rules.Offer) bool {
			return o.Name == p.compensation && o.EffectID == p.effectID && o.Permission.Possible()
		})
		if index < 0 {
			return ask, payload, false
		}
		if ask.Compensation = v.Offers[index].Ask(); !ask.Compensation.Manual {
			ask.Compensation.Route = m.w.route
		}
		payload, ok = followUp(ask.Compensation, r.Key, r.payload)
		return ask, payload, ok
	default:
	}
	return ask, payload, true
}

func (m *memory) propose(r *record, by rules.Actor, ask rules.Ask, payload order) {
	m.lapse(r)
	ask.Doubts = m.verdict(r).DoubtsPrint
	proposal := rules.Proposal{Author: by.ID, CreatedAt: m.w.now(), Basis: m.verdict(r).Basis, Ask: ask}
	proposal.ID = strconv.Itoa(int(m.next(r)))
	if r.proposed == nil {
		r.proposed = map[string]order{}
	}
	r.Proposals, r.proposed[proposal.ID], r.everProposed = append(slices.Clip(r.Proposals), proposal), payload, r.everProposed || !ask.Question
}

// endProposal leaves the operation to a person if stops is set.
func (m *memory) endProposal(r *record, id string, stops bool) {
	if stops && len(rules.StandingIDs(m.verdict(r).Effects)) == 0 {
		r.Stopped, r.PersonOnly = true, true
	}
	r.Proposals, r.keptChanges = filter(r.Proposals, func(p rules.Proposal) bool { return p.ID != id }), 0
}

func (m *memory) lapseProposals(r *record) {
	standings := m.verdict(r).Proposals
	for _, p := range r.Proposals {
		if standings[p.ID].Lapsed != nil {
			m.endProposal(r, p.ID, !p.Ask.Question)
		}
	}
}

func (m *memory) decide(op *operation, id string, by rules.Actor, answer decision) bool {
	r := m.find(op.key)
	pending := func() int { return slices.IndexFunc(r.Proposals, func(p rules.Proposal) bool { return p.ID == id }) }
	mayDecide := func() bool { return m.verdictFor(r, by).Proposals[id].Decide.Possible() }
	if pending() >= 0 && answer == approve && r.Proposals[pending()].Ask.Kind == rules.ActionRepair && mayDecide() {
		m.check(r)
	}
	if pending() < 0 || answer != withdraw && !mayDecide() {
		return false
	}
	if answer == approve && r.Proposals[pending()].Ask.Kind == rules.ActionCompensate {
		// Its attempt is committed with the approval.
		m.w.mayCrash(crashBeforeAttempt)
	}
	if finding := r.Proposals[pending()].Ask.Finding; answer == approve && finding != nil && !m.own(r, finding.ProviderID) {
		return false
	}
	r.Proposals = slices.Clone(r.Proposals)
	signed := &r.Proposals[pending()]
	signed.SignedBy = append(slices.Clip(signed.SignedBy), by.ID)
	proposal := *signed
	if m.changes++; answer == approve && len(proposal.SignedBy) < proposal.Ask.ApprovalsNeeded() {
		return true
	}
	if answer == approve && proposal.Ask.Kind == rules.ActionCompensate {
		m.compensate(r, proposal, by)
		return true
	}
	if m.endProposal(r, id, answer != approve); answer == approve {
		m.carryOut(r, proposal)
	}
	m.commit(r)
	if answer == approve && proposal.Ask.Send {
		m.checkAndSend(r, by)
	} else if answer == approve && proposal.Ask.Kind == rules.ActionDescribe {
		m.check(r)
	}
	return true
}

func (m *memory) compensate(r *record, proposal rules.Proposal, by rules.Actor) {
	m.endProposal(r, proposal.ID, false)
	asked := proposal.Ask.Compensation
	op := operation{key: asked.Key(r.Key, proposal.ID), order: r.proposed[proposal.ID], request: r.RequestID}
	if m.find(op.key) != nil {
		fail("twice: %s was approved again", op.key)
	}
	task := m.draft(&op, false, "")
	if task.Parent = r.ID; asked.Name == rules.ReplacementName {
		task.destination, task.AskedAt, task.AskedAtGiven, task.KeyImprovised = r.destination, r.AskedAt, r.AskedAtGiven, true
		task.Revisions[0].Amount, task.currency = r.Revision().Amount, r.currency
	}
	task.parent, task.asked, task.approvedSeq, task.Owner = r, asked, m.next(r), proposal.Author
	if asked.Cleanup {
		m.decided(r, rules.Decision{Kind: rules.DecidedCleanup, IDs: []string{asked.Name}})
	}
	m.attempt(task, by, rules.AtIntake)
	m.commit(r)
}

func (m *memory) carryOut(r *record, proposal rules.Proposal) {
	ask := proposal.Ask
	if m.verdict(r).Doubt != nil && ask.Releases() {
		m.noteOutlived(r)
		m.decided(r, rules.Decision{Kind: rules.DecidedRelease})
	}
	r.PersonOnly, r.Stopped, r.keptChanges = r.PersonOnly || !ask.Send, r.Stopped && ask.Kind == rules.ActionExclude, 0
	switch {
	case ask.Kind == rules.ActionExclude:
		m.exclude(r, ask)
	case ask.Kind == rules.ActionReopen:
		m.decided(r, rules.Decision{Kind: rules.DecidedReinstate})
	case ask.Revision != nil:
		if !r.payload.hasTermsOf(r.proposed[proposal.ID]) {
			r.replaced = append(slices.Clip(r.replaced), r.payload)
			m.wakeOthers(r)
		}
		r.reported, r.currency = false, cmp.Or(ask.Revision.Currency, r.currency)
		if m.revise(r, r.proposed[proposal.ID], ""); ask.Kind == rules.ActionDescribe {
			m.describe(r)
		}
	case ask.Finding != nil && ask.Finding.Present:
		effect := rules.Effect{ID: ask.Finding.ProviderID, Status: rules.EffectApplied}
		for _, known := range filter(m.verdict(r).Effects, rules.KnownEffect.Live) {
			effect.ID = cmp.Or(effect.ID, known.ID)
		}
		m.saw(r, rules.FromFinding, m.w.now(), effect)
	case ask.Finding != nil:
		m.decided(r, rules.Decision{Kind: rules.DecidedAbsent})
	case len(ask.Unrelated) > 0:
		m.decided(r, rules.Decision{Kind: rules.DecidedUnrelated, IDs: ask.Unrelated})
	}
	if ask.FreshKey && (m.verdict(r).Outcome == rules.NotApplied || m.verdict(r).Outcome == rules.NotSent) {
		m.revise(r, r.payload, "")
	}
	if ask.Waivers.Amount != "" {
		m.decided(r, rules.Decision{Kind: rules.DecidedAmount, Revision: len(r.Revisions)})
	}
	for _, other := range ask.Waivers.Separate {
		m.decided(r, rules.Decision{Kind: rules.DecidedSeparate, IDs: []string{other.ID}})
		m.changes++
		m.find(other.Key).wakeAt = m.w.now()
	}
	if ask.Waivers.Policy != "" {
		m.decided(r, rules.Decision{Kind: rules.DecidedPolicy, IDs: []string{ask.Waivers.Policy}})
	}
}

func (m *memory) describe(r *record) {
	described := rules.Decision{Kind: rules.DecidedDescribed, Revision: len(r.Revisions)}
	for _, attempt := range r.Attempts {
		switch reply := attempt.Reply; {
		case reply == nil:
		case m.w.readStatus(reply.Status).MayFinishLater:
			described.Unfinished = append(described.Unfinished, attempt.Seq)
		case m.w.operation(r.Key).order.Payment == r.payload.Payment && attempt.Revision == 1 && reply.Status == 0:
			described.Provable = append(described.Provable, attempt.Seq)
		}
	}
	m.decided(r, described)
}
