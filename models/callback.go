package models

import (
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
)

// CallbackStatus says how far a callback has got.
type CallbackStatus string

// The statuses of a callback.
const (
	CallbackWaiting   CallbackStatus = "waiting"
	CallbackDelivered CallbackStatus = "delivered"
	CallbackStopped   CallbackStatus = "stopped"
)

// Callback tells a workflow that its operation closed or reopened.
type Callback struct {
	ID          uuid.UUID
	OperationID uuid.UUID
	// Seq is that of the event that it tells of.
	Seq        rules.Seq
	CreatedAt  time.Time `gorm:"autoCreateTime:false"`
	State      rules.State
	Outcome    rules.Outcome
	ProviderID string
	Message    string

	Status CallbackStatus
	Tries  int
	NextAt time.Time
	// Failure says why it has not been delivered. It is empty until a try fails, and after one works.
	Failure string

	Operation *Operation `gorm:"belongsTo:true"`
}

// Path is the start of the addresses of its forms.
func (c Callback) Path() string { return "/callbacks/" + c.ID.String() }
