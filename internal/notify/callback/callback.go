// Package callback tells workflows that their operations closed or reopened. The inbox
// records each callback with the change itself; this package delivers them, in order for
// each operation and at least once.
package callback

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	sweepInterval = time.Minute
	sweepSize     = 500
	// laneWidth is how many callbacks a replica makes to the same hosts at once.
	laneWidth = 8
	// A callback has lost its job if the lanes are this far past its time.
	lostAfter = 5 * time.Minute
)

// ErrOvertaken refuses to resend a callback after a later one, which would tell the workflow what is no longer true.
var ErrOvertaken = errors.New("a later callback has replaced it")

// Roles may resend or stop a callback.
var Roles = []rules.Role{rules.Support, rules.Approver, rules.Admin}

// Service delivers callbacks.
type Service struct {
	db      *gorm.DB
	config  *config.Config
	queue   *jobs.Queue
	baseURL *url.URL
	now     func() time.Time
	wire    *destination.Wire
}

// New returns a service that works through the queue.
func New(db *gorm.DB, config *config.Config, queue *jobs.Queue, baseURL *url.URL, now func() time.Time) *Service {
	service := &Service{db, config, queue, baseURL, now, destination.NewWire(timeout, destination.Secrets{})}
	jobs.Handle(queue, service.deliverDue)
	jobs.Handle(queue, service.sweep)
	queue.Every(sweepInterval, jobs.SweepCallbacks{})
	return service
}

// Lanes returns one for each workflow's hosts, so that a slow receiver delays only the workflows that share it.
func Lanes(config *config.Config) jobs.Widths {
	lanes := jobs.Widths{}
	for _, workflow := range config.Workflows {
		if workflow.Callback != nil {
			lanes[jobs.BackTo(workflow.Callback.Hosts())] = laneWidth
		}
	}
	return lanes
}

func (s *Service) addJob(tx *gorm.DB, id uuid.UUID, at time.Time) error {
	operation, err := models.OperationByID(tx, id)
	if err != nil {
		return err
	}
	return s.queue.Add(tx, jobs.CallBack{Operation: id}, jobs.BackTo(s.config.Workflows[operation.Workflow].Callback.Hosts()), at)
}

// Resend tries a callback again at once, and returns it as it then stands.
func (s *Service) Resend(ctx context.Context, id uuid.UUID, by rules.Actor) (models.Callback, error) {
	callback, err := s.change(ctx, id, by, models.AuditCallbackResent, func(tx *gorm.DB) (bool, error) {
		requeued, err := requeueCallback(tx, id, s.now())
		if err == nil && !requeued {
			err = ErrOvertaken
		}
		return requeued, err
	})
	if err == nil {
		err = s.deliverDue(context.WithoutCancel(ctx), jobs.CallBack{Operation: callback.OperationID})
	}
	if err != nil {
		return callback, err
	}
	return callbackByID(s.db.WithContext(ctx), id)
}

// Stop gives up on a callback that is failing, so that the operation's later ones can go out.
func (s *Service) Stop(ctx context.Context, id uuid.UUID, by rules.Actor) (models.Callback, error) {
	return s.change(ctx, id, by, models.AuditCallbackStopped, func(tx *gorm.DB) (bool, error) { return stopCallback(tx, id) })
}

func (s *Service) change(
	ctx context.Context, id uuid.UUID, by rules.Actor, action models.AuditAction, apply func(*gorm.DB) (changed bool, err error),
) (callback models.Callback, err error) {
	err = s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		changed, applyErr := apply(tx)
		if callback, err = callbackByID(tx, id); err != nil {
			return err
		}
		if !changed {
			return applyErr
		}
		if err := models.Audit(tx, by, models.AuditEvent{At: s.now(), Action: action, Subject: callback.Operation.Key}); err != nil {
			return err
		}
		return s.addJob(tx, callback.OperationID, s.now())
	})
	return callback, err
}

func (s *Service) sweep(ctx context.Context, _ jobs.SweepCallbacks) error {
	reached, err := s.queue.Reached(ctx, slices.Collect(maps.Keys(Lanes(s.config)))...)
	if err != nil {
		return err
	}
	return s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		now := s.now()
		operations, err := reviveCallbacks(tx, reached.Add(-lostAfter), now, sweepSize)
		for _, operation := range operations {
			if err := s.addJob(tx, operation, now); err != nil {
				return err
			}
		}
		return err
	})
}
