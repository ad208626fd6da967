package reconcile

import (
	"cmp"
	"fmt"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Standing is what a row counts as. It is empty in the result of an earlier release.
type Standing string

// The standings. A period is closed when every row is paid or explained.
const (
	StandsUnexplained Standing = "unexplained"
	StandsOpen        Standing = "open"
	StandsExplained   Standing = "explained"
	StandsPaid        Standing = "paid"
	// StandsAside is that of a row of another period or provider, or of a repeat.
	StandsAside Standing = "not_counted"
)

// Standings lists them, those that need work first.
var Standings = []Standing{StandsUnexplained, StandsOpen, StandsExplained, StandsPaid, StandsAside}

// RowResult says what became of a row.
type RowResult string

// What became of a request.
const (
	RowResolved    RowResult = "resolved"
	RowOutside     RowResult = "completed_outside"
	RowOpen        RowResult = "open"
	RowExcluded    RowResult = "excluded"
	RowDeclined    RowResult = "declined"
	RowCompensated RowResult = "compensated"
	RowExplained   RowResult = "explained"
	RowUnexplained RowResult = "unexplained"
	RowUnreadable  RowResult = "unreadable"
)

// Why a row of the list is not counted.
const (
	RowOutOfPeriod RowResult = "outside_period"
	RowOutOfScope  RowResult = "other_destination_or_workflow"
	RowRepeated    RowResult = "repeated"
	RowSkipped     RowResult = "skipped"
)

// The findings beside the list. Only the results of earlier releases have RowNowFailed.
const (
	RowUnlisted  RowResult = "not_in_list"
	RowDuplicate RowResult = "duplicate"
	RowHandMade  RowResult = "made_by_hand"
	RowNowFailed RowResult = "now_failed"
	RowUnread    RowResult = "provider_not_read"
)

// RowResults lists them all.
var RowResults = []RowResult{
	RowUnexplained, RowUnreadable, RowOpen, RowResolved, RowOutside, RowExplained, RowExcluded, RowDeclined, RowCompensated,
	RowDuplicate, RowNowFailed, RowHandMade, RowUnread, RowUnlisted, RowOutOfPeriod, RowOutOfScope, RowRepeated, RowSkipped,
}

// Doubt says why a row needs an explanation.
type Doubt string

// The doubts.
const (
	DoubtNotFound       Doubt = "not_found"
	DoubtLookalike      Doubt = "lookalike"
	DoubtNotAsListed    Doubt = "not_as_listed"
	DoubtOtherAmount    Doubt = "other_amount"
	DoubtOtherPayment   Doubt = "other_payment"
	DoubtTwice          Doubt = "more_than_once"
	DoubtRepeat         Doubt = "repeat"
	DoubtUnknownName    Doubt = "unknown_name"
	DoubtUnknownPayment Doubt = "unknown_payment"
	DoubtUnreadable     Doubt = "unreadable"
	DoubtLookupFailed   Doubt = "lookup_failed"
	DoubtNoLookup       Doubt = "not_looked_up"
)

// Doubts lists them all.
var Doubts = []Doubt{
	DoubtNotFound, DoubtLookalike, DoubtNotAsListed, DoubtOtherAmount, DoubtOtherPayment, DoubtTwice, DoubtRepeat,
	DoubtUnknownName, DoubtUnknownPayment, DoubtUnreadable, DoubtLookupFailed, DoubtNoLookup,
}

// ReconciliationRow is a row of the list, or a finding, which has no Line.
type ReconciliationRow struct {
	ID               int64
	ReconciliationID uuid.UUID
	// Subject names a finding within its reconciliation.
	Subject string
	Line    int

	Key, RequestID, Account, Payment string
	Amount                           *int64
	Currency                         string
	At                               *time.Time
	// Made is set for a row of the provider's own export: the id of its effect, or of the payment whose effects it sums up.
	Made    string
	Reading RowReading `gorm:"serializer:json"`
	Search  RowSearch  `gorm:"serializer:json"`

	Judgement `gorm:"embedded"`

	// Draft is what an operation would be made of. It is kept only for a row that has none.
	Draft []byte `gorm:"-"`
	// SealedDraft is Draft as it is saved. The hooks keep the two in step.
	SealedDraft []byte `gorm:"column:draft"`
}

// RowReading is what kept a row from being read as a request to this provider, if anything did.
type RowReading struct {
	// Aside is set where the row is plainly about something else, and Doubt where that is not plain.
	Aside RowResult `json:"aside,omitempty"`
	Doubt Doubt     `json:"doubt,omitempty"`
	Why   string    `json:"why,omitempty"`
}

// RowSearch is what came of asking the provider about one row.
type RowSearch struct {
	Doubt Doubt  `json:"doubt,omitempty"`
	Why   string `json:"why,omitempty"`
	// Own effects carry the reference in its payload, and Near ones may be meant.
	Own  []string `json:"own,omitempty"`
	Near []string `json:"near,omitempty"`
	// Refusal is why the inbox would not make an operation of it.
	Refusal string `json:"refusal,omitempty"`
}

// Judgement is the part of a row that is drawn again whenever people decide something. Its JSON names are its columns.
type Judgement struct {
	Standing    Standing       `json:"standing"`
	Result      RowResult      `json:"result"`
	Doubt       Doubt          `json:"doubt"`
	Detail      string         `json:"detail"`
	ProviderID  string         `json:"provider_id"`
	OperationID *uuid.UUID     `json:"operation_id"`
	Lookalikes  []RowLookalike `json:"lookalikes" gorm:"serializer:json"`
	ConfirmedBy string         `json:"confirmed_by"`
	Proof       RowProof       `json:"proof" gorm:"serializer:json"`
	// NewKey is set if the row can become an operation, which would have this key.
	NewKey string `json:"new_key"`
}

// RowProof is the money behind a standing, and the decisions that bear on it.
type RowProof struct {
	// Asked and Paid have one amount for each currency.
	Asked []rules.Amount `json:"asked,omitempty"`
	Paid  []rules.Amount `json:"paid,omitempty"`
	// Basis stands for the facts that an explanation would rest on. It is empty if nothing can be explained.
	Basis string `json:"basis,omitempty"`
	// Decisions count, and Lapsed ones were made on other facts.
	Decisions []int64 `json:"decisions,omitempty"`
	Lapsed    []int64 `json:"lapsed,omitempty"`
}

// RowLookalike is an effect, an operation or another row that may be the same request as a row.
type RowLookalike struct {
	ID, Description string
	// Name is how people know it, and Basis stands for the facts that a confirmation would rest on.
	Name, Basis string     `json:",omitempty"`
	OperationID *uuid.UUID `json:",omitempty"`
	// Likely is set for the one lookalike of a row that has a like name, and its very payment and amount.
	Likely bool `json:",omitempty"`
	// Obstacle says why it cannot be confirmed, and Decision is the confirmation that stands in the way.
	Obstacle string `json:",omitempty"`
	Decision int64  `json:",omitempty"`
}

// Name is what people call the row.
func (r ReconciliationRow) Name() string {
	if name := cmp.Or(r.Key, r.RequestID, r.ProviderID); name != "" || r.Line == 0 {
		return cmp.Or(name, r.Account, "The provider")
	}
	return "No name"
}

func (r ReconciliationRow) place() string { return fmt.Sprintf("%s/%d", r.ReconciliationID, r.Line) }

// BeforeSave is GORM's hook.
func (r *ReconciliationRow) BeforeSave(tx *gorm.DB) error {
	if r.SealedDraft = nil; r.Draft != nil {
		r.SealedDraft = models.SealDraft(tx, r.place(), r.Draft)
	}
	return nil
}

// AfterFind is GORM's hook.
func (r *ReconciliationRow) AfterFind(tx *gorm.DB) (err error) {
	if r.SealedDraft != nil {
		r.Draft, err = models.OpenDraft(tx, r.place(), r.SealedDraft)
	}
	return err
}

// Addable reports whether the row can become an operation.
func (r ReconciliationRow) Addable() bool { return r.NewKey != "" && r.Draft != nil }
