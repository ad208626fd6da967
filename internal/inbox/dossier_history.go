package inbox

import (
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	eventsPerPage = 50
	// shownKind has a hand-over with a note count as one.
	shownKind = "CASE WHEN kind = 'owner' AND words <> '' THEN 'note' ELSE kind END"
)

// Timeline is a page of an operation's history, with what is known of the whole.
type Timeline struct {
	// Events are the newest first. HasEarlier is set if more of the kinds that were asked for come before them.
	Events     []models.Event
	HasEarlier bool
	// EventCounts, Attachments and Mentions cover all of the history.
	EventCounts map[models.EventKind]int
	Attachments []models.Attachment
	Mentions    []models.Mention
}

// readTimeline takes the events that come before one, which are of any kind if none is given.
func readTimeline(tx *gorm.DB, of models.Operation, before rules.Seq, kinds []models.EventKind) (t Timeline, err error) {
	if before <= 0 || before > of.Seq {
		before = of.Seq + 1
	}
	page := tx.Where("operation_id = ? AND seq < ?", of.ID, before).Order("seq DESC").Limit(eventsPerPage + 1)
	if len(kinds) > 0 {
		page = page.Where(shownKind+" IN ?", kinds)
	}
	if t.Events, err = models.All[models.Event](page); err != nil {
		return t, err
	}
	if t.HasEarlier = len(t.Events) > eventsPerPage; t.HasEarlier {
		t.Events = t.Events[:eventsPerPage]
	}
	type tally struct {
		Kind   models.EventKind
		Events int
	}
	tallies, err := models.All[tally](tx.Raw("SELECT "+shownKind+" AS kind, count(*) AS events FROM events WHERE operation_id = ? GROUP BY 1", of.ID))
	if err != nil {
		return t, err
	}
	t.EventCounts = map[models.EventKind]int{}
	for _, each := range tallies {
		t.EventCounts[each.Kind] = each.Events
	}
	if t.EventCounts[models.EventNote] > 0 {
		if t.Mentions, err = models.Mentions(tx, of.ID); err != nil {
			return t, err
		}
	}
	t.Attachments, err = models.Attachments(tx, of.ID)
	return t, err
}
