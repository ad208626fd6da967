package jobs

import (
	"github.com/google/uuid"
)

// GatherNotices looks for silent workflows, and turns the notices that are due into alerts.
type GatherNotices struct{}

// Kind names the job in River's table.
func (GatherNotices) Kind() string { return "gather_notices" }

// DeliverAlerts tries the alerts and the broken routes that are due.
type DeliverAlerts struct{}

// Kind names the job in River's table.
func (DeliverAlerts) Kind() string { return "deliver_alerts" }

// PruneAlerts deletes old alerts and notices.
type PruneAlerts struct{}

// Kind names the job in River's table.
func (PruneAlerts) Kind() string { return "prune_alerts" }

// CallBack delivers those of an operation's callbacks that are due, in order.
type CallBack struct {
	Operation uuid.UUID `json:"operation"`
}

// Kind names the job in River's table.
func (CallBack) Kind() string { return "call_back" }

// SweepCallbacks replaces the CallBack jobs that died with their replica.
type SweepCallbacks struct{}

// Kind names the job in River's table.
func (SweepCallbacks) Kind() string { return "sweep_callbacks" }
