// Package jobs runs background work on River. Its argument types are how a package
// starts work in another without importing it. The Kind of each names it in
// River's table, where a job may wait through an upgrade, so a Kind never changes.
package jobs

import (
	"context"
	"database/sql"
	"encoding/json"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivertype"
)

const (
	usualWidth = 8
	// jobTimeout only catches a job that hangs: every call has a shorter deadline of its own.
	jobTimeout = 15 * time.Minute
	// River looks at scheduled jobs every five seconds, too seldom for one due sooner than this.
	soon = 10 * time.Second
	// keepCompleted is also the time over which a lane's pace is measured.
	keepCompleted = time.Minute
)

// Queue enqueues and runs jobs. Each destination has lanes of its own, so that a slow one starves no other.
type Queue struct {
	db       *sql.DB
	now      func() time.Time
	client   *river.Client[*sql.Tx]
	workers  *river.Workers
	lanes    map[string]river.QueueConfig
	runners  map[string]func(context.Context, []byte) error
	periodic []*periodic
	skip     atomic.Pointer[func(time.Duration)]
	leaves   func(Lane) bool
	logger   *slog.Logger
	// running holds the ids of the jobs that this replica is working on.
	running sync.Map
	// putBackAt holds when it last put back a job, by kindInLane.
	putBackAt sync.Map
	stopPulse context.CancelFunc
	seats     seats
	// stopping ends as soon as Stop is called.
	stopping  context.Context
	beginStop context.CancelFunc
}

// New prepares a queue with those lanes beside the usual ones. It runs nothing until Start.
func New(db *sql.DB, pool *pgxpool.Pool, more Widths, now func() time.Time, logger *slog.Logger) (*Queue, error) {
	queue := &Queue{
		db: db, now: now, workers: river.NewWorkers(), logger: logger, stopPulse: func() {}, leaves: func(Lane) bool { return false },
		lanes:   map[string]river.QueueConfig{},
		runners: map[string]func(context.Context, []byte) error{},
	}
	lanes := Widths{DefaultLane: usualWidth, BatchLane: usualWidth, AlertLane: usualWidth, periodicLane: periodicWidth}
	maps.Copy(lanes, more)
	for lane, width := range lanes {
		queue.lanes[string(lane)] = river.QueueConfig{MaxWorkers: width}
	}
	queue.seats = newSeats(int(pool.Config().MaxConns), lanes)
	queue.stopping, queue.beginStop = context.WithCancel(context.Background())
	var err error
	queue.client, err = river.NewClient[*sql.Tx](choosyDriver{riverdatabasesql.NewWithPgxListener(db, pool), queue}, &river.Config{
		Queues:                      queue.lanes,
		Workers:                     queue.workers,
		Logger:                      slog.New(warningsOnly{logger.Handler()}),
		FetchCooldown:               time.Millisecond,
		FetchPollInterval:           500 * time.Millisecond,
		JobTimeout:                  jobTimeout,
		CompletedJobRetentionPeriod: keepCompleted,
	})
	return queue, err
}

// warningsOnly keeps River's counts, which come every few seconds for each lane, out of the log.
type warningsOnly struct{ slog.Handler }

func (w warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}

// stateFor makes a job that is due soon available at once. River still fetches it only at its time.
func stateFor(at time.Time) rivertype.JobState {
	if time.Until(at) < soon {
		return rivertype.JobStateAvailable
	}
	return rivertype.JobStateScheduled
}

// Place says in which queue and state a job enters River's table. It is scheduled at its At, with River's default priority.
func (q *Queue) Place(job Planned) (Lane, rivertype.JobState) {
	if _, exists := q.lanes[string(job.Lane)]; !exists {
		job.Lane = DefaultLane
	}
	return job.Lane, stateFor(job.At)
}

// Handle names the function that does one kind of job. Call it before Start.
func Handle[Args river.JobArgs](q *Queue, work func(context.Context, Args) error) {
	river.AddWorker(q.workers, river.WorkFunc(func(ctx context.Context, job *river.Job[Args]) error {
		q.running.Store(job.ID, true)
		defer q.running.Delete(job.ID)
		return q.workOrPutBack(ctx, job.JobRow, func(ctx context.Context) error {
			return q.run(ctx, job.JobRow, func(ctx context.Context) error { return work(ctx, job.Args) })
		})
	}))
	var kind Args
	q.runners[kind.Kind()] = func(ctx context.Context, encoded []byte) error {
		var args Args
		if err := json.Unmarshal(encoded, &args); err != nil {
			return err
		}
		return work(ctx, args)
	}
}

// Start begins to run jobs.
func (q *Queue) Start(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	if err := q.client.Start(ctx); err != nil {
		return err
	}
	ctx, q.stopPulse = context.WithCancel(ctx)
	go q.keepPulse(ctx)
	return nil
}

// Stop waits for the jobs under way, and ends their waits for room.
func (q *Queue) Stop(ctx context.Context) error {
	q.beginStop()
	defer q.stopPulse()
	return q.client.Stop(ctx)
}

// RunNow does a job in this goroutine, without enqueuing it.
func (q *Queue) RunNow(ctx context.Context, job river.JobArgs) error {
	args, err := json.Marshal(job)
	if err != nil {
		return err
	}
	return q.runners[job.Kind()](ctx, args)
}
