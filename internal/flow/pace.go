package flow

import (
	"cmp"
	"time"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
)

const (
	// After a stop, the rate starts at rampRate and doubles at each step until the ramp is over.
	rampRate   = 10
	rampStep   = 2 * time.Second
	RampLength = 5 * rampStep

	// A request counts against the rate until rateWindow after it has arrived, so that uneven delays cannot bunch
	// requests up. It has arrived when it is answered, or arrivalMargin after it was written to its connection.
	// Until either is known, it is given longestTransit to connect.
	rateWindow     = time.Second + time.Millisecond
	arrivalMargin  = 40 * time.Millisecond
	longestTransit = time.Second

	// usualWidth, without limits, stays under 100 requests a second where an answer takes 200 ms.
	usualWidth = 16
	// slowestAnswer is that at which background work still reaches a rate.
	slowestAnswer = 5 * time.Second
	// Widest is the highest Width.
	Widest = 1000
)

// pace is a destination's limits, as they stand for one visit.
type pace struct {
	rules.Limits
	rampFrom time.Time
	// lease is how long a place outlasts the last word of its replica.
	lease time.Duration
}

// rateAt is zero when there is no limit.
func (p pace) rateAt(at time.Time) int {
	since := max(at.Sub(p.rampFrom), 0)
	if since >= RampLength {
		return p.Rate
	}
	ramp := rampRate << (since / rampStep)
	if p.Rate > 0 {
		return min(ramp, p.Rate)
	}
	return ramp
}

// Width is how many operations background work takes on at once, to use all that the limits allow.
func Width(limits rules.Limits) int {
	if !limits.Any() {
		return usualWidth
	}
	forRate := limits.Rate * int(slowestAnswer/time.Second)
	// A few more than there are places stand ready, so that no place waits for a job to be fetched and read.
	forPlaces := limits.Concurrency + (limits.Concurrency+9)/10
	return min(cmp.Or(forRate, Widest), cmp.Or(forPlaces, Widest), Widest)
}

// Lanes returns the two of each destination.
func Lanes(config *config.Config) jobs.Widths {
	lanes := jobs.Widths{}
	for name, configured := range config.Destinations {
		width := Width(configured.Contract().Limits)
		lanes[jobs.To(name)], lanes[jobs.AheadTo(name)] = width, width
	}
	return lanes
}
