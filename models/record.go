package models

import (
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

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
	// Contents holds, by id, the payloads and replies that have been read or added.
	Contents map[uuid.UUID][]byte

	// Saved is the progress as the database has it. It is zero for a new operation.
	Saved   Progress
	Unsaved Unsaved
	// RowVersion is the id of the transaction that wrote Saved, if that is known.
	RowVersion string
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
	if alias := r.Revision().PaymentAlias; alias != "" {
		ids = append(ids, alias)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// SavedPayments lists those that its revisions name, or were proposed to.
func (r *Record) SavedPayments() (ids []string) {
	for _, revision := range r.Revisions {
		ids = append(ids, revision.Payment)
	}
	for _, proposal := range r.Proposals {
		ids = append(ids, valueOf(proposal.Ask.Revision).Payments...)
	}
	return ids
}

// SavedReferences lists those that its history holds.
func (r *Record) SavedReferences() (references []string) {
	for _, revision := range r.Revisions {
		references = append(references, revision.Reference)
	}
	for _, attempt := range r.Attempts {
		references = append(references, attempt.Reference)
	}
	for _, event := range r.Facts {
		if check := event.Fact.Check; check != nil {
			references = append(references, check.Reference)
		}
	}
	return references
}

// AttemptedSince reports whether an attempt has followed an event.
func (r *Record) AttemptedSince(seq rules.Seq) bool {
	return slices.ContainsFunc(r.Attempts, func(attempt Attempt) bool { return attempt.Seq > seq })
}

// LastCheck returns the newest check's event.
func (r *Record) LastCheck() (Event, bool) {
	for _, event := range slices.Backward(r.Facts) {
		if event.Fact.Check != nil {
			return event, true
		}
	}
	return Event{}, false
}

// CheckedSince reports whether its newest check worked, and began after that time.
func (r *Record) CheckedSince(t time.Time) bool {
	last, checked := r.LastCheck()
	return checked && last.Fact.Check.Succeeded() && last.Fact.Check.StartedAt.After(t)
}

// ReplyTo returns the newest reply to an attempt, or nil.
func (r *Record) ReplyTo(attempt rules.Seq) *rules.Reply {
	for i := len(r.Facts) - 1; i >= 0 && r.Facts[i].Seq >= attempt; i-- {
		if fact := r.Facts[i].Fact; fact.Reply != nil && fact.Attempt == attempt {
			return fact.Reply
		}
	}
	return nil
}

// IsNew reports whether the operation has yet to be saved.
func (r *Record) IsNew() bool { return r.Saved.State == "" }

// HasNews reports whether an event has been added since the last save.
func (r *Record) HasNews() bool { return len(r.Unsaved.Events) > 0 }

// AddEvent appends to the history and returns the event's place in it.
func (r *Record) AddEvent(event Event, at time.Time) rules.Seq {
	r.Seq++
	event.OperationID, event.Seq, event.At = r.ID, r.Seq, at
	r.Unsaved.Events = append(r.Unsaved.Events, event)
	if event.Fact != nil {
		r.Facts = append(r.Facts, event)
	}
	return r.Seq
}

// AddCallback has the workflow told, as of the newest event.
func (r *Record) AddCallback(callback Callback) {
	callback.ID, callback.OperationID, callback.Seq, callback.Status = NewID(), r.ID, r.Seq, CallbackWaiting
	r.Unsaved.Callbacks = append(r.Unsaved.Callbacks, callback)
}

// AddNotice has somebody told of the operation.
func (r *Record) AddNotice(notice Notice) {
	notice.OperationID, notice.OwnerID = &r.ID, r.OwnerID
	r.Unsaved.Notices = append(r.Unsaved.Notices, notice)
}

// AddRevision makes the revision the present one, as of the newest event.
func (r *Record) AddRevision(revision Revision) {
	revision.OperationID, revision.Number, revision.Seq = r.ID, len(r.Revisions)+1, r.Seq
	r.Revisions = append(r.Revisions, revision)
	r.Unsaved.Revisions = append(r.Unsaved.Revisions, revision)
	r.AddIdentifiers(ByPayment, revision.Payment, revision.PaymentAlias)
}

// MoveTo gives the operation another destination.
func (r *Record) MoveTo(destination string) {
	r.Unsaved.Moved = r.Unsaved.Moved || destination != r.Destination
	r.Destination = destination
}

// LeavePayments stops the operation being a neighbour on these payments, unless they are added again. A search for one still finds it.
func (r *Record) LeavePayments(ids []string) {
	r.Unsaved.Left = append(r.Unsaved.Left, ids...)
	r.AddIdentifiers(ByReference, ids...)
}

// AddAttempt records an attempt as of the newest event.
func (r *Record) AddAttempt(attempt Attempt) Attempt {
	attempt.OperationID, attempt.Seq = r.ID, r.Seq
	r.Attempts = append(r.Attempts, attempt)
	r.Unsaved.Attempts = append(r.Unsaved.Attempts, attempt)
	return attempt
}

// EndAttempt notes that a saved attempt is no longer out.
func (r *Record) EndAttempt(seq rules.Seq, now time.Time) {
	for i := range r.Attempts {
		if attempt := &r.Attempts[i]; attempt.Seq == seq && attempt.EndedAt == nil {
			attempt.EndedAt = &now
			r.Unsaved.Ended = append(r.Unsaved.Ended, *attempt)
		}
	}
}

// AddIdentifiers lets the operation be found by each value that is not empty.
func (r *Record) AddIdentifiers(kind IdentifierKind, values ...string) {
	for _, value := range values {
		if value != "" {
			r.Unsaved.Identifiers = append(r.Unsaved.Identifiers, Identifier{value, kind, r.ID})
		}
	}
}

// PutProposal adds a proposal, or notes that one of the record's own has changed.
func (r *Record) PutProposal(proposal *Proposal) {
	if !slices.Contains(r.Proposals, proposal) {
		proposal.OperationID = r.ID
		r.Proposals = append(r.Proposals, proposal)
	}
	if !slices.Contains(r.Unsaved.Proposals, proposal) {
		r.Unsaved.Proposals = append(r.Unsaved.Proposals, proposal)
	}
}

// AddApproval signs a proposal.
func (r *Record) AddApproval(proposal *Proposal, approval Approval) {
	approval.ProposalID = proposal.ID
	proposal.Approvals = append(proposal.Approvals, approval)
	r.Unsaved.Approvals = append(r.Unsaved.Approvals, approval)
}

// NewID returns an id that sorts by time, which keeps inserts at the end of their indexes.
func NewID() uuid.UUID { return uuid.Must(uuid.NewV7()) }

// Unsaved is what has been added to a record since it was read: all that a change writes, beside the operation's own row.
type Unsaved struct {
	Contents    []Content
	Revisions   []Revision
	Attempts    []Attempt
	Ended       []Attempt
	Events      []Event
	Identifiers []Identifier
	Effects     []Effect
	// Proposals holds those that were made or changed. A signature alone changes none.
	Proposals   []*Proposal
	Approvals   []Approval
	Callbacks   []Callback
	Notices     []Notice
	SignsOfLife []SignOfLife
	Attachments []Attachment
	Mentions    []Mention
	// Matched holds the providers' events that the history has taken in.
	Matched []uuid.UUID
	// Left holds the payments that the operation is no longer on.
	Left  []string
	Moved bool
	// Strategy is set as a wrong result closes.
	Strategy rules.Strategy
}

// EffectIDs lists the provider's ids of the effects that the history shows.
func (r *Record) EffectIDs() (ids []string) {
	listed := map[string]bool{"": true}
	add := func(effect rules.Effect) {
		if !listed[effect.ID] {
			listed[effect.ID], ids = true, append(ids, effect.ID)
		}
	}
	for _, event := range r.Facts {
		switch fact := event.Fact; {
		case fact.Reply != nil && fact.Reply.Effect != nil:
			add(*fact.Reply.Effect)
		case fact.Sighting != nil:
			add(fact.Sighting.Effect)
		case fact.Check != nil:
			for _, effect := range fact.Check.Effects {
				add(effect)
			}
		}
	}
	return ids
}

// WrongResult says how an operation with a wrong result was closed. An open operation has none.
type WrongResult struct {
	OperationID uuid.UUID `gorm:"primaryKey"`
	Strategy    rules.Strategy
	ClosedAt    time.Time
}

// AddContent keeps the bytes and returns their id, or nil if there are none or the operation was erased.
func (r *Record) AddContent(bytes []byte) *uuid.UUID { return r.addContent(Content{Bytes: bytes}) }

// AddSecret is AddContent for what no page may show.
func (r *Record) AddSecret(bytes []byte) *uuid.UUID {
	return r.addContent(Content{Bytes: bytes, Secret: true})
}

func (r *Record) addContent(content Content) *uuid.UUID {
	if len(content.Bytes) == 0 || r.Erased() {
		return nil
	}
	content.ID, content.OperationID = NewID(), r.ID
	r.Unsaved.Contents = append(r.Unsaved.Contents, content)
	r.KeepContents(map[uuid.UUID][]byte{content.ID: content.Bytes})
	return &content.ID
}

// KeepContents adds to those that are at hand.
func (r *Record) KeepContents(contents map[uuid.UUID][]byte) {
	maps.Copy(contents, r.Contents)
	r.Contents = contents
}
