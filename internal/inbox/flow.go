package inbox

import (
	"slices"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Flow is what stops or slows the calls for an operation.
type Flow struct {
	// Pauses holds those in force, of its destination and of its workflow.
	Pauses []models.Pause
	Gate   models.Gate
	// rampFrom is when the last stop ended.
	rampFrom time.Time
	// restore is the last one, or zero.
	restore models.Restore
	// suspected is set while it is open whether the database has lost data.
	suspected bool
	// aside says why this replica may not judge the operation. It is empty if it may.
	aside string
	// found holds the replica's last commits, if the database has them.
	found  []models.Commit
	unread unreadReports
	// unreadable holds the quarantine's reports with the operation's key.
	unreadable []uuid.UUID
}

// Stopped reports whether nothing is sent until a person or another replica acts.
func (f Flow) Stopped() bool {
	return len(f.Pauses) > 0 || f.restore.Unfinished() || f.suspected || f.aside != "" || f.unread.nearby
}

// NextAt is when the verdict's next task runs: at its time, or at the operation's turn if it waits in line.
func (c *Case) NextAt() time.Time {
	if c.WakeAt == nil {
		return c.Verdict.Next.At
	}
	return rules.Latest(c.Verdict.Next.At, *c.WakeAt)
}

// surveyFlow reads twice if the operation is stopped. Under the lock, a change that leaves it
// without a job is sure to be committed before the waking that follows the stop's end.
func (c *Case) surveyFlow(tx *gorm.DB, now time.Time) error {
	if err := c.readFlow(tx, now); err != nil {
		return err
	}
	if c.Flow.Stopped() || c.Flow.Gate.Suspended() {
		if err := models.ShareFlow(tx); err != nil {
			return err
		}
		if err := c.readFlow(tx, now); err != nil {
			return err
		}
	}
	return c.surveyRestore(tx, now)
}

func (c *Case) readFlow(tx *gorm.DB, now time.Time) error {
	own := c.inbox.replica.standing()
	if !isChanging(tx.Statement.Context) {
		own.Beats, own.Commits = 0, nil
	}
	stops, err := models.StopsOver(tx, c.Operation, c.pausesMatterSince(now), own.Memory)
	if err != nil {
		return err
	}
	gate := stops.Gate
	c.Flow, c.surroundings.Flow = Flow{Gate: gate, restore: stops.Restore, unread: c.Flow.unread}, rules.Flow{}
	c.noteReports(stops)
	c.noteFooting(own, stops.Footing)
	if gate.BusyUntil != nil {
		c.surroundings.Flow.BusyUntil, c.Flow.rampFrom = *gate.BusyUntil, *gate.BusyUntil
	}
	if gate.ReleasedAt != nil {
		c.Flow.rampFrom = rules.Latest(c.Flow.rampFrom, *gate.ReleasedAt)
	}
	if !isProbe(tx.Statement.Context) {
		c.surroundings.Flow.SuspendedFor = gate.SuspendedFor
	}
	c.notePauses(stops.Pauses)
	return nil
}

func (c *Case) noteFooting(own standing, footing models.Footing) {
	if own.demands.Fsync && footing.WithoutFsync {
		own.fault = models.FaultFsync
	}
	c.Flow.suspected, c.Flow.aside = footing.Suspected || footing.Loss != "", own.whyAside(c.Destination, footing.Current)
	if footing.Loss == "" {
		c.Flow.found = own.Commits
	}
}

func (c *Case) pausesMatterSince(now time.Time) time.Time {
	return slices.MinFunc([]time.Time{c.CreatedAt, now.Add(-rampLength)}, time.Time.Compare)
}

func (c *Case) notePauses(pauses []models.Pause) {
	var stops rules.Reasons
	c.Flow.Pauses, c.surroundings.Flow.Pauses = nil, nil
	for _, pause := range pauses {
		span := rules.Span{From: pause.PausedAt}
		if pause.ResumedAt == nil {
			c.Flow.Pauses = append(c.Flow.Pauses, pause)
			stops = append(stops, rules.PausedBy{Person: pause.PausedBy, Scope: string(pause.Scope), Name: pause.Name, Words: pause.Reason})
		} else {
			span.Until, c.Flow.rampFrom = *pause.ResumedAt, rules.Latest(c.Flow.rampFrom, *pause.ResumedAt)
		}
		c.surroundings.Flow.Pauses = append(c.surroundings.Flow.Pauses, span)
	}
	if c.Flow.restore.Unfinished() {
		stops = append(stops, rules.RestoreUnfinished)
	}
	if c.Flow.suspected {
		stops = append(stops, rules.LossSuspected)
	}
	if c.Flow.aside != "" {
		stops = append(stops, rules.LeftToAnother{Fault: c.Flow.aside})
	}
	c.surroundings.Paused = stops
}
