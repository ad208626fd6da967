package jobs

import (
	"time"

	"github.com/google/uuid"
)

// Recheck checks an operation of whose effects another's check has shown something new. Running it twice is harmless.
type Recheck struct {
	Operation uuid.UUID `json:"operation"`
	// Since is when that was seen. Any check that began later will do.
	Since    time.Time `json:"since"`
	Failures int       `json:"failures,omitempty"`
}

// Kind names the job in River's table.
func (Recheck) Kind() string { return "recheck" }
