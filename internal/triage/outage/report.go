package outage

import (
	"slices"

	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Summary is an outage with its operations as they are now.
type Summary struct {
	models.Outage
	OwnerName string
	// Open is what is still at stake; All adds the operations that have closed.
	Open, All          models.UnknownMoney `gorm:"-"`
	ByState, ByOutcome []models.Tally      `gorm:"-"`
	// OpenByOutcome divides Open.
	OpenByOutcome []models.Tally `gorm:"-"`
}

// Resolved is how many of its operations have closed as refunded or done.
func (o Summary) Resolved() int64 {
	return countWhere(o.ByState, func(f models.Filter) bool { return f.State == rules.Resolved })
}

// CountOf is how many of its operations have the outcome, open or closed.
func (o Summary) CountOf(outcome rules.Outcome) int64 {
	return countWhere(o.ByOutcome, func(f models.Filter) bool { return f.Outcome == outcome })
}

func countWhere(tallies []models.Tally, matches func(models.Filter) bool) int64 {
	for _, tally := range tallies {
		if matches(tally.Filter) {
			return tally.Count
		}
	}
	return 0
}

// Report is all that is known of one outage.
type Report struct {
	Summary
	// Done is the part of All that is resolved, and Unknown the part, open or excluded, that may or may not have been paid.
	Done, Unknown models.UnknownMoney
	// Otherwise has a part for each other state that some have closed in. With Open and Done, they add up to All.
	Otherwise []models.UnknownMoney
	// AtDestination is all of the destination's open work, in this outage or not.
	AtDestination models.Tally
	// Others are the destination's other outages that are open.
	Others []models.Outage
	// Notes are newest first.
	Notes []models.OutageNote
}

// List returns one page, the open outages first and then the latest, and whether more follow.
func List(db *gorm.DB, skip, size int) (outages []Summary, more bool, err error) {
	err = db.Transaction(func(tx *gorm.DB) error {
		err := outageSummaries(tx).Order("cleared_at IS NOT NULL, last_at DESC, id DESC").Offset(skip).Limit(size + 1).Find(&outages).Error
		if err != nil {
			return err
		}
		if more = len(outages) > size; more {
			outages = outages[:size]
		}
		for i := range outages {
			if err := outages[i].readOperations(tx); err != nil {
				return err
			}
		}
		return nil
	}, models.OneSnapshot)
	return outages, more, err
}

// Read returns an outage's report, or ErrNotFound.
func Read(db *gorm.DB, id int64) (Report, error) {
	var r Report
	err := db.Transaction(func(tx *gorm.DB) (err error) {
		if r.Summary, err = models.One[Summary](outageSummaries(tx).Where("id = ?", id)); err != nil {
			return err
		}
		if err := r.readOperations(tx); err != nil {
			return err
		}
		if err := r.Done.Read(tx, models.Filter{Tab: models.TabAll, Outage: id, State: rules.Resolved}); err != nil {
			return err
		}
		if err := r.Unknown.Read(tx, models.Filter{Tab: models.TabAll, Outage: id, Outcome: rules.Unknown}); err != nil {
			return err
		}
		for _, tally := range r.ByState {
			if state := tally.Filter.State; state.Closed() && state != rules.Resolved {
				var part models.UnknownMoney
				if err := part.Read(tx, tally.Filter); err != nil {
					return err
				}
				r.Otherwise = append(r.Otherwise, part)
			}
		}
		r.AtDestination.Filter = models.Filter{Destination: r.Destination}
		if err := r.AtDestination.Filter.Apply(tx).Count(&r.AtDestination.Count).Error; err != nil {
			return err
		}
		err = tx.Where("destination = ? AND cleared_at IS NULL AND id <> ?", r.Destination, id).Order("last_at DESC").Find(&r.Others).Error
		if err != nil {
			return err
		}
		return tx.Where("outage_id = ?", id).Order("id DESC").Find(&r.Notes).Error
	}, models.OneSnapshot)
	return r, err
}

func outageSummaries(tx *gorm.DB) *gorm.DB {
	return tx.Table("outages").Select("outages.*, (SELECT name FROM users WHERE users.id = owner_id) AS owner_name")
}

func (o *Summary) readOperations(tx *gorm.DB) error {
	if err := o.Open.Read(tx, models.Filter{Outage: o.ID}); err != nil {
		return err
	}
	if err := o.All.Read(tx, models.Filter{Tab: models.TabAll, Outage: o.ID}); err != nil {
		return err
	}
	return o.readBreakdown(tx)
}

func (o *Summary) readBreakdown(tx *gorm.DB) error {
	var groups []struct {
		State   rules.State
		Outcome rules.Outcome
		Count   int64
	}
	err := o.All.Filter.Apply(tx).Select("state, outcome, count(*)").Group("state, outcome").Scan(&groups).Error
	states, outcomes, open := map[rules.State]int64{}, map[rules.Outcome]int64{}, map[rules.Outcome]int64{}
	for _, group := range groups {
		states[group.State] += group.Count
		outcomes[group.Outcome] += group.Count
		if !group.State.Closed() {
			open[group.Outcome] += group.Count
		}
	}
	for _, state := range rules.States() {
		o.ByState = append(o.ByState, models.Tally{Filter: models.Filter{Tab: models.TabAll, Outage: o.ID, State: state}, Count: states[state]})
	}
	for _, outcome := range rules.Outcomes() {
		o.ByOutcome = append(o.ByOutcome, models.Tally{Filter: models.Filter{Tab: models.TabAll, Outage: o.ID, Outcome: outcome}, Count: outcomes[outcome]})
		o.OpenByOutcome = append(o.OpenByOutcome, models.Tally{Filter: models.Filter{Outage: o.ID, Outcome: outcome}, Count: open[outcome]})
	}
	empty := func(tally models.Tally) bool { return tally.Count == 0 }
	o.ByState, o.ByOutcome = slices.DeleteFunc(o.ByState, empty), slices.DeleteFunc(o.ByOutcome, empty)
	o.OpenByOutcome = slices.DeleteFunc(o.OpenByOutcome, empty)
	return err
}
