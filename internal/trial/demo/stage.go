package demo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"recovery-inbox/internal/rules"
)

const (
	day = 24 * time.Hour
	// periodicGap is how long brief scenes go without the periodic jobs.
	periodicGap = 12 * time.Hour
)

// A story says what happened to an operation or two, and how long ago.
type story func(*stage)

var stories = slices.Concat(lostCalls, holds, providerAnswers, approvals, fieldService, closedWork, outages, policies, leadIntakes, repairs, intakes, deadlines, lastMonth)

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
	clock := d.clock
	s := &stage{Demo: d, ctx: ctx, actors: map[person]rules.Actor{}, present: clock.now().Truncate(time.Second)}
	history(s)
	for _, tell := range stories {
		tell(s)
	}
	slices.SortStableFunc(s.scenes, func(a, b scene) int { return cmp.Compare(b.ago, a.ago) })

	present := s.present
	var periodicAt time.Time
	clock.hold(present.Add(-s.scenes[0].ago - day))
	defer clock.release()
	s.must("adding users", s.hire())
	for _, scene := range s.scenes {
		run, moment := s.runJobsUntil, present.Add(-scene.ago)
		if !scene.brief || moment.Sub(periodicAt) >= periodicGap {
			run, periodicAt = s.runUntil, moment
		}
		if s.must("running jobs", run(moment)); s.err != nil {
			return s.err
		}
		scene.play()
	}
	s.must("running jobs", s.runUntil(present))
	d.requests = s.asked
	return s.err
}

// runUntil is runJobsUntil, and then runs the periodic jobs.
func (s *stage) runUntil(moment time.Time) error {
	if err := s.runJobsUntil(moment); err != nil {
		return err
	}
	return s.app.Queue.RunPeriodic(s.ctx)
}

// runJobsUntil moves the clock to a moment, and on the way runs each job at its time.
func (s *stage) runJobsUntil(moment time.Time) error {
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
