package demo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"recovery-inbox/internal/rules"
)

const (
	day = 24 * time.Hour
	// periodicGap is how long brief scenes go without the periodic jobs.
	periodicGap = 12 * time.Hour
)

// stories say what happened to some operations, and how long ago.
var stories = []func(*stage){
	history, lostCalls, otherProviders, holds, paymentToRefund, providerAnswers, approvals, fieldService, closedWork,
	couriersRecoveredByThemselves, refundsLeftByAnOutage, refundFailedDaysLater, workflowPaused,
	policies, leadIntakes, repairs, toldByTheErrorTrigger, unreadableReport, deadlines, neverReachedTheInbox,
}

// stage plays the scenes of all stories in the order of their times.
type stage struct {
	*Demo
	ctx    context.Context
	actors map[person]rules.Actor
	scenes []scene
	// asked holds a row for each refund that a customer has asked for.
	asked [][]string
	// present is when the demo started.
	present time.Time
	// err is the first failure. It ends the play, which lets stories read without error handling.
	err error
}

type scene struct {
	ago  time.Duration
	play func()
	// brief is set where periodic jobs need not run first. They would take most of the history's time.
	brief bool
}

// ago adds a scene that took place this long before the demo started.
func (s *stage) ago(ago time.Duration, play func()) {
	s.scenes = append(s.scenes, scene{ago: ago, play: play})
}

func (s *stage) must(doing string, err error) {
	if s.err == nil && err != nil {
		s.err = fmt.Errorf("%s: %w", doing, err)
	}
}

func (d *Demo) fill(ctx context.Context) error {
	s := &stage{Demo: d, ctx: ctx, actors: map[person]rules.Actor{}, present: d.clock.now().Truncate(time.Second)}
	for _, tell := range stories {
		tell(s)
	}
	slices.SortStableFunc(s.scenes, func(a, b scene) int { return cmp.Compare(b.ago, a.ago) })

	d.clock.hold(s.present.Add(-s.scenes[0].ago - day))
	defer d.clock.release()
	s.must("adding users", s.hire())
	// The last scene is the present, for the jobs that are due by then.
	s.ago(0, func() { d.requests = s.asked })
	var periodicAt time.Time
	for _, scene := range s.scenes {
		moment := s.present.Add(-scene.ago)
		s.must("running jobs", s.runJobsUntil(moment))
		if !scene.brief || moment.Sub(periodicAt) >= periodicGap {
			s.must("running jobs", s.app.Queue.RunPeriodic(ctx))
			periodicAt = moment
		}
		if s.err != nil {
			break
		}
		scene.play()
	}
	return s.err
}

// runJobsUntil moves the clock to a moment, and on the way runs each job at its time.
func (s *stage) runJobsUntil(moment time.Time) error {
	// A job that waits for room at a provider would wait for ever while the clock is held.
	s.app.Queue.SleepBySkipping(func(wait time.Duration) { s.clock.hold(s.clock.now().Add(wait)) })
	defer s.app.Queue.SleepBySkipping(nil)
	for {
		due, err := s.app.Queue.NextDue(s.ctx)
		if err != nil {
			return err
		}
		if due.IsZero() || due.After(moment) {
			s.clock.hold(moment)
			return nil
		}
		if due.After(s.clock.now()) {
			s.clock.hold(due)
		}
		if _, err := s.app.Queue.RunNext(s.ctx); err != nil {
			return err
		}
	}
}

// clock tells the real time unless it is held at a moment.
type clock struct{ held atomic.Pointer[time.Time] }

func (c *clock) now() time.Time {
	if held := c.held.Load(); held != nil {
		return *held
	}
	return time.Now()
}

func (c *clock) hold(at time.Time) { c.held.Store(&at) }

func (c *clock) release() { c.held.Store(nil) }
