package ui

import (
	"context"
	"io"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/a-h/templ"
	"github.com/stretchr/testify/require"
)

// insideLayout returns the context that a page's body is rendered with.
func insideLayout(t *testing.T, page Page) context.Context {
	t.Helper()
	seen := make(chan context.Context, 1)
	body := templ.ComponentFunc(func(ctx context.Context, _ io.Writer) error {
		seen <- ctx
		return nil
	})
	require.NoError(t, Layout(page, body).Render(t.Context(), io.Discard))
	return <-seen
}

func TestRelativeTimesRoundDown(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC)
	ctx := insideLayout(t, Page{Now: now})

	for offset, want := range map[time.Duration]string{
		0:                               "just now",
		-59 * time.Second:               "just now",
		30 * time.Second:                "in under a minute",
		47*time.Minute + 59*time.Second: "in 47 min",
		-22 * time.Hour:                 "22 h ago",
		-47 * time.Hour:                 "47 h ago",
		-71 * time.Hour:                 "2 d ago",
	} {
		require.Equal(t, want, RelativeText(ctx, now.Add(offset)))
	}
}

func TestClockTimesFollowTheViewersCalendar(t *testing.T) {
	t.Parallel()
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	// The night before, the clocks went back.
	now := time.Date(2026, 10, 26, 0, 30, 0, 0, berlin).UTC()
	ctx := insideLayout(t, Page{Now: now, Zone: berlin})

	for utc, want := range map[string]string{
		"2026-10-26 09:03:00": "10:03",
		"2026-10-27 07:51:00": "08:51 tomorrow",
		"2026-10-24 22:10:00": "00:10 yesterday",
		"2026-10-20 08:03:00": "Tuesday 10:03",
		"2026-10-19 08:03:00": "19 Oct, 10:03",
		"2026-10-29 09:03:00": "Thu 29 Oct, 10:03",
		"2025-12-03 09:03:00": "3 Dec 2025, 10:03",
	} {
		at, err := time.Parse(time.DateTime, utc)
		require.NoError(t, err)
		require.Equal(t, want, ClockText(ctx, at))
	}
	require.Equal(t, "23:30 UTC", ClockText(insideLayout(t, Page{Now: now}), now))
}
