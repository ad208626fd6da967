package decide

import (
	"slices"
	"strings"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

func (c *Change) checkFinding(finding rules.Finding) error {
	switch owner, owned := c.owners()[finding.ProviderID]; {
	case !finding.Present && finding.ProviderID != "":
		return invalid("provider_id", "must be empty if nothing is there")
	case !finding.Present && c.Verdict.NeedsProviderWord:
		return CheckWords("provider_word", finding.ProviderWord)
	case finding.ProviderID != "" && !destination.IsID(finding.ProviderID):
		return invalid("provider_id", "must be the id as the provider shows it")
	case owned && owner != c.ID:
		return invalid("provider_id", "already belongs to another operation")
	}
	return CheckText("provider_word", finding.ProviderWord, LongestWords)
}

// withSend adds a send to a proposal, and all else that an approver must agree to for it.
func (c *Change) withSend(ask rules.Ask) rules.Ask {
	ask.Send, ask.FreshKey, ask.Waivers = !c.Verdict.WorkflowCalls, c.Verdict.KeySpent, c.Verdict.Waivers
	return ask
}

// propose binds a proposal to what its author saw. The payload is for one that would send other bytes.
func (c *Change) propose(ask rules.Ask, reason string, payload []byte) error {
	if err := CheckWords("reason", reason); err != nil {
		return err
	}
	proposal := c.newProposal(ask, "")
	proposal.AuthorID, proposal.Author, proposal.PayloadID = &c.by.ID, c.by.Name, c.AddContent(payload)
	c.record(c.about(proposal, "proposal:asked").Saying(reason))
	proposal.Reason = c.lastWords()
	return nil
}

func (c *Change) newProposal(ask rules.Ask, reason string) *models.Proposal {
	ask.Doubts = c.Verdict.DoubtsPrint
	proposal := &models.Proposal{
		ID: c.catalog.newID(), Reason: reason, Ask: ask, Basis: c.Verdict.Basis, CreatedAt: c.now, Status: models.ProposalPending,
	}
	c.PutProposal(proposal)
	return proposal
}

func (c *Change) about(proposal *models.Proposal, code rules.Code) models.Event {
	event := c.event(code, proposal.Ask.Compensation.Title)
	event.ProposalID, event.Sentence.Ask = &proposal.ID, wording.AskCode(proposal.Ask)
	return event
}

// AmountGoesToApprovers reports whether the inbox itself asks for the amount's approval, once nothing else is in the way.
// It never asks for a person: its proposal has no author, so they could approve their own refund.
func (c *Case) AmountGoesToApprovers() bool {
	asked := slices.ContainsFunc(c.Proposals, func(p *models.Proposal) bool { return !p.Ask.Question })
	return c.Origin.AsksForCall() && !c.Origin.ByPerson() && len(c.Attempts) == 0 && !asked && !c.PersonOnly && c.Verdict.Waivers.Amount != ""
}

// askAboutAmount sends a first send above the limit straight to the approvers: its owner would have nothing to add.
func (c *Change) askAboutAmount() {
	obstacle := c.Verdict.Send.Obstacle
	if !c.AmountGoesToApprovers() || len(c.Verdict.Holds) > 0 || obstacle != rules.AboveLimit && obstacle != rules.StepWaiting {
		return
	}
	proposal := c.newProposal(c.withSend(rules.Ask{Kind: rules.ActionRetry}), c.Because(c.Verdict.Waivers.Amount))
	c.observe(c.about(proposal, "proposal:amount").Because(c.Verdict.Waivers.Amount))
	c.reconsider()
}

func (c *Change) lapseProposals() {
	for _, proposal := range c.Proposals {
		if lapsed := c.Verdict.Proposals[proposal.ID.String()].Lapsed; lapsed != nil && proposal.Status == models.ProposalPending {
			c.endProposal(proposal, models.ProposalLapsed, "", c.Because(lapsed))
			code := rules.Code("proposal:lapsed")
			if proposal.Ask.Question {
				code = "proposal:hold_ended"
			}
			c.observe(c.about(proposal, code).Because(lapsed))
		}
	}
}

// endProposal leaves to a person whatever somebody has asked for or refused, unless it is approved.
func (c *Change) endProposal(proposal *models.Proposal, status models.ProposalStatus, by, why string) {
	moot := status == models.ProposalLapsed && proposal.Ask.Question
	if status != models.ProposalApproved && !moot && len(rules.StandingIDs(c.Verdict.Effects)) == 0 {
		c.Stopped, c.PersonOnly = true, true
	}
	proposal.Status, proposal.EndedAt, proposal.EndedBy, proposal.EndedWhy = status, &c.now, by, c.Prose(why)
	c.PutProposal(proposal)
}

// RecordFinding asks an approver to sign what the actor saw at the provider. For a finding that
// nothing is there, send asks in the same proposal for a send, under a fresh key if it needs one.
func (c *Change) RecordFinding(finding rules.Finding, reason string, send bool) error {
	finding.ProviderID, finding.ProviderWord = strings.TrimSpace(finding.ProviderID), strings.TrimSpace(finding.ProviderWord)
	if err := c.checkFinding(finding); err != nil {
		return err
	}
	if masked := c.Prose(finding.ProviderWord); masked != finding.ProviderWord {
		// A proposal has no place for the whole text.
		c.record(models.Event{Kind: models.EventNote}.Saying(finding.ProviderWord))
		finding.ProviderWord = masked
	}
	ask := rules.Ask{Kind: rules.ActionFinding, Finding: &finding}
	if send && !finding.Present && c.Contract.Configured {
		ask = c.withSend(ask)
		// The provider would replay the success that the finding calls empty.
		ask.FreshKey = ask.FreshKey || slices.ContainsFunc(c.Verdict.Effects, rules.KnownEffect.Live)
	}
	return c.propose(ask, reason, nil)
}
