package inbox

import (
	"slices"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// schedule makes sure that a job will ask the rules again by the time that they name.
func (c *change) schedule() error {
	wake := c.Verdict.WakeAt.Truncate(time.Microsecond)
	if wake.IsZero() {
		c.WakeAt = nil
		return nil
	}
	if wake.Before(c.Verdict.WakeAt) {
		wake = wake.Add(time.Microsecond)
	}
	wake = rules.Latest(wake, c.now)
	// The sweeper watches attempts that are out, which spares a send that works any job.
	if c.State == rules.InFlight {
		c.WakeAt = &wake
		return nil
	}
	wake = rules.Latest(wake, c.turn)
	if saved := c.Saved.WakeAt; saved != nil && c.Saved.State != rules.InFlight && !saved.Equal(c.by.wake) && !saved.After(wake) {
		return nil
	}
	c.WakeAt = &wake
	return c.inbox.queue.Add(c.tx, jobs.Advance{Operation: c.ID, Wake: wake}, jobs.To(c.Destination), wake)
}

// nudgeSteps has the rules asked again for the steps that wait for this one, and for the operation that it compensates.
func (c *change) nudgeSteps() error {
	if c.ParentID != nil && !c.IsNew() && (c.State != c.Saved.State || c.Outcome != c.Saved.Outcome) {
		if err := c.nudge(models.Operation{ID: *c.ParentID}); err != nil {
			return err
		}
	}
	// An undo is needless once its effect has ended, and a cancel futile once that is finished.
	// Any other is left alone, or a job would race the approver for its first send.
	ended := slices.ContainsFunc(c.Verdict.Effects, func(e rules.KnownEffect) bool { return !e.Live() })
	if c.HasNews() && slices.ContainsFunc(c.Verdict.Unfinished, func(f rules.Followup) bool { return ended || f.Outcome == rules.NotApplied }) {
		if err := c.nudgeAll(c.tx.Model(&models.Operation{}).Where("parent_id = ? AND closed_at IS NULL", c.ID)); err != nil {
			return err
		}
	}
	if !c.bearsOnLaterSteps() {
		return nil
	}
	return c.nudgeAll(c.laterSteps())
}

func (c *change) nudgeAll(query *gorm.DB) error {
	var operations []models.Operation
	if err := query.Select("id", "destination").Find(&operations).Error; err != nil {
		return err
	}
	for _, operation := range operations {
		if err := c.nudge(operation); err != nil {
			return err
		}
	}
	return nil
}

func (c *change) nudge(operation models.Operation) error {
	return c.inbox.queue.Add(c.tx, jobs.Advance{Operation: operation.ID}, jobs.To(operation.Destination), c.now)
}

func (c *change) bearsOnLaterSteps() bool {
	appliedOrNoLonger := (c.Outcome == rules.Applied) != (c.Saved.Outcome == rules.Applied)
	arrivedStuck := c.IsNew() && c.State == rules.InReview && len(c.AfterKeys) > 0
	return c.closedOrReopened() || appliedOrNoLonger || arrivedStuck
}

// laterSteps selects the steps that a change of this one bears on. Being resolved for the first
// time frees only the next ones, and nudging all the rest at each step would be quadratic.
func (c *change) laterSteps() *gorm.DB {
	if c.State == rules.Resolved && c.Saved.Outcome != rules.Applied && !c.Saved.State.Closed() {
		return models.Relatives(c.tx, c.ID, models.ByEarlierStep, []string{c.Key}).Where("closed_at IS NULL")
	}
	return models.StepsHeldBy(c.tx, c.Key)
}
