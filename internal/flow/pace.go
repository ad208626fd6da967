package flow

import (
	"time"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	// After a stop, the rate starts at rampRate and doubles at each step until the ramp is over.
	rampRate   = 10
	rampStep   = 2 * time.Second
	RampLength = 5 * rampStep

	// A request counts against the rate until rateWindow after it has arrived. That is when it
	// ends, or longestTransit after its start if sooner, so that uneven delays cannot bunch requests up.
	rateWindow     = time.Second + time.Millisecond
	longestTransit = time.Second
	// Turns are a tenth further apart than the rate needs, so that a job seldom finds its turn taken.
	turnWindow = rateWindow * 11 / 10

	// How long a call will keep its place is guessed from the youngest one, within these bounds.
	shortestCall = 50 * time.Millisecond
	longestCall  = 2 * time.Second
)

// pace is the arithmetic of a destination's limits.
type pace struct {
	rules.Limits
	rampFrom time.Time
	// lease is how long a place outlasts the start of its last request, should its replica die.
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

// roomFor is the first moment at which the rate has room for that many requests.
func (p pace) roomFor(requests int, taken map[models.SlotKind][]time.Time, now time.Time) time.Time {
	rate, freeAt := p.rateAt(now), taken[models.SlotRate]
	if mayStay := max(rate-requests, 0); rate > 0 && len(freeAt) > mayStay {
		return freeAt[mayStay]
	}
	return now
}

// placeGap is how often a place is likely to come free. It is zero if one is free now.
func (p pace) placeGap(taken map[models.SlotKind][]time.Time, now time.Time) time.Duration {
	freeAt := taken[models.SlotConcurrency]
	if p.Concurrency == 0 || len(freeAt) < p.Concurrency {
		return 0
	}
	age := now.Sub(freeAt[0].Add(-p.lease))
	return min(max(2*age, shortestCall), longestCall) / time.Duration(p.Concurrency)
}

// joinLine gives a job a turn of its own, so that a backlog wakes one job at a time instead of all together.
func (p pace) joinLine(gate *models.Gate, earliest time.Time, requests int, gap time.Duration) time.Time {
	turn := earliest
	if gate.NextTurn != nil {
		turn = rules.Latest(turn, *gate.NextTurn)
	}
	turn = turn.Truncate(time.Microsecond)
	if rate := p.rateAt(turn); rate > 0 {
		gap = max(gap, turnWindow*time.Duration(requests)/time.Duration(rate))
	}
	gate.NextTurn = new(turn.Add(gap))
	return turn
}
