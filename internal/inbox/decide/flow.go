package decide

import (
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Flow is what stops or slows the calls for an operation.
type Flow struct {
	// Pauses holds those in force, of its destination and of its workflow.
	Pauses []models.Pause
	Gate   models.Gate
	// RampFrom is when the last stop ended.
	RampFrom time.Time
	// Suspected is set while it is open whether the database has lost data.
	Suspected bool

	// restore is the last one, or zero.
	restore models.Restore
	// aside says why this replica may not judge the operation. It is empty if it may.
	aside  string
	unread unreadReports
	// unreadable holds the quarantine's reports with the operation's key.
	unreadable []uuid.UUID
}

// Stopped reports whether nothing is sent until a person or another replica acts.
func (f Flow) Stopped() bool {
	return len(f.Pauses) > 0 || f.restore.Unfinished() || f.Suspected || f.aside != "" || f.unread.nearby
}

// NextAt is when the verdict's next task runs: at its time, or at the operation's turn if it waits in line.
func (c *Case) NextAt() time.Time {
	if c.WakeAt == nil {
		return c.Verdict.Next.At
	}
	return rules.Latest(c.Verdict.Next.At, *c.WakeAt)
}

func (c *Case) notePauses(pauses []models.Pause) {
	var stops rules.Reasons
	for _, pause := range pauses {
		span := rules.Span{From: pause.PausedAt}
		if pause.ResumedAt == nil {
			c.Flow.Pauses = append(c.Flow.Pauses, pause)
			stops = append(stops, rules.PausedBy{Person: pause.PausedBy, Scope: string(pause.Scope), Name: pause.Name, Words: pause.Reason})
		} else {
			span.Until = *pause.ResumedAt
		}
		c.surroundings.Flow.Pauses = append(c.surroundings.Flow.Pauses, span)
	}
	if c.Flow.restore.Unfinished() {
		stops = append(stops, rules.RestoreUnfinished)
	}
	if c.Flow.Suspected {
		stops = append(stops, rules.LossSuspected)
	}
	if c.Flow.aside != "" {
		stops = append(stops, rules.LeftToAnother{Fault: c.Flow.aside})
	}
	c.surroundings.Paused = stops
}

// NoteStops takes in what stops the operation's calls. Aside says why this replica may not judge it, if it may not.
// A probe is the one try that a suspension lets through.
func (c *Case) NoteStops(stops models.Stops, aside string, probing bool) {
	c.Flow = Flow{
		Gate: stops.Gate, RampFrom: stops.EndedAt, Suspected: stops.Suspected || stops.Loss != "",
		restore: stops.Restore, aside: aside, unread: c.Flow.unread,
	}
	c.surroundings.Flow = rules.Flow{}
	if busy := stops.Gate.BusyUntil; busy != nil {
		c.surroundings.Flow.BusyUntil = *busy
	}
	if !probing {
		c.surroundings.Flow.SuspendedFor = stops.Gate.SuspendedFor
	}
	c.noteReports(stops)
	c.notePauses(stops.Pauses)
}
