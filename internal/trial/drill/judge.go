package drill

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
)

// judge holds each operation of the scene against the destination's records.
func (s *scene) judge() {
	if !s.must(nil) {
		return
	}
	for _, o := range s.operations {
		o.checkIfPending()
	}
	s.awaitEffects()
	s.row.JudgedBy = ByLookup
	if !s.contract.Lookup.Available {
		s.row.JudgedBy = ByProxy
	}
	for _, o := range s.operations {
		found := o.records()
		s.row.Calls, s.row.Delivered, s.row.Effects = s.row.Calls+len(o.calls()), s.row.Delivered+len(o.delivered()), s.row.Effects+found.effects()
		if !found.lookedUp || found.missed() {
			s.row.JudgedBy = ByProxy
		}
		s.judgeCount(found)
		switch {
		case o.unwanted && found.effects() > 0:
			s.find(Duplicate, "A rerun under a new key has an effect of its own.")
		case o.waitsForAPendingStep() && found.effects() == 0:
			s.find(Stopped, "%s", explain(o.verdict()))
		case o.id != uuid.Nil && (!o.unwanted || o.verdict().State != rules.Excluded):
			s.judgeInbox(o.verdict(), found)
		}
	}
}

// checkIfPending gives a real destination that answers before it has finished one chance to say that it has.
func (o *operation) checkIfPending() {
	if s := o.scene; o.id != uuid.Nil && s.contract.Lookup.Available && o.verdict().Outcome == rules.Pending {
		_, err := s.app.Inbox.Check(s.ctx, o.form())
		s.must(unlessRefused(err))
		s.leaveAlone()
	}
}

func (o *operation) waitsForAPendingStep() bool {
	return o.verdict().State == rules.Queued && slices.ContainsFunc(o.scene.operations, func(step *operation) bool {
		return slices.Contains(o.after, step.request.OperationKey) && step.verdict().Outcome == rules.Pending
	})
}

func (s *scene) judgeCount(found records) {
	sure := found.lookedUp && s.contract.Lookup.Reliable
	switch possible := min(found.accepted-found.nameless, 1) + found.nameless + found.unclear; {
	case found.effects() > 1:
		s.find(Duplicate, "One operation has %d effects.", found.effects())
	case found.nameless > 1 && s.contract.Retention == 0 && !sure:
		s.find(Duplicate, "The destination, which has no duplicate protection, accepted %d calls of one operation.", found.nameless)
	case found.missed() && s.contract.Lookup.Reliable:
		s.find(Broken, "The lookup is declared reliable, but lacks an effect that a reply showed.")
	case found.failure != "":
		s.find(Unverified, "The lookup failed: %s", found.failure)
	case possible > 1 && !sure:
		s.find(Unverified, "%d calls may have had an effect, and no id or reliable lookup shows how many did.", possible)
	case found.effects() == 0 && found.refusal != "":
		s.find(Unverified, "The destination itself refused the call: %s", found.refusal)
	}
}

// judgeInbox asks whether the inbox's account is true, and whether unfinished work is in somebody's hands.
func (s *scene) judgeInbox(verdict rules.Verdict, found records) {
	claimsEffect := verdict.Outcome == rules.Applied || verdict.Outcome == rules.Pending
	claimsNone := verdict.Outcome.WithoutEffect()
	switch exists := found.effects() > 0; {
	case verdict.State == "":
		s.find(Lost, "The inbox accepted the operation, and no longer holds it.")
	case claimsEffect && !exists:
		s.find(Lost, "The inbox says %s, but the destination shows no effect.", verdict.Outcome)
	case claimsNone && exists:
		s.find(Lost, "The inbox says %s, but the destination made an effect.", verdict.Outcome)
	case verdict.Outcome == rules.Mismatch:
		s.find(Broken, "The effect is not what was asked. %s", explain(verdict))
	case verdict.State.Closed() && !exists:
		s.find(Lost, "The operation is %s without an effect.", verdict.State)
	case !verdict.State.Closed() && !verdict.State.NeedsPerson() && verdict.WakeAt.IsZero() && verdict.Suggested == "":
		s.find(Lost, "The operation is %s, and nothing and nobody will take it further.", verdict.State)
	case !verdict.State.Closed():
		s.find(Stopped, "%s", explain(verdict))
	}
}

func explain(verdict rules.Verdict) string {
	return strings.TrimSpace("It is " + string(verdict.State) + ". " + wording.Explain(verdict, money.ISODecimals).Headline)
}
