package decide

import (
	"slices"

	"recovery-inbox/internal/rules"
)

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
