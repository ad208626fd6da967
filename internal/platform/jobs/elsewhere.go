package jobs

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

// leaveFor is how long a replica fetches no more of a kind of job that it has put back. The others ask several times meanwhile.
const leaveFor = 3 * time.Second

// ErrElsewhere, from a job, says that it is another replica's to do. It uses up none of the job's tries.
var ErrElsewhere = errors.New("this replica stands aside")

type kindInLane struct {
	kind string
	lane Lane
}

// LeaveToOthers names the test for the lanes whose jobs this replica does not fetch. Call it before Start.
func (q *Queue) LeaveToOthers(leaves func(Lane) bool) { q.leaves = leaves }

func (q *Queue) workOrPutBack(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	err := ErrElsewhere
	if !q.leaves(Lane(job.Queue)) {
		err = work(ctx)
	}
	if !errors.Is(err, ErrElsewhere) {
		return err
	}
	q.putBackAt.Store(kindInLane{job.Kind, Lane(job.Queue)}, q.now())
	if job.MaxAttempts == periodicAttempts {
		return nil
	}
	return river.JobSnooze(0)
}

// kindsToFetch is nil for all kinds.
func (q *Queue) kindsToFetch(lane Lane) []string {
	if q.leaves(lane) {
		return []string{}
	}
	wanted := slices.DeleteFunc(slices.Collect(maps.Keys(q.runners)), func(kind string) bool {
		at, putBack := q.putBackAt.Load(kindInLane{kind, lane})
		return putBack && q.now().Sub(at.(time.Time)) < leaveFor
	})
	if len(wanted) == len(q.runners) {
		return nil
	}
	return wanted
}

// choosyDriver narrows what River fetches, for which it has no option: its pause of a queue holds for every replica.
type choosyDriver struct {
	riverdriver.Driver[*sql.Tx]
	queue *Queue
}

func (d choosyDriver) GetExecutor() riverdriver.Executor {
	return choosyExecutor{d.Driver.GetExecutor(), d.queue}
}

type choosyExecutor struct {
	riverdriver.Executor
	queue *Queue
}

func (e choosyExecutor) JobGetAvailable(ctx context.Context, params *riverdriver.JobGetAvailableParams) (*riverdriver.JobGetAvailableResult, error) {
	params.Kind = e.queue.kindsToFetch(Lane(params.Queue))
	return e.Executor.JobGetAvailable(ctx, params)
}
