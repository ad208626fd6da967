package rules_test

import (
	"fmt"
	"time"

	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
)

const (
	timeout    = 30 * time.Second
	settle     = 2 * time.Minute
	retention  = 24 * time.Hour
	window     = 6 * time.Hour
	firstDelay = 5 * time.Second
	day        = 24 * time.Hour
	reference  = "request-1042:refund"
)

var (
	start = time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC)

	worker   = rules.Actor{}
	support  = rules.Actor{ID: 1, Email: "support@example.com", Roles: []rules.Role{rules.Support}}
	approver = rules.Actor{ID: 2, Email: "approver@example.com", Roles: []rules.Role{rules.Approver}}
	manager  = rules.Actor{ID: 3, Email: "manager@example.com", Roles: []rules.Role{rules.Manager}}
	admin    = rules.Actor{ID: 4, Email: "admin@example.com", Roles: []rules.Role{rules.Admin}}

	unreachable = rules.Reply{Result: rules.ResultNotSent, Cause: rules.CauseUnreachable}
	busy        = rules.Reply{Result: rules.ResultRefused, Cause: rules.CauseTemporary, Status: 429}
	noAccess    = rules.Reply{Result: rules.ResultRefused, Cause: rules.CauseAccess, Status: 401}
	invalid     = rules.Reply{Result: rules.ResultRefused, Cause: rules.CauseInvalid, Status: 400}
	noAnswer    = rules.Reply{Result: rules.ResultOpen, Cause: rules.CauseNoAnswer}
	keyMismatch = rules.Reply{Result: rules.ResultOpen, Cause: rules.CauseKeyMismatch, Status: 400}
	stored500   = rules.Reply{Result: rules.ResultOpen, Cause: rules.CauseServerError, Status: 500, KeySpent: true, MayFinishLater: true}

	cancel      = rules.Compensation{Name: "cancel", Undoes: true, Removes: true}
	chargeAgain = rules.Compensation{Name: "charge-again", Undoes: true, Manual: true}
	apologise   = rules.Compensation{Name: "apologise", Manual: true}
)

func applied(id string) rules.Effect { return rules.Effect{ID: id, Status: rules.EffectApplied} }
func pending(id string) rules.Effect { return rules.Effect{ID: id, Status: rules.EffectPending} }
func failed(id string) rules.Effect  { return rules.Effect{ID: id, Status: rules.EffectFailed} }

func success(effect rules.Effect) rules.Reply {
	return rules.Reply{Result: rules.ResultEffect, Status: 200, Effect: &effect}
}

func replay(effect rules.Effect) rules.Reply {
	reply := success(effect)
	reply.Replayed = true
	return reply
}

// story writes a history as the inbox does. Its clock stands still unless told to wait.
type story struct {
	rules.History
	contract rules.Contract
	now      time.Time
	seq      rules.Seq
}

// refund begins with a refund of EUR 30 that has just arrived for a provider like Stripe.
func refund(changes ...func(*story)) *story {
	s := &story{now: start, seq: 1}
	s.ID, s.AskedAt = "op_1", start
	s.Key, s.CreatedAt, s.Route = reference, start, rules.Route{Address: "provider.example", Credential: "first"}
	s.Revisions = []rules.Revision{{
		Number: 1, Seq: 1, Key: "key-1", Wire: "bytes", Reference: reference,
		Amount: &rules.Amount{Minor: 3000, Currency: "EUR"},
	}}
	s.contract = rules.Contract{
		Configured: true, Provider: "Stripe", Noun: "refund",
		Timeout: timeout, Settle: settle, Retention: retention, MarksReplays: true, ReadsPayments: true,
		Lookup:        rules.Lookup{Available: true, Reliable: true, Automatic: true},
		Retry:         rules.Retry{MaxAttempts: 5, Window: window, FirstDelay: firstDelay},
		Compensations: []rules.Compensation{cancel, chargeAgain, apologise},
	}
	return s.with(changes...)
}

func noLookup(s *story)         { s.contract.Lookup = rules.Lookup{} }
func unreliableLookup(s *story) { s.contract.Lookup.Reliable = false }
func manualLookup(s *story)     { s.contract.Lookup.Automatic = false }
func noKeys(s *story)           { s.contract.Retention = 0 }
func noReference(s *story)      { s.Revisions[0].Reference = "" }
func automatic(s *story)        { s.contract.Retry.Automatic = true }
func personOnly(s *story)       { s.PersonOnly = true }
func stopped(s *story)          { s.Stopped = true }
func byPerson(s *story)         { s.ByPerson = true }
func paused(s *story)           { s.Paused = rules.Reasons{rules.PausedBy{Person: "Ada"}} }
func malformed(s *story)        { s.Revisions[0].Problem = "amount is missing" }
func atIntake(s *story)         { s.Occasion = rules.AtIntake }

func limit(minor int64) func(*story) {
	return func(s *story) { s.contract.ApprovalAbove, s.Currency = map[string]int64{"EUR": minor}, "EUR" }
}

func currency(code string) func(*story) { return func(s *story) { s.Currency = code } }

func after(state rules.State, outcome rules.Outcome) func(*story) {
	return func(s *story) { s.Steps = []rules.Step{{Key: "cancel-plan", State: state, Outcome: outcome}} }
}

func (s *story) with(changes ...func(*story)) *story {
	for _, change := range changes {
		change(s)
	}
	return s
}

func (s *story) next() rules.Seq {
	s.seq++
	return s.seq
}

func (s *story) wait(d time.Duration) *story { return s.until(s.now.Add(d)) }

func (s *story) until(t time.Time) *story {
	s.now = t
	return s
}

// settled waits until a call made just now can no longer land.
func (s *story) settled() *story { return s.wait(timeout + settle) }

func (s *story) calling() *story {
	revision := s.Revision()
	s.Attempts = append(s.Attempts, rules.Attempt{
		Seq: s.next(), Maker: rules.ByInbox, Revision: revision.Number, Key: revision.Key, Wire: revision.Wire,
		Reference: revision.Reference, Route: s.Route, Retention: s.contract.Retention, Settle: s.contract.Settle,
		StartedAt: s.now, RecordedAt: s.now, Deadline: s.now.Add(s.contract.Timeout),
	})
	return s
}

func (s *story) amended(change func(*rules.Attempt)) *story {
	change(&s.Attempts[len(s.Attempts)-1])
	return s
}

func (s *story) answered(reply rules.Reply) *story {
	return s.amended(func(a *rules.Attempt) { a.Reply, a.ReplySeq, a.RepliedAt = &reply, s.next(), s.now })
}

func (s *story) sent(reply rules.Reply) *story { return s.calling().answered(reply) }

func (s *story) reported(reply rules.Reply) *story {
	s.Revisions[0].KeyReported = true
	return s.sent(reply).amended(func(a *rules.Attempt) { a.Maker, a.Deadline = rules.ByCaller, s.now })
}

// incomplete adds the attempt that stands for a caller's hidden retries.
func (s *story) incomplete() *story {
	return s.sent(noAnswer).amended(func(a *rules.Attempt) {
		a.Maker, a.Key, a.Deadline, a.StartedAt = rules.Unlisted, "", s.now, s.CreatedAt
	})
}

func (s *story) checkedSo(change func(*rules.Check)) *story {
	check := rules.Check{
		Seq: s.next(), StartedAt: s.now, Route: s.Route,
		Reliable: s.contract.Lookup.Reliable, Reference: s.Revision().Reference, ListedPayment: true,
	}
	change(&check)
	s.Checks = append(s.Checks, check)
	return s
}

func (s *story) checked(effects ...rules.Effect) *story {
	return s.checkedSo(func(c *rules.Check) { c.Effects = effects })
}

func (s *story) metLookalike(effects ...rules.Effect) *story {
	return s.checkedSo(func(c *rules.Check) { c.Lookalikes = effects })
}

func (s *story) checkFailed() *story {
	return s.checkedSo(func(c *rules.Check) { c.Failure, c.ListedPayment = "no answer", false })
}

func (s *story) saw(source rules.Source, effect rules.Effect) *story {
	s.Sightings = append(s.Sightings, rules.Sighting{Seq: s.next(), Source: source, At: s.now, Effect: effect})
	return s
}

func (s *story) decided(kind rules.DecisionKind, ids ...string) *story {
	s.Decisions = append(s.Decisions, rules.Decision{Seq: s.next(), At: s.now, Kind: kind, IDs: ids, Revision: s.Revision().Number})
	return s
}

func (s *story) foundAbsent() *story { return s.decided(rules.DecidedAbsent) }
func (s *story) declined() *story    { return s.decided(rules.DecidedDecline) }
func (s *story) reopened() *story    { return s.decided(rules.DecidedReopen).with(personOnly) }

func (s *story) excluded() *story {
	return s.decided(rules.DecidedExclude, rules.StandingIDs(s.verdict().Effects)...)
}

func (s *story) freshKey() *story {
	revision := s.Revision()
	revision.Number++
	revision.Seq, revision.Key, revision.KeyReported = s.next(), fmt.Sprint("key-", revision.Number), false
	s.Revisions = append(s.Revisions, revision)
	return s
}

func (s *story) asked(ask rules.Ask) *story {
	s.Proposals = append(s.Proposals, rules.Proposal{
		ID: "proposal", Author: support.ID, CreatedAt: s.now, Basis: s.verdict().Basis, Ask: ask,
	})
	return s
}

func (s *story) proposed(action rules.Action) *story { return s.asked(rules.Ask{Kind: action}) }

func aimed(c rules.Compensation, effectID string) rules.AskedCompensation {
	return rules.AskedCompensation{Compensation: c, Target: rules.Target{EffectID: effectID}}
}

func (s *story) proposedTo(c rules.Compensation, effectID string) *story {
	return s.asked(rules.Ask{
		Kind:         rules.ActionCompensate,
		Compensation: aimed(c, effectID),
	})
}

func (s *story) followedUp(c rules.Compensation, effectID string, state rules.State, outcome rules.Outcome) *story {
	s.Followups = append(s.Followups, rules.Followup{AskedCompensation: aimed(c, effectID), Seq: s.next(), State: state, Outcome: outcome, ClosedAt: s.now})
	return s
}

func (s *story) compensated(c rules.Compensation, effectID string) *story {
	return s.followedUp(c, effectID, rules.Resolved, rules.Applied)
}

func (s *story) as(actor rules.Actor) rules.Verdict {
	return rules.Evaluate(s.History, s.contract, actor, s.now)
}

func (s *story) verdict() rules.Verdict { return s.as(worker) }

// send asks as the inbox does once the check for a send is on record.
func (s *story) send(actor rules.Actor) rules.Permission {
	history := s.History
	history.Occasion = rules.JustChecked
	return rules.Evaluate(history, s.contract, actor, s.now).Send
}

// said is a reason as a page would word it for a refund.
func said(reason rules.Reason) string { return wording.For(refund().contract).Because(reason) }

func (s *story) explanation() wording.Explanation {
	return wording.Explain(s.verdict(), money.ISODecimals)
}
