package decide

import (
	"cmp"
	"slices"
	"time"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

// Follows is, for a compensation, the operation that it follows and the proposal there that was approved.
type Follows struct {
	// Original has a verdict that takes no surroundings into account, which bear on sends but not on effects.
	Original *Case
	Proposal *models.Proposal
}

// EffectUndoneBy returns the effect that a compensation is for, with the amount asked where nothing shows another.
func (c *Case) EffectUndoneBy(asked rules.AskedCompensation) (rules.KnownEffect, bool) {
	for _, effect := range c.Verdict.Effects {
		if !asked.Undoes || asked.Cleanup || asked.EffectID != effect.ID && (asked.EffectID != "" || !effect.Standing() && !effect.Undone) {
			continue
		}
		if effect.Amount == nil && len(effect.Differs) == 0 && c.Amount != nil {
			effect.Amount = &rules.Amount{Minor: *c.Amount}
		}
		if effect.Amount != nil {
			effect.Amount = &rules.Amount{Minor: effect.Amount.Minor, Currency: cmp.Or(effect.Amount.Currency, c.Currency)}
		}
		return effect, true
	}
	return rules.KnownEffect{}, false
}

// summariseMoney keeps the amount that was asked for from standing in for another that was paid, or is to be taken back.
func (c *Change) summariseMoney() {
	if follows := c.Follows; follows != nil && c.Compensator != "" {
		if effect, _ := follows.Original.EffectUndoneBy(follows.Proposal.Ask.Compensation); effect.Amount != nil {
			c.Amount, c.Currency = &effect.Amount.Minor, effect.Amount.Currency
			c.Decimals = follows.Original.Target.Amounts().Decimals(c.Currency)
		}
	}
	c.Paid, c.PaidCurrency, c.PaidDecimals = nil, "", 0
	if paid, known := c.paidByMismatch(); known && (c.Amount == nil || paid != rules.Amount{Minor: *c.Amount, Currency: c.Currency}) {
		c.Paid, c.PaidCurrency, c.PaidDecimals = &paid.Minor, paid.Currency, c.Target.Amounts().Decimals(paid.Currency)
	}
}

// paidByMismatch adds up the effects that make it one, if their amounts are known and in one currency.
func (c *Change) paidByMismatch() (sum rules.Amount, known bool) {
	for _, effect := range c.Verdict.Effects {
		if c.Outcome != rules.Mismatch || !effect.Live() || effect.Unconfirmed || effect.Undone && len(rules.StandingIDs(c.Verdict.Effects)) > 0 {
			continue
		}
		if effect.Amount == nil || known && sum.Currency != cmp.Or(effect.Amount.Currency, c.Currency) {
			return sum, false
		}
		sum, known = rules.Amount{Minor: sum.Minor + effect.Amount.Minor, Currency: cmp.Or(effect.Amount.Currency, c.Currency)}, true
	}
	return sum, known
}

// followupTrouble is what a list must say of a compensation, or of the operation that one follows.
func (c *Case) followupTrouble() string {
	verdict := &c.Verdict
	switch {
	case verdict.Send.Obstacle == rules.Moved:
		return "trouble:moved"
	case len(verdict.Unfinished) > 0:
		followup := verdict.Unfinished[len(verdict.Unfinished)-1]
		return "“" + followup.Title + "” " + wording.Progress(followup)
	}
	return ""
}

// Follow gives a compensation the record of the operation that it follows.
func (c *Case) Follow(original *models.Record, now time.Time) error {
	index := slices.IndexFunc(original.Proposals, func(p *models.Proposal) bool { return p.FollowupID != nil && *p.FollowupID == c.ID })
	if index < 0 {
		return models.ErrNotFound
	}
	c.Follows = &Follows{c.catalog.Open(original).Judge(rules.Actor{}, now), original.Proposals[index]}
	return nil
}

func (c *Case) takeInOriginal() {
	if c.Follows == nil {
		return
	}
	original, proposal := c.Follows.Original, c.Follows.Proposal
	approval := rules.Approval{Asked: proposal.Ask.Compensation, Seq: proposal.ApprovedSeq, Original: original.History(), OriginalState: original.Verdict.State}
	approval.OriginalNoun = original.Contract.Noun
	approval.Effects = original.Verdict.Effects
	approval.Original.Route, approval.Original.Followups = original.surroundings.Route, original.Followups()
	c.surroundings.Approval = &approval
}
