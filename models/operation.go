package models

import (
	"cmp"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
)

// Origin says how an operation came in.
type Origin string

// The ways in.
const (
	OriginSend         Origin = "send"
	OriginReport       Origin = "report"
	OriginClaim        Origin = "claim"
	OriginErrorTrigger Origin = "error_trigger"
	OriginImport       Origin = "import"
	OriginCompensation Origin = "compensation"
	// OriginSDK is an app that calls the inbox as it would its provider. Its work is rules.History.Attended.
	OriginSDK Origin = "sdk"
	// OriginNewRefund is a refund that a person asked for on a page, and OriginLogged one that they say was tried elsewhere.
	OriginNewRefund Origin = "new_refund"
	OriginLogged    Origin = "logged"
)

// AsksForCall reports whether the caller has made no call, and asks the inbox to.
func (o Origin) AsksForCall() bool { return o == OriginSend || o == OriginSDK || o == OriginNewRefund }

// ByPerson reports whether a person brings such work in, so that no workflow chose its key or its amount.
func (o Origin) ByPerson() bool {
	return o == OriginImport || o == OriginNewRefund || o == OriginLogged
}

// Operation is one intended business action.
type Operation struct {
	ID          uuid.UUID
	Key         string
	Destination string
	// Account is the provider's connected account, if any.
	Account  string
	Origin   Origin
	TokenID  *int64
	ParentID *uuid.UUID
	// Compensator names the destination's compensation that carries this operation out, if one does.
	Compensator string

	Title           string
	CustomerID      string
	CustomerName    string
	CustomerEmail   string
	RequestID       string
	RequestURL      string
	Workflow        string
	WorkflowVersion string
	ExecutionID     string
	ExecutionURL    string
	Step            string
	AfterKeys       []string `gorm:"serializer:json"`
	// Separate and KeyImprovised are as in rules.Provenance, and ByPerson and AlreadyMade as in rules.History.
	Separate, KeyImprovised, ByPerson, AlreadyMade bool
	// Eligible is nil when nobody decided, or when the policy could not, for the cause in PolicyProblem.
	Eligible         *bool
	DecidedBy        Decider
	PolicyVersion    string
	PolicyExpression string
	PolicyProblem    string
	FactsID          *uuid.UUID
	// ReceivedAt is when the customer asked, from which age counts.
	ReceivedAt time.Time
	// ReceivedKnown is false where ReceivedAt is an estimate, by which no policy judges.
	ReceivedKnown bool
	// ReceivedGiven is set where the request itself named that time.
	ReceivedGiven bool
	CreatedAt     time.Time `gorm:"autoCreateTime:false"`
	// DueAt is the deadline. Reopening sets a new one.
	DueAt time.Time
	// ErasedAt is when its payloads, replies and customer details were erased.
	ErasedAt *time.Time
	// ErasedSeq is the event of its last erasure. It is nil after an earlier release's, which left some text behind.
	ErasedSeq *rules.Seq

	Progress `gorm:"embedded"`
}

// Progress is the part of an operation's row that changes. Apart from its first four
// fields and its reminders it is a copy of the rules' last verdict, for lists to show and filter by.
type Progress struct {
	OwnerID    *rules.UserID
	PersonOnly bool
	Stopped    bool
	// CallbackID names the secret content that holds its own callback address, if it has one.
	CallbackID *uuid.UUID
	// Seq is that of the newest event.
	Seq        rules.Seq
	State      rules.State
	Outcome    rules.Outcome
	Suggested  rules.Action
	AsksToSend bool
	IsRefund   bool
	Nuance     Nuance
	Errand     Errand
	Cause      rules.Cause
	// Trouble is why it stands as it does: a code of wording.Trouble, or text such as the provider's.
	Trouble    string
	ProviderID string
	Amount     *int64
	Currency   string
	Decimals   int
	// Paid is what a mismatch's effects come to, where that is not the Amount that it asked for.
	Paid           *int64
	PaidCurrency   string
	PaidDecimals   int
	AttemptCount   int
	LastAttemptAt  *time.Time
	ProtectedUntil *time.Time
	UnknownFrom    *time.Time
	Held           bool
	// These are its rules.Anchors, one name a line.
	AnchorOperations, AnchorEffects string
	TwinEnded                       bool
	// Owed is set while it is closed, still owes what was asked for, and has no open replacement to say so.
	Owed bool
	// BesideTwin is set once it has been sent although an equal operation was on its payment, with nobody asked.
	BesideTwin bool
	// These are as in rules.Relative.
	PaidOtherwise, EffectFailed bool
	CalledOff, Duplicate        bool
	PaidAt                      *time.Time
	DuplicateOf                 *uuid.UUID
	// LonePaymentID is the kind of id that its payment goes by, until the provider has named the others.
	LonePaymentID string
	UrgentAt      time.Time
	// PolicySeen is the edition of the workflow's policy under which the verdict was copied.
	PolicySeen string
	// WakeAt is when a job is due to ask the rules again.
	WakeAt   *time.Time
	ClosedAt *time.Time

	Reminders `gorm:"embedded"`
}

// Nuance is what an operation's status must say beyond its outcome, if anything.
type Nuance string

// The nuances.
const (
	NuanceReported     Nuance = "reported" // only its workflow's word shows the effect
	NuanceListed       Nuance = "listed"   // only the provider's export does
	NuanceTwice        Nuance = "twice"
	NuancePerhapsTwice Nuance = "perhaps_twice" // it was also settled another way
	NuanceWrongAmount  Nuance = "wrong_amount"
	NuanceFlagged      Nuance = "flagged"
	NuanceFailedLater  Nuance = "failed_later"
	NuanceUndoing      Nuance = "undoing"
	NuanceUndone       Nuance = "undone"
	NuanceOwed         Nuance = "owed" // a wrong effect was undone, and the right one has not been made
	NuanceTask         Nuance = "task" // a person has yet to carry it out
)

// Errand is an operation's next step, where that is none of the rules' actions.
type Errand string

// The errands.
const (
	ErrandApproval     Errand = "approval"
	ErrandAnyApprover  Errand = "any_approver" // the inbox made the proposal, so its owner can sign it too
	ErrandFollowUp     Errand = "follow_up"    // a compensation is unfinished
	ErrandReplace      Errand = "replace"
	ErrandTellCustomer Errand = "tell_customer"
	ErrandRerun        Errand = "rerun" // only its workflow can make the call
)

// Name is the title, or the key where there is none.
func (o Operation) Name() string { return cmp.Or(o.Title, o.Key) }

// IsReplacement reports whether it sends what another operation asked for, whose wrong result was undone.
func (o Operation) IsReplacement() bool {
	return o.ParentID != nil && strings.HasPrefix(o.Key, rules.CompensationPrefix+o.ParentID.String()+":"+rules.ReplacementName)
}

// Erased reports whether its saved data is gone.
func (o Operation) Erased() bool { return o.ErasedAt != nil }

// HasUnerased reports whether it has never been erased, or has more history since.
func (o Operation) HasUnerased() bool { return o.ErasedSeq == nil || *o.ErasedSeq != o.Seq }

// Path is the address of the operation's page.
func (o Operation) Path() string { return "/operations/" + o.ID.String() }

// Money is the amount as people read it, or nothing where there is none. Where another was paid, it gives both.
func (p Progress) Money() string {
	if !p.paidIsAtStake() || p.Amount == nil {
		return p.MoneyAtStake()
	}
	return p.MoneyAtStake() + " (" + p.MoneyAsked() + " asked)"
}

// paidIsAtStake is false once a wrong amount has been taken back and the right one is owed.
func (p Progress) paidIsAtStake() bool { return p.Paid != nil && p.Nuance != NuanceOwed }

// paidIsAtStakeSQL is the same of a row.
const paidIsAtStakeSQL = "paid IS NOT NULL AND nuance <> 'owed'"

// MoneyAtStake is for where only one amount fits: what was paid, if that is not what was asked for.
func (p Progress) MoneyAtStake() string {
	if !p.paidIsAtStake() {
		return p.MoneyAsked()
	}
	return money.Format(*p.Paid, p.PaidCurrency, p.PaidDecimals)
}

// MoneyAsked is the amount that the payload names, if it names one.
func (p Progress) MoneyAsked() string {
	if p.Amount == nil {
		return ""
	}
	return money.Format(*p.Amount, p.Currency, p.Decimals)
}

// OperationByID returns an operation's row, or ErrNotFound.
func OperationByID(db *gorm.DB, id uuid.UUID) (Operation, error) {
	return One[Operation](db.Where("id = ?", id))
}

// OperationByKey returns an operation's row, or ErrNotFound.
func OperationByKey(db *gorm.DB, key string) (Operation, error) {
	return One[Operation](db.Where("key = ?", key))
}

// OperationsByKeys returns those of the operations that have arrived.
func (t Tables) OperationsByKeys(keys []string) ([]Operation, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	return All[Operation](t.DB.Where("key IN ?", keys))
}

// Reminders says what people have been told about an operation's time, and when they are next told.
type Reminders struct {
	EscalatedAt *time.Time
	// EscalatedTo is a user's name, or an email address that is no user's.
	EscalatedTo    string
	OverdueNoticed bool
	// WarnedOf is the end of protection that the owner was warned of. A fresh key has another.
	WarnedOf *time.Time
	// WaitingUntil is set for as long as the owner waits, for the reason in WaitingFor.
	WaitingUntil *time.Time
	WaitingFor   string
	RemindAt     *time.Time
}

// ClaimReminders returns operations whose reminder is due, and puts each off until retryAt. So
// replicas share the work, and one that fails or dies with its replica holds up no other.
func ClaimReminders(db *gorm.DB, now, retryAt time.Time, limit int) ([]uuid.UUID, error) {
	var ids []uuid.UUID
	err := db.Raw(`
		UPDATE operations SET remind_at = ? WHERE id = ANY(ARRAY(
			SELECT id FROM operations WHERE remind_at <= ? ORDER BY remind_at LIMIT ? FOR NO KEY UPDATE SKIP LOCKED
		)) RETURNING id`, retryAt, now, limit).Scan(&ids).Error
	return ids, err
}
