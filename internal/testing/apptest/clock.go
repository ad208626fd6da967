package apptest

import (
	"time"

	"github.com/stretchr/testify/require"
)

// mostJobsAtOnce turns jobs that feed each other for ever into a failure.
const mostJobsAtOnce = 5000

// Now is the time of the inbox and of the provider. It starts at 10:00 UTC on 1 December 2026.
func (a *App) Now() time.Time {
	return time.Date(2026, time.December, 1, 10, 0, 0, 0, time.UTC).Add(time.Duration(a.elapsed.Load()))
}

// Skip moves the clock and runs nothing, as if the inbox were down meanwhile.
func (a *App) Skip(d time.Duration) { a.elapsed.Add(int64(d)) }

// Work runs the periodic jobs and every job that is due, including those that they add.
func (a *App) Work() {
	a.t.Helper()
	require.NoError(a.t, a.Queue.RunPeriodic(a.t.Context()))
	for range mostJobsAtOnce {
		ran, err := a.Queue.RunNext(a.t.Context())
		require.NoError(a.t, err)
		if !ran {
			return
		}
	}
	require.Fail(a.t, "jobs keep adding jobs that are due at once")
}

// Advance moves the clock, and stops to Work at its start, at each job's time and at its end.
func (a *App) Advance(d time.Duration) {
	a.t.Helper()
	end := a.Now().Add(d)
	for a.Work(); a.Now().Before(end); a.Work() {
		next, err := a.Queue.NextDue(a.t.Context())
		require.NoError(a.t, err)
		if next.IsZero() || next.After(end) {
			next = end
		}
		a.Skip(next.Sub(a.Now()))
	}
}
