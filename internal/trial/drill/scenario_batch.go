package drill

import (
	"time"

	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/models"
)

const batchSize = 5

// batchAfterAnOutage leaves calls of which some arrived and some did not, and nobody knows which.
func batchAfterAnOutage(s *scene) {
	var selection models.Selection
	for i := range batchSize {
		o := s.operation()
		s.tap.set(plan{rest: []Fault{LoseRequest, LoseReply, LoseRequest, BadGateway, LoseRequest}[i], reads: Unavailable})
		o.report(o.call())
		selection.IDs = append(selection.IDs, o.id)
	}
	s.tap.heal()
	s.skip(s.showsWithin() + time.Second)
	if s.contract.Lookup.Available {
		s.runBatch(models.BatchCheck, selection)
	}
	s.runBatch(models.BatchRetry, selection)
	s.leaveAlone()
	s.find(Passed, "Of %d calls, two had arrived. A batch sent the others.", batchSize)
}

func (s *scene) runBatch(action models.BatchAction, selection models.Selection) {
	if !s.must(nil) {
		return
	}
	started, err := s.app.Batches.Preview(s.ctx, s.staff.owner, batch.Request{Action: action, Selection: selection, Reason: "Drill"})
	if !s.must(err) {
		return
	}
	leave := func(status models.BatchStatus) {
		s.runUntil(batch.PreviewLife/2, func() bool {
			row, err := models.BatchByID(s.database.Gorm.WithContext(s.ctx), started.ID)
			return !s.must(err) || row.Status != status
		})
	}
	leave(models.BatchPreparing)
	// A batch that would do nothing is refused, and its operations are judged as they stand.
	if err := s.app.Batches.Confirm(s.ctx, started.ID, s.staff.owner); s.must(unlessRefused(err)) {
		leave(models.BatchRunning)
	}
}
