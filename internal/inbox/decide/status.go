package decide

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// AsRow is the operation as a list would show it, were the present verdict saved.
func (c *Case) AsRow() models.Operation {
	row := c.Operation
	if !c.IsUnjudged() {
		c.summarise(&row.Progress)
	}
	if row.Outcome != c.Verdict.Outcome {
		row.Outcome, row.Nuance, row.Trouble = c.Verdict.Outcome, "", "trouble:unseen"
	}
	return row
}

// summarise fills in what a status and a next step are read from.
func (c *Case) summarise(row *models.Progress) {
	verdict := &c.Verdict
	row.State, row.Outcome, row.Suggested, row.AsksToSend = verdict.State, c.outcomeOnRecord, verdict.Suggested, verdict.AsksToSend
	row.IsRefund, row.Nuance, row.Errand, row.Trouble = c.Contract.Noun == "refund", c.nuance(), c.errand(), c.trouble()
}

func (c *Case) nuance() models.Nuance {
	verdict, outcome := &c.Verdict, c.outcomeOnRecord
	var standing int
	var effect rules.KnownEffect
	for _, known := range verdict.Effects {
		if known.Standing() {
			standing, effect = standing+1, known
		}
	}
	switch {
	case c.AlreadyMade && len(verdict.Effects) == 0:
		return models.NuanceListed
	case outcome == rules.Unknown:
		return ""
	case verdict.Owed:
		return models.NuanceOwed
	case verdict.Undoing:
		return models.NuanceUndoing
	case standing == 0 && slices.ContainsFunc(verdict.Effects, func(e rules.KnownEffect) bool { return e.Undone }) && verdict.Send.Obstacle == rules.IsClosed:
		return models.NuanceUndone
	case standing == 0 && c.Contract.Manual:
		return models.NuanceTask
	case standing == 0:
		if failed, ok := c.failedEffect(); ok && failed.FailedLater() {
			return models.NuanceFailedLater
		}
		return ""
	case standing == 2:
		return models.NuanceTwice
	case standing == 1 && outcome == rules.Mismatch && c.Paid != nil:
		return models.NuanceWrongAmount
	case outcome == rules.Mismatch:
		return ""
	case verdict.Wrong:
		return models.NuanceFlagged
	case verdict.PaidOtherwise && !verdict.State.Closed():
		return models.NuancePerhapsTwice
	case effect.Source == rules.FromReport:
		return models.NuanceReported
	}
	return ""
}

// failedEffect is the last one, if its failure is why nothing stands and no refusal has followed.
func (c *Case) failedEffect() (rules.KnownEffect, bool) {
	effects := c.Verdict.Effects
	if len(effects) == 0 || c.outcomeOnRecord != rules.NotApplied || c.Verdict.State == rules.AwaitingRepair {
		return rules.KnownEffect{}, false
	}
	last := effects[len(effects)-1]
	return last, !last.Undone && last.Source != rules.FromFinding
}

func (c *Case) errand() models.Errand {
	verdict := &c.Verdict
	closed := verdict.State.Closed()
	waiting := c.WaitingProposal()
	switch {
	case waiting != nil && waiting.AuthorID == nil:
		return models.ErrandAnyApprover
	case waiting != nil && (closed || verdict.State == rules.AwaitingApproval):
		return models.ErrandApproval
	case len(verdict.Unfinished) > 0 && (closed || verdict.Undoing || verdict.Wrong):
		return models.ErrandFollowUp
	case verdict.Owed && closed:
		return models.ErrandReplace
	case !verdict.State.NeedsPerson():
		return ""
	case verdict.Question == rules.AskCustomerTold && c.ParentID == nil:
		return models.ErrandTellCustomer
	case verdict.WorkflowCalls && verdict.Suggested != rules.ActionCheck && (verdict.Claim.Possible() || verdict.Claim.Obstacle == rules.NotChecked):
		return models.ErrandRerun
	}
	return ""
}

// WaitingProposal is the oldest that an approver has yet to decide. The inbox's question about a hold is none.
func (c *Case) WaitingProposal() *models.Proposal {
	for _, proposal := range c.Proposals {
		if proposal.Status == models.ProposalPending && !proposal.Ask.Question && c.Verdict.Proposals[proposal.ID.String()].Lapsed == nil {
			return proposal
		}
	}
	return nil
}

// UnapprovedProposal is the one that keeps a send stopped. Where nothing is left to send, it is the last one if that was rejected.
func (c *Case) UnapprovedProposal() *models.Proposal {
	verdict := &c.Verdict
	if len(c.Proposals) == 0 || verdict.State == rules.AwaitingApproval {
		return nil
	}
	if last := c.Proposals[len(c.Proposals)-1]; verdict.State.Closed() || slices.ContainsFunc(verdict.Effects, rules.KnownEffect.Standing) {
		// One that was made before the present result says nothing of it.
		if last.Status == models.ProposalRejected && last.Basis == verdict.Basis && (c.ClosedAt == nil || c.wasAskedWhileClosed(last)) {
			return last
		}
		return nil
	}
	if !verdict.Stopped || verdict.Doubt != nil && !c.Stopped {
		return nil
	}
	for _, proposal := range slices.Backward(c.Proposals) {
		moot := proposal.Ask.Question && proposal.Status != models.ProposalRejected && proposal.Status != models.ProposalWithdrawn
		if proposal.Status != models.ProposalApproved && !moot {
			return proposal
		}
	}
	return nil
}

func (c *Case) wasAskedWhileClosed(proposal *models.Proposal) bool {
	kind := proposal.Ask.Kind
	return (kind == rules.ActionReopen || kind == rules.ActionCompensate) && !proposal.CreatedAt.Before(*c.ClosedAt)
}

// trouble gives the one cause that a person most needs to know.
func (c *Case) trouble() string {
	verdict := &c.Verdict
	if proposal := c.UnapprovedProposal(); proposal != nil && verdict.State != rules.InFlight {
		if proposal.Status == models.ProposalPending {
			return withArgument("trouble:proposal", string(models.ProposalLapsed))
		}
		return withArgument("trouble:proposal", string(proposal.Status))
	}
	switch followup := c.followupTrouble(); {
	case followup != "":
		return followup
	case verdict.State == rules.Excluded:
		return withArgument("trouble:excluded", string(cmp.Or(new(c.History()).LastCategory(), rules.Other)))
	case verdict.State.Closed():
		return ""
	case verdict.State == rules.InFlight:
		return "trouble:in_flight"
	case c.outcomeOnRecord == rules.Unknown:
		return cmp.Or(c.holdTrouble(), c.unknownTrouble())
	case c.outcomeOnRecord.WithoutEffect():
		return cmp.Or(c.rerunTrouble(), c.holdTrouble(), c.requestTrouble(), c.unpaidTrouble())
	}
	return needTroubles[c.StandingEffect().Awaits.Need]
}

var needTroubles = map[rules.Need]string{
	rules.NeedsBankDetails: "trouble:bank", rules.NeedsCustomer: "trouble:customer", rules.NeedsBalance: "trouble:balance",
}

func withArgument(code, argument string) string { return code + " " + argument }

// rerunTrouble numbers an app's repeats of one request, which are otherwise alike.
func (c *Case) rerunTrouble() string {
	var earlier int
	for _, other := range c.Relatives {
		before := cmp.Or(other.CreatedAt.Compare(c.CreatedAt), bytes.Compare(other.ID[:], c.ID[:])) < 0
		if before && c.isRerun(other.Operation) && c.isRerun(c.Operation) && !other.CalledSeparate {
			earlier++
		}
	}
	if earlier == 0 {
		return ""
	}
	return withArgument("trouble:rerun", strconv.Itoa(earlier))
}

func (c *Case) holdTrouble() string {
	if len(c.Verdict.Holds) == 0 {
		return ""
	}
	switch hold := c.Verdict.Holds[0]; {
	case hold.Kind == rules.HeldByUnknown:
		return "trouble:other_unknown"
	case hold.Lookalike == nil || hold.Lookalike.Key != "":
		return "trouble:asked_twice"
	case c.Contract.Noun == "refund":
		return "trouble:by_hand"
	}
	return "trouble:made_by_hand"
}

func (c *Case) unknownTrouble() string {
	if c.Verdict.Send.Obstacle == rules.HasEffect {
		return "trouble:unconfirmed"
	}
	// A later refusal says nothing of the call that is in doubt.
	for _, reply := range slices.Backward(c.failedReplies()) {
		if reply.Result == rules.ResultOpen {
			return replyTrouble(reply)
		}
	}
	return "trouble:unseen"
}

// requestTrouble is what is wrong with the request itself, whatever became of its calls.
func (c *Case) requestTrouble() string {
	switch {
	case c.Contract.Configured && c.Revision().Problem != "":
		return c.Revision().Problem
	case c.PolicyHolds() && c.PresentRuling == nil:
		return "trouble:undecided"
	case c.PolicyHolds():
		return "trouble:policy"
	case c.Verdict.OtherCurrency:
		return "trouble:currency"
	}
	return ""
}

func (c *Case) unpaidTrouble() string {
	verdict, replies := &c.Verdict, c.failedReplies()
	failed, hasFailed := c.failedEffect()
	switch check := c.failedFirstCheck(); {
	case hasFailed && failed.Gone:
		return "trouble:gone"
	case hasFailed && failed.Cancelled():
		return "trouble:cancelled"
	case hasFailed:
		return cmp.Or(strings.ReplaceAll(failed.FailureReason, "_", " "), "trouble:failed")
	case check != nil && check.UnknownPayment:
		return "trouble:no_payment"
	case check != nil && check.Cause != "":
		return "trouble:" + string(check.Cause)
	case check != nil && check.NoToken:
		return "trouble:no_token"
	case check != nil:
		return "trouble:unchecked"
	case len(replies) > 0 && (verdict.State == rules.AwaitingRepair || verdict.Send.Obstacle == rules.InDispute):
		return replyTrouble(replies[len(replies)-1])
	case verdict.Doubt != nil:
		return "trouble:doubt"
	case verdict.Waivers.Amount != "":
		return c.amountTrouble()
	case sendTroubles[verdict.Send.Obstacle] != "" && len(replies) == 0:
		return sendTroubles[verdict.Send.Obstacle]
	case len(replies) > 0 && replies[len(replies)-1].Result != rules.ResultOpen:
		return replyTrouble(replies[len(replies)-1])
	case c.outcomeOnRecord == rules.NotApplied:
		return "trouble:absent"
	}
	return ""
}

var sendTroubles = map[rules.Obstacle]string{
	rules.StepWaiting: "trouble:step_waits", rules.StepFailed: "trouble:step_failed", rules.IsPaused: "trouble:paused",
}

func (c *Case) amountTrouble() string {
	limit, listed := c.Contract.ApprovalAbove[c.Currency]
	switch why := c.Verdict.Waivers.Amount; {
	case why == rules.AmountAboveLimit && listed:
		return withArgument("trouble:limit", c.FormatAmount(&rules.Amount{Minor: limit, Currency: c.Currency}))
	case why == rules.AmountByPerson:
		return "trouble:second_person"
	}
	return "trouble:amount"
}

// failedReplies lists those of the calls that somebody saw being made, oldest first.
func (c *Case) failedReplies() (replies []*rules.Reply) {
	if len(c.Attempts) == 0 {
		return nil
	}
	for _, attempt := range c.History().Attempts {
		if reply := attempt.Reply; reply != nil && reply.Cause != "" && attempt.Maker != rules.Unlisted && !attempt.Superseded() {
			replies = append(replies, reply)
		}
	}
	return replies
}

func replyTrouble(reply *rules.Reply) string {
	if reply.Elsewhere {
		return "trouble:elsewhere"
	}
	if reply.Cause == rules.CauseInvalid && reply.Message != "" {
		return reply.Message
	}
	return "trouble:" + string(reply.Cause)
}
