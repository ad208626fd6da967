package decide

import (
	"slices"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

func (c *Change) excludeOrAsk(ask rules.Ask, reason string) error {
	if c.Permission.Mode == rules.Proposes {
		return c.propose(ask, reason, nil)
	}
	if err := CheckWords("reason", reason); err != nil {
		return err
	}
	return c.exclude(ask, reason)
}

func (c *Change) exclude(ask rules.Ask, reason string) error {
	excluded := rules.Decision{Kind: rules.DecidedExclude, Category: ask.Category, DuplicateOf: ask.DuplicateOf.ID, IDs: rules.StandingIDs(c.Verdict.Effects)}
	if excluded.DuplicateOf == "" {
		c.record(c.decision(excluded, "decision:excluded").Saying(reason))
		return nil
	}
	event := c.decision(excluded, "decision:duplicate", ask.DuplicateOf.Key)
	event.Fact.Prevented = len(c.Verdict.Holds) > 0
	c.record(event)
	original, err := uuid.Parse(excluded.DuplicateOf)
	c.DuplicateOf, c.Outgrown = &original, true
	return err
}

func (c *Change) sighting(source rules.Source, effect rules.Effect, code rules.Code, args ...string) models.Event {
	return c.event(code, args...).Showing(models.Fact{Sighting: &rules.Sighting{Source: source, At: c.now, Effect: effect}})
}

// Exclude sets an operation aside, or asks an approver to where its outcome is not settled.
func (c *Change) Exclude(category rules.Category, reason string) error {
	if !slices.Contains(rules.Categories(), category) {
		return invalid("category", "must be one of those listed")
	}
	return c.excludeOrAsk(rules.Ask{Kind: rules.ActionExclude, Category: category}, reason)
}

// Reopen puts a closed operation back in the queue, or asks an approver to if it was declined. A result that was resolved then counts as wrong.
func (c *Change) Reopen(reason string) error {
	if c.Permission.Mode == rules.Proposes {
		return c.propose(rules.Ask{Kind: rules.ActionReopen}, reason, nil)
	}
	c.PersonOnly = true
	if c.Contract.FlagsOnReopening(c.Verdict.State) {
		c.record(c.decision(rules.Decision{Kind: rules.DecidedFlag}, "decision:flagged").Saying(reason))
	} else {
		c.record(c.decision(rules.Decision{Kind: rules.DecidedReopen}, "decision:reopened").Saying(reason))
	}
	return CheckWords("reason", reason)
}

// Resolve closes a reopened operation whose result was right after all.
func (c *Change) Resolve(reason string) error {
	c.record(c.decision(rules.Decision{Kind: rules.DecidedResolve}, "decision:resolved").Saying(reason))
	return CheckWords("reason", reason)
}

// Complete closes a manual task with the evidence that it was done.
func (c *Change) Complete(evidence string) error {
	c.record(c.sighting(rules.FromFinding, rules.Effect{Status: rules.EffectApplied}, "sighting:task_done").Saying(evidence))
	return CheckWords("reason", evidence)
}

// closeByApology closes a wrong result once, and only if it is still the one that was apologised for.
func (c *Change) closeByApology() {
	if !c.Verdict.Wrong || c.Verdict.State.Closed() {
		return
	}
	for _, proposal := range c.Proposals {
		asked := proposal.Ask.Compensation
		if asked.Name == rules.ApologyName && proposal.Followup != nil && proposal.Followup.State == rules.Resolved &&
			proposal.ApprovedSeq > new(c.History()).LastClosure() && slices.Equal(asked.ApologisesFor, rules.StandingIDs(c.Verdict.Effects)) {
			closed := rules.Decision{Kind: rules.DecidedExclude, Category: rules.Apologised, IDs: asked.ApologisesFor}
			c.observe(c.decision(closed, "decision:apologised"))
			c.reconsider()
		}
	}
}

// noteStrategy keeps, for reports, how a wrong result was closed, for as long as it stays closed.
func (c *Change) noteStrategy() {
	if strategy := c.Verdict.Strategy; strategy != "" && c.State != c.Saved.State {
		c.observe(c.event("decision:strategy", string(strategy)))
		c.Unsaved.Strategy = strategy
	}
}
