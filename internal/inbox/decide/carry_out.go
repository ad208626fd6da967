package decide

import (
	"strings"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// carryOut records all that an approved proposal decides, short of its send.
func (c *Change) carryOut(proposal *models.Proposal) error {
	ask := proposal.Ask
	// Without a send in it, the approval is no leave for the inbox to make one.
	c.PersonOnly = c.PersonOnly || !ask.Send
	c.Stopped = c.Stopped && ask.Kind == rules.ActionExclude
	if c.Verdict.Doubt != nil && ask.Releases() {
		c.noteOutlived()
		c.record(c.released())
	}
	switch {
	case ask.Kind == rules.ActionExclude:
		if err := c.exclude(ask, proposal.Reason); err != nil {
			return err
		}
	case ask.Kind == rules.ActionReopen:
		c.record(c.decision(rules.Decision{Kind: rules.DecidedReinstate}, "decision:reinstated").Saying(proposal.Reason))
	case ask.Revision != nil:
		if err := c.applyRevision(proposal); err != nil {
			return err
		}
	case ask.Finding != nil:
		if err := c.signFinding(proposal); err != nil {
			return err
		}
	case len(ask.Unrelated) > 0:
		c.record(c.decision(rules.Decision{Kind: rules.DecidedUnrelated, IDs: ask.Unrelated}, "decision:separate", strings.Join(ask.Unrelated, ", ")))
	}
	// A new revision needs no attempt open and no live effect.
	c.reconsider()
	if ask.FreshKey && c.outcomeOnRecord.WithoutEffect() {
		c.renewKey()
	}
	c.waive(ask.Waivers)
	return nil
}

func (c *Change) signFinding(proposal *models.Proposal) error {
	finding := proposal.Ask.Finding
	if !finding.Present {
		c.record(c.decision(rules.Decision{Kind: rules.DecidedAbsent}, "decision:absent", proposal.Author).Saying(finding.ProviderWord))
		return nil
	}
	effect := rules.Effect{ID: finding.ProviderID, Status: rules.EffectApplied}
	// A finding about the one effect on record is about that one, whether or not it names it.
	for _, known := range c.Verdict.Effects {
		if effect.ID == "" && known.Live() {
			effect.ID = known.ID
		}
	}
	if whose := c.confirmedForAnother(effect.ID); whose != "" {
		return c.refuse(rules.HasEffect, rules.EffectConfirmed{ID: effect.ID, Whose: whose})
	}
	if !c.tie(effect.ID) {
		return c.refuse(rules.HasEffect, rules.EffectTaken{ID: effect.ID})
	}
	c.record(c.sighting(rules.FromFinding, effect, "sighting:found", proposal.Author))
	return nil
}

func (c *Change) approveAmount() {
	c.record(c.decision(rules.Decision{Kind: rules.DecidedAmount, Revision: c.Revision().Number}, "decision:amount"))
}

func (c *Change) waive(waivers rules.Waivers) {
	if waivers.Amount != "" {
		c.approveAmount()
	}
	for _, other := range waivers.Separate {
		c.record(c.decision(rules.Decision{Kind: rules.DecidedSeparate, IDs: []string{other.ID}}, "decision:separate", other.Key))
	}
	if waivers.Policy != "" {
		c.record(c.decision(rules.Decision{Kind: rules.DecidedPolicy, IDs: []string{waivers.Policy}}, "decision:policy_waived", waivers.Policy))
	}
}
