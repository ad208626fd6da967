package decide

import (
	"cmp"
	"errors"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Flow is what stops or slows the calls for an operation.
type Flow struct {
	// Pauses holds those in force, of its destination and of its workflow.
	Pauses []models.Pause
	// Gate is its destination's. AccountGate is zero unless its account has one.
	Gate, AccountGate models.Gate
	// RampFrom is when the last stop ended.
	RampFrom time.Time
	// Suspected is set while it is open whether the database has lost data.
	Suspected bool
	// Line is where its job stands. Only its page reads that.
	Line jobs.Line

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

// NextAt is when the job for the verdict's next task is due. It runs later if it stands in a Line.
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
		Gate: stops.Gate, AccountGate: stops.AccountGate, RampFrom: stops.EndedAt, Suspected: stops.Suspected || stops.Loss != "",
		restore: stops.Restore, aside: aside, unread: c.Flow.unread,
	}
	c.surroundings.Flow = rules.Flow{}
	if busy := stops.Gate.BusyUntil; busy != nil {
		c.surroundings.Flow.BusyUntil = *busy
	}
	if !probing {
		c.surroundings.Flow.SuspendedFor = cmp.Or(stops.AccountGate.SuspendedFor, stops.Gate.SuspendedFor)
	}
	c.noteReports(stops)
	c.notePauses(stops.Pauses)
}

// unread is shown as the problem of a revision that is Unread.
const unread = "no server with the current settings has read it yet"

// AwaitsReading reports whether its payload is as a replica that stood aside saved it.
func (c *Case) AwaitsReading() bool { return c.Revision().Unread }

// IsUnjudged reports whether this replica must leave its verdict as it was saved.
func (c *Case) IsUnjudged() bool { return c.Flow.aside != "" || c.AwaitsReading() }

// unjudged replaces a verdict that this replica may not give by the one that was saved, and allows nothing.
func (c *Case) unjudged(verdict rules.Verdict) rules.Verdict {
	refusal := rules.Permission{Obstacle: rules.IsPaused, Reason: rules.AwaitsReplica}
	if c.Flow.aside != "" {
		refusal.Reason = rules.LeftToAnother{Fault: c.Flow.aside}
	}
	saved := rules.Verdict{
		State: c.Saved.State, Outcome: c.Saved.Outcome, Version: verdict.Version, Basis: verdict.Basis, Effects: verdict.Effects,
		Evidence: rules.Evidence{Withheld: refusal.Reason},
		Send:     refusal, Claim: refusal, Wait: refusal,
		Actions: map[rules.Action]rules.Permission{},
	}
	if c.IsNew() {
		saved.State, saved.Outcome = rules.Queued, rules.NotSent
	}
	if c.hasForgotten() && saved.Outcome.WithoutEffect() && verdict.Outcome == rules.Unknown {
		saved.Outcome = rules.Unknown
	}
	if saved.State.Closed() && saved.State == verdict.State && saved.Outcome == verdict.Outcome {
		saved.Evidence = verdict.Evidence
	}
	for action, permission := range verdict.Actions {
		if saved.Actions[action] = refusal; permission.Obstacle == rules.Irrelevant || permission.Obstacle == rules.WrongRole {
			saved.Actions[action] = permission
		}
	}
	return saved
}

// keepUnjudged saves what was added, with the state as it was, and has a current replica ask the rules.
func (c *Change) keepUnjudged() Writes {
	if !c.HasNews() {
		return Writes{}
	}
	if c.IsNew() {
		// Other settings were published after the heartbeat that let this replica describe it.
		if revision := c.Revision(); !c.AwaitsReading() {
			revision.Unread, revision.Problem = true, unread
			c.observe(c.event("revision:unread"))
			c.AddRevision(revision)
		}
		c.reconsider()
		c.copyVerdict()
	}
	c.writes.Nudge(c.Operation)
	return c.writes
}

// ReadAtLast describes the bytes that await reading, under the same key. It comes before the locks, since it names the payment.
func (c *Case) ReadAtLast(now time.Time) error {
	if c.Erased() || c.Flow.aside != "" {
		return nil
	}
	saved := c.Revision()
	c.AddEvent(c.event("revision:read"), now)
	err := c.revise(proposedRevision{payload: c.Request().Payload, digest: saved.Digest, currency: saved.Currency, reported: saved.Reported, sameKey: true})
	// It has been accepted, so what would have been refused waits for a repair.
	if fault, refused := errors.AsType[*FieldError](err); refused {
		saved.Unread, saved.Problem = false, fault.Error()
		c.AddRevision(saved)
		return nil
	}
	return err
}
