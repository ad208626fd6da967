package demo

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/models"
)

// survivesItsOutage runs the jobs by hand, so the demo must not be serving.
func survivesItsOutage(t *testing.T, demo *Demo) {
	s, db, events := &stage{Demo: demo, ctx: t.Context()}, demo.database.Gorm, demo.eventsFromNow()
	demo.clock.hold(time.Now())
	pass := func(d time.Duration) {
		require.NoError(t, events.forward(t.Context()))
		require.NoError(t, s.runJobsUntil(demo.clock.now().Add(d)))
		require.NoError(t, demo.app.Queue.RunPeriodic(t.Context()))
	}
	resolved := func() map[string]int {
		var destinations []string
		require.NoError(t, db.Model(&models.Operation{}).Where("key LIKE 'request-5%' AND state = ?", rules.Resolved).
			Pluck("destination", &destinations).Error)
		counts := map[string]int{}
		for _, destination := range destinations {
			counts[destination]++
		}
		return counts
	}
	heldBefore := len(demo.holdings())

	require.NoError(t, demo.outage.Start(t.Context()))
	require.NoError(t, demo.outage.Start(t.Context()), "a second press sends nothing more")
	pass(time.Minute)
	require.Empty(t, resolved())
	require.Greater(t, len(demo.holdings()), heldBefore, "some calls took effect unseen")

	demo.outage.End()
	pass(15 * time.Minute)
	require.Equal(t, map[string]int{"couriers": burstCourierJobs, "stripe": burstRefunds / 3}, resolved(), "with nobody's help")

	var open []models.Outage
	require.NoError(t, db.Where("cleared_at IS NULL").Find(&open).Error)
	actor := actorOf(t, demo, support)
	for _, outage := range open {
		retry, err := demo.app.Batches.Preview(t.Context(), actor,
			batch.Request{Action: models.BatchRetry, Selection: models.Selection{Filter: models.Filter{Outage: outage.ID}}})
		require.NoError(t, err)
		require.NoError(t, demo.app.Batches.Confirm(t.Context(), retry.ID, actor))
		pass(5 * time.Minute)
	}
	require.Equal(t, map[string]int{"couriers": burstCourierJobs, "stripe": burstRefunds}, resolved())
	held := heldOnceEach(t, demo)
	for i := range burstRefunds {
		require.Contains(t, held, fmt.Sprintf("request-%d:refund", firstBurstRequest+i))
	}
	for i := range burstCourierJobs {
		require.Contains(t, held, fmt.Sprintf("request-%d:book-courier", firstBurstRequest+burstRefunds+i))
	}
	stillOpen, err := models.CountOpenOutages(db)
	require.NoError(t, err)
	require.Zero(t, stillOpen)
}
