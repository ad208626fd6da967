package rules

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"
)

const proposalLife = 7 * 24 * time.Hour

// Proposal is an action that waits for an approver other than its author.
type Proposal struct {
	ID string
	// Author is zero when the inbox asks, for a first send above the limit.
	Author    UserID
	CreatedAt time.Time
	// Basis is Verdict.Basis as the author saw it.
	Basis    string
	Ask      Ask
	SignedBy []UserID
}

// ExpiresAt is when the proposal lapses even if nothing changes. It is zero for a question.
func (p Proposal) ExpiresAt() time.Time {
	if p.Ask.Question {
		return time.Time{}
	}
	return p.CreatedAt.Add(proposalLife)
}

// Ask is everything that one approval covers.
type Ask struct {
	Kind Action `json:"kind"`
	// Question marks the inbox's own question about a hold. That is nobody's wish to stop, and lasts for as long as the hold does.
	Question bool `json:"question,omitempty"`
	// Separates marks the answer "separate" to a hold.
	Separates bool     `json:"separates,omitempty"`
	Finding   *Finding `json:"finding,omitempty"`
	Unrelated []string `json:"unrelated,omitempty"`
	FreshKey  bool     `json:"fresh_key,omitempty"`
	// Send asks for a send once the rest is recorded, with the waivers that it needs.
	Send    bool    `json:"send,omitempty"`
	Waivers Waivers `json:"waivers,omitzero"`
	// Doubts is Verdict.DoubtsPrint as the author saw it.
	Doubts   string   `json:"doubts,omitempty"`
	Category Category `json:"category,omitempty"`
	// DuplicateOf is, for an exclusion, the operation that pays this same request.
	DuplicateOf  Neighbour         `json:"duplicate_of,omitzero"`
	Compensation AskedCompensation `json:"compensation,omitzero"`
	Revision     *AskedRevision    `json:"revision,omitempty"`
}

// Finding is what a person saw at the provider.
type Finding struct {
	Present    bool   `json:"present"`
	ProviderID string `json:"provider_id,omitempty"`
	// ProviderWord quotes the provider's own statement that the request is over.
	ProviderWord string `json:"provider_word,omitempty"`
}

// ApprovalsNeeded is how many different people must sign.
func (ask Ask) ApprovalsNeeded() int { return max(ask.Compensation.Approvals, 1) }

// Standing says where a proposal stands now.
type Standing struct {
	// Lapsed says why it no longer holds. It is nil while it does.
	Lapsed Reason
	// Decide says whether the actor may approve or reject it.
	Decide Permission
}

func (a *assessment) standings(actor Actor) map[string]Standing {
	standings := make(map[string]Standing, len(a.Proposals))
	for _, proposal := range a.Proposals {
		standing := Standing{Lapsed: a.lapsed(proposal), Decide: proposal.MayDecide(actor)}
		if standing.Lapsed != nil && standing.Decide.Obstacle != WrongRole {
			standing.Decide = blocked(IsClosed, Reasons{HasLapsed, standing.Lapsed})
		}
		standings[proposal.ID] = standing
	}
	return standings
}

func (a *assessment) lapsed(p Proposal) Reason {
	switch {
	case a.predatesRestore(p):
		return RestoredSince
	case a.releasesUnseen(p.Ask):
		return DoubtedSince
	case p.Ask.Question:
		return a.questionLapsed(p)
	case p.Basis != a.basis && !a.onlyProvedAbsent(p):
		return ChangedSince
	case !a.now.Before(p.ExpiresAt()):
		return Expired
	case p.Ask.Kind != ActionCompensate && p.Ask.Kind != ActionReopen && (a.setAside() || a.compensated() && !a.disputed()):
		return ClosedSince
	case p.Ask.Compensation.Name == ApologyName && !a.wrong():
		return NoLongerWrong
	case p.Ask.Compensation.isEarly(a.contract.Noun, a.effects):
		return NotThroughYet
	case a.overtaken(p.Ask.Compensation):
		return RivalReopened
	case a.undoRerouted(p.Ask.Compensation):
		return MovedSince
	case a.changedHands(p.Ask.Compensation):
		return ChangedHands
	}
	return nil
}

// onlyProvedAbsent spares a request to exclude: that nothing was paid is no reason to pay.
func (a *assessment) onlyProvedAbsent(p Proposal) bool {
	return p.Ask.Kind == ActionExclude && a.outcome == NotApplied && p.Basis == a.basisAt(Unknown)
}

// changedHands reports whether a task for a person has been configured as a call since it was asked for, or the reverse.
func (a *assessment) changedHands(asked AskedCompensation) bool {
	return !asked.OutOfReach && slices.ContainsFunc(a.contract.Compensations, func(o Compensation) bool { return o.Name == asked.Name && o.Manual != asked.Manual })
}

func (a *assessment) isPending(p Proposal) bool { return a.lapsed(p) == nil }

// isAsked reports whether a proposal that still holds asks for such a thing. The inbox's questions ask for nothing.
func (a *assessment) isAsked(matches func(Ask) bool) bool {
	return slices.ContainsFunc(a.Proposals, func(p Proposal) bool { return !p.Ask.Question && matches(p.Ask) && a.isPending(p) })
}

// awaitsApproval leaves out the compensations that leave an effect alone.
func (a *assessment) awaitsApproval() bool {
	return a.isAsked(func(ask Ask) bool {
		return len(a.standing) == 0 || ask.Kind != ActionCompensate || ask.Compensation.Undoes || ask.Compensation.Name == ApologyName
	})
}

func (a *assessment) hasOtherProposal() bool {
	return a.isAsked(func(ask Ask) bool { return ask.Kind != ActionCompensate })
}

// basisAt covers the outcome, revision, attempts and lookalikes. A check that finds nothing new leaves it alone.
// Proposals store it, so a change to its form lapses all that wait.
func (a *assessment) basisAt(outcome Outcome) string {
	lookalikes := namesOf(a.lookalikes)
	slices.Sort(lookalikes)
	var lastReply Seq
	for _, attempt := range a.Attempts {
		lastReply = max(lastReply, attempt.ReplySeq)
	}
	return fingerprint(fmt.Sprintf("%s %d %d %d %q %q",
		outcome, a.revision.Number, len(a.Attempts), lastReply, lookalikes, StandingIDs(a.effects)))
}

// version counts decisions and cleanups too, so that an old form does not come back to life with the state that it showed.
// It names the holds and the doubts, so that an answer covers only those that were shown.
func (a *assessment) version(state State) string {
	var holds []string
	for _, hold := range a.openHolds(state) {
		holds = append(holds, hold.Name())
	}
	decided := len(a.Decisions) + len(filter(a.Followups, func(f Followup) bool { return f.Cleanup }))
	return fingerprint(fmt.Sprint(a.basis, " ", state, " ", decided, holds, a.isStopped(), a.doubtsPrint))
}

func fingerprint(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
