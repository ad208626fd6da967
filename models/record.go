package models

import (
	"slices"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
)

// rowsPerStatement keeps a statement well within PostgreSQL's 65,535 parameters.
const rowsPerStatement = 1000

// Record is an operation with all of its history that the rules read. Additions
// show in it at once, and reach the database together in Save.
type Record struct {
	Operation
	OwnerName, OwnerEmail string
	OwnerAbsence          Absence
	Revisions             []Revision
	Attempts              []Attempt
	// Facts holds the events that carry one.
	Facts     []Event
	Proposals []*Proposal

	// Saved is the progress as the database has it. It is zero for a new operation.
	Saved   Progress
	unsaved unsaved
}

type unsaved struct {
	contents    []Content
	revisions   []Revision
	attempts    []Attempt
	ended       []Attempt
	events      []Event
	identifiers []Identifier
	effects     []Effect
	proposals   []*Proposal
	approvals   []Approval
	callbacks   []Callback
	notices     []Notice
	// left holds the payments that the operation is no longer on.
	left  []string
	moved bool
}

// NeedsOwner reports whether it has no owner, or one who cannot work on it.
func (r *Record) NeedsOwner() bool { return r.OwnerID == nil || r.OwnerAbsence != Present }

// Assign makes someone who is present the owner.
func (r *Record) Assign(owner rules.Actor) {
	r.OwnerID, r.OwnerName, r.OwnerEmail, r.OwnerAbsence = &owner.ID, owner.Name, owner.Email, Present
}

// Revision returns the revision that a send would use.
func (r *Record) Revision() Revision { return r.Revisions[len(r.Revisions)-1] }

// Proposal returns one of the operation's proposals, or ErrNotFound.
func (r *Record) Proposal(id uuid.UUID) (*Proposal, error) {
	index := slices.IndexFunc(r.Proposals, func(p *Proposal) bool { return p.ID == id })
	if index < 0 {
		return nil, ErrNotFound
	}
	return r.Proposals[index], nil
}

// PaymentIDs lists every id that the operation's payment is known by.
func (r *Record) PaymentIDs() []string {
	if r.Revision().Payment == "" {
		return nil
	}
	ids := append([]string{r.Revision().Payment}, r.Payment().IDs...)
	slices.Sort(ids)
	return slices.Compact(ids)
}

// AttemptedSince reports whether an attempt has followed an event.
func (r *Record) AttemptedSince(seq rules.Seq) bool {
	return slices.ContainsFunc(r.Attempts, func(attempt Attempt) bool { return attempt.Seq > seq })
}

// IsNew reports whether the operation has yet to be saved.
func (r *Record) IsNew() bool { return r.Saved.State == "" }

// HasNews reports whether an event has been added since the last save.
func (r *Record) HasNews() bool { return len(r.unsaved.events) > 0 }

// AddEvent appends to the history and returns the event's place in it.
func (r *Record) AddEvent(event Event) rules.Seq {
	r.Seq++
	event.OperationID, event.Seq = r.ID, r.Seq
	r.unsaved.events = append(r.unsaved.events, event)
	if event.Fact != nil {
		r.Facts = append(r.Facts, event)
	}
	return r.Seq
}

// AddContent keeps the bytes and returns their id, or nil if there are none or the operation was erased.
func (r *Record) AddContent(bytes []byte) *uuid.UUID {
	if len(bytes) == 0 || r.Erased() {
		return nil
	}
	id := NewID()
	r.unsaved.contents = append(r.unsaved.contents, Content{ID: id, OperationID: r.ID, Bytes: bytes})
	return &id
}

// AddSecret is AddContent for what no page may show.
func (r *Record) AddSecret(bytes []byte) *uuid.UUID {
	if r.Erased() {
		return nil
	}
	id := NewID()
	r.unsaved.contents = append(r.unsaved.contents, Content{ID: id, OperationID: r.ID, Bytes: bytes, Secret: true})
	return &id
}

// AddCallback has the workflow told, as of the newest event.
func (r *Record) AddCallback(callback Callback) {
	callback.ID, callback.OperationID, callback.Seq, callback.Status = NewID(), r.ID, r.Seq, CallbackWaiting
	r.unsaved.callbacks = append(r.unsaved.callbacks, callback)
}

// AddNotice has somebody told of the operation.
func (r *Record) AddNotice(notice Notice) {
	notice.OperationID, notice.OwnerID = &r.ID, r.OwnerID
	r.unsaved.notices = append(r.unsaved.notices, notice)
}

// AddRevision makes the revision the present one, as of the newest event.
func (r *Record) AddRevision(revision Revision) {
	revision.OperationID, revision.Number, revision.Seq = r.ID, len(r.Revisions)+1, r.Seq
	r.Revisions = append(r.Revisions, revision)
	r.unsaved.revisions = append(r.unsaved.revisions, revision)
	r.AddIdentifiers(ByPayment, revision.Payment)
}

// MoveTo gives the operation another destination.
func (r *Record) MoveTo(destination string) {
	r.unsaved.moved = r.unsaved.moved || destination != r.Destination
	r.Destination = destination
}

// LeavePayments stops the operation being a neighbour on these payments, unless they are added again. A search for one still finds it.
func (r *Record) LeavePayments(ids []string) {
	r.unsaved.left = append(r.unsaved.left, ids...)
	r.AddIdentifiers(ByReference, ids...)
}

// AddAttempt records an attempt as of the newest event.
func (r *Record) AddAttempt(attempt Attempt) Attempt {
	attempt.OperationID, attempt.Seq = r.ID, r.Seq
	r.Attempts = append(r.Attempts, attempt)
	r.unsaved.attempts = append(r.unsaved.attempts, attempt)
	return attempt
}

// EndAttempt notes that a saved attempt is no longer out.
func (r *Record) EndAttempt(seq rules.Seq, now time.Time) {
	for i := range r.Attempts {
		if attempt := &r.Attempts[i]; attempt.Seq == seq && attempt.EndedAt == nil {
			attempt.EndedAt = &now
			r.unsaved.ended = append(r.unsaved.ended, *attempt)
		}
	}
}

// AddIdentifiers lets the operation be found by each value that is not empty.
func (r *Record) AddIdentifiers(kind IdentifierKind, values ...string) {
	for _, value := range values {
		if value != "" {
			r.unsaved.identifiers = append(r.unsaved.identifiers, Identifier{value, kind, r.ID})
		}
	}
}

// TieEffect ties an effect to the operation, unless it already belongs to another.
func (r *Record) TieEffect(tx *gorm.DB, providerID string) (ours bool, err error) {
	effect := Effect{Destination: r.Destination, ProviderID: providerID, OperationID: r.ID}
	if r.IsNew() {
		ours, err = holdEffect(tx, effect)
		if ours && !slices.Contains(r.unsaved.effects, effect) {
			r.unsaved.effects = append(r.unsaved.effects, effect)
		}
	} else {
		ours, err = claimEffect(tx, effect)
	}
	if ours {
		r.AddIdentifiers(ByReference, providerID)
	}
	return ours, err
}

// PutProposal adds a proposal, or notes that one of the record's own has changed.
func (r *Record) PutProposal(proposal *Proposal) {
	if !slices.Contains(r.Proposals, proposal) {
		proposal.OperationID = r.ID
		r.Proposals = append(r.Proposals, proposal)
	}
	if !slices.Contains(r.unsaved.proposals, proposal) {
		r.unsaved.proposals = append(r.unsaved.proposals, proposal)
	}
}

// ChangedProposals returns those that were made or changed since the last save. A signature alone changes none.
func (r *Record) ChangedProposals() []*Proposal { return r.unsaved.proposals }

// AddApproval signs a proposal.
func (r *Record) AddApproval(proposal *Proposal, approval Approval) {
	approval.ProposalID = proposal.ID
	proposal.Approvals = append(proposal.Approvals, approval)
	r.unsaved.approvals = append(r.unsaved.approvals, approval)
}

// NewID returns an id that sorts by time, which keeps inserts at the end of their indexes.
func NewID() uuid.UUID { return uuid.Must(uuid.NewV7()) }
