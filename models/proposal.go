package models

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
)

// ProposalStatus says what became of a proposal.
type ProposalStatus string

// The statuses of a proposal.
const (
	ProposalPending   ProposalStatus = "pending"
	ProposalApproved  ProposalStatus = "approved"
	ProposalRejected  ProposalStatus = "rejected"
	ProposalLapsed    ProposalStatus = "lapsed"
	ProposalWithdrawn ProposalStatus = "withdrawn"
)

// Proposal is an action that waits, or waited, for an approver other than its author.
type Proposal struct {
	ID          uuid.UUID
	OperationID uuid.UUID
	// AuthorID is nil when the inbox asked.
	AuthorID *rules.UserID
	Author   string
	Reason   string
	Ask      rules.Ask `gorm:"serializer:json"`
	// PayloadID names the bytes that would be sent, where they are not the operation's own.
	PayloadID *uuid.UUID
	Basis     string
	CreatedAt time.Time `gorm:"autoCreateTime:false"`

	Status   ProposalStatus
	EndedAt  *time.Time
	EndedBy  string
	EndedWhy string
	// Result says what happened when the approved action came to run.
	Result      string
	FollowupID  *uuid.UUID
	ApprovedSeq rules.Seq

	Approvals []Approval
	Operation *Operation
	Followup  *Operation
}

// Approval is one approver's signature.
type Approval struct {
	ProposalID uuid.UUID    `gorm:"primaryKey"`
	ApproverID rules.UserID `gorm:"primaryKey"`
	Approver   string
	At         time.Time
}

// Path is the address of the proposal's page.
func (p Proposal) Path() string { return "/proposals/" + p.ID.String() }

// ForRules returns the proposal as the rules read it.
func (p Proposal) ForRules() rules.Proposal {
	proposal := rules.Proposal{
		ID: p.ID.String(), Author: valueOf(p.AuthorID), CreatedAt: p.CreatedAt, Basis: p.Basis, Ask: p.Ask,
	}
	for _, approval := range p.Approvals {
		proposal.SignedBy = append(proposal.SignedBy, approval.ApproverID)
	}
	return proposal
}

// Proposal returns a proposal without its relations, or ErrNotFound.
func (t Tables) Proposal(id uuid.UUID) (Proposal, error) {
	return One[Proposal](t.DB.Where("id = ?", id))
}

// Decider returns who approved, rejected or withdrew a proposal. EndedBy is only a name, which two people can share.
func (p Proposal) Decider(db *gorm.DB) (rules.UserID, error) {
	// What follows an approval is recorded under the proposal too, so that is found by its own place.
	event, err := One[Event](db.Where(&Event{OperationID: p.OperationID, ProposalID: &p.ID, Seq: p.ApprovedSeq}).Order("seq DESC"))
	return valueOf(event.ActorID), err
}

// Followups puts the approved compensations as the rules read them.
func (r *Record) Followups() []rules.Followup {
	var followups []rules.Followup
	for _, proposal := range r.Proposals {
		if made := proposal.Followup; made != nil {
			followups = append(followups, rules.Followup{
				AskedCompensation: proposal.Ask.Compensation, Seq: proposal.ApprovedSeq,
				State: made.State, Outcome: made.Outcome, ClosedAt: valueOf(made.ClosedAt),
				SettledElsewhere: made.PaidOtherwise || made.State == rules.Excluded && made.DuplicateOf != nil,
			})
		}
	}
	return followups
}
