package decide

import (
	"cmp"
	"slices"
	"strings"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// copyVerdict brings the operation's row, which lists read, up to date with its history.
func (c *Change) copyVerdict() {
	verdict, revision := c.Verdict, c.Revision()
	c.State, c.Outcome = verdict.State, c.outcomeOnRecord
	c.ProtectedUntil, c.UnknownFrom = models.Nullable(verdict.ProtectedUntil), models.Nullable(verdict.UnknownFrom)
	c.followDeadlines()
	c.LonePaymentID = c.KindOfLoneID()
	if !c.State.Closed() {
		c.ClosedAt = nil
	} else if c.State != c.Saved.State {
		c.ClosedAt = &c.now
	}
	c.Amount, c.Currency = revision.Amount, cmp.Or(revision.Currency, c.Payment().Currency)
	c.ProviderID = c.EffectID()
	for _, effect := range verdict.Effects {
		if c.Currency == "" && effect.Amount != nil {
			c.Currency = effect.Amount.Currency
		}
	}
	c.Decimals = c.Target.Amounts().Decimals(c.Currency)
	c.PolicySeen = c.policy.Edition()
	c.Owed = verdict.Owed && c.State.Closed() && !slices.ContainsFunc(verdict.Unfinished, func(f rules.Followup) bool {
		return f.Name == rules.ReplacementName && !f.State.Closed()
	})
	c.summariseMoney()
	c.summariseAttempts()
	c.summarise(&c.Progress)
	c.summariseForRelatives()
}

// summariseForRelatives saves what the rules read of this operation for the others on its payment.
func (c *Change) summariseForRelatives() {
	verdict, history := c.Verdict, c.History()
	c.Held, c.PaidAt = verdict.Held, nil
	anchors := verdict.Anchors
	c.AnchorOperations, c.AnchorEffects, c.TwinEnded = strings.Join(anchors.Operations, "\n"), strings.Join(anchors.Effects, "\n"), anchors.TwinEnded
	c.PaidOtherwise, c.CalledOff = verdict.PaidOtherwise, verdict.CalledOff
	// Nobody will repair it now, so the run that names the right payment must find it by these.
	if c.PaidOtherwise && c.Saved.State == rules.AwaitingRepair {
		c.AddIdentifiers(models.ByRepaired, c.terms()...)
	}
	c.Duplicate = c.State == rules.Excluded && history.LastCategory() == rules.DuplicateRequest
	c.EffectFailed = c.Outcome.WithoutEffect() && len(verdict.Effects) > 0
	for _, effect := range verdict.Effects {
		if effect.Standing() {
			c.PaidAt = models.Nullable(effect.CreatedAt)
		}
	}
	agreed := slices.ContainsFunc(history.Decisions, func(d rules.Decision) bool { return d.Kind == rules.DecidedSeparate })
	if c.State == rules.InFlight && c.Saved.State != rules.InFlight {
		c.BesideTwin = c.BesideTwin || len(verdict.Twins) > 0 && !agreed
	}
}

func (c *Change) closedOrReopened() bool {
	return c.State != c.Saved.State && (c.State.Closed() || c.Saved.State.Closed())
}

// EffectID is the provider's id of the live effect, or else of the last one known.
func (c *Case) EffectID() string {
	var id string
	for _, effect := range c.Verdict.Effects {
		if id = effect.ID; effect.Standing() {
			break
		}
	}
	return id
}

// StandingEffect is the one that makes the operation pending or applied. It is zero with any other outcome.
func (c *Case) StandingEffect() rules.Effect {
	index := slices.IndexFunc(c.Verdict.Effects, rules.KnownEffect.Standing)
	if index < 0 || c.Verdict.Outcome == rules.Mismatch {
		return rules.Effect{}
	}
	return c.Verdict.Effects[index].Effect
}

func (c *Change) summariseAttempts() {
	c.AttemptCount = 0
	for _, attempt := range c.History().Attempts {
		if attempt.Maker == rules.Unlisted || attempt.Superseded() {
			continue
		}
		c.AttemptCount++
		c.LastAttemptAt = models.Nullable(cmp.Or(attempt.StartedAt, attempt.RecordedAt))
		if reply := attempt.Reply; reply != nil {
			c.Cause = cmp.Or(reply.Cause, c.Cause)
		}
	}
	if check := c.failedFirstCheck(); check != nil && !check.UnknownPayment {
		c.Cause = cmp.Or(check.Cause, c.Cause)
	}
}

// failedFirstCheck is the last check, if its failure is why nothing has been sent.
func (c *Case) failedFirstCheck() *rules.Check {
	check, checked := c.LastCheck()
	if checked && c.outcomeOnRecord == rules.NotSent && !c.Verdict.State.Closed() && !check.Fact.Check.Succeeded() {
		return check.Fact.Check
	}
	return nil
}
