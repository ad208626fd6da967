package jobs

import (
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/riverqueue/river/rivertype"
	"gorm.io/gorm"
)

// addJobs does what River's InsertMany would, as one statement that can travel with a group's commit.
// A test holds it to that. PostgreSQL sends equal notifications of one transaction once.
const addJobs = `WITH added AS (
		INSERT INTO river_job (kind, args, queue, state, scheduled_at)
		SELECT kind, args, queue, state, coalesce(scheduled_at, now()) FROM json_populate_recordset(NULL::river_job, $1)
		RETURNING queue, scheduled_at)
	SELECT count(pg_notify(current_schema() || '.river_insert', json_build_object('queue', queue)::text))
	FROM added WHERE scheduled_at <= clock_timestamp()`

// Add enqueues a job in the caller's transaction.
func (q *Queue) Add(tx *gorm.DB, args Args, lane Lane, at time.Time) error {
	return q.AddAll(tx, Planned{Args: args, Lane: lane, At: at})
}

// AddAll is Add for any number of jobs.
func (q *Queue) AddAll(tx *gorm.DB, planned ...Planned) error {
	sqlTx, ok := tx.Statement.ConnPool.(*sql.Tx)
	if !ok {
		return errors.New("a job must be added in a transaction")
	} else if len(planned) == 0 {
		return nil
	}
	statement, value, err := q.Adding(planned...)
	if err == nil {
		_, err = sqlTx.ExecContext(tx.Statement.Context, statement, value)
	}
	return err
}

// Adding returns the statement that enqueues the jobs, and its one value.
func (q *Queue) Adding(planned ...Planned) (statement, value string, err error) {
	type row struct {
		Kind  string             `json:"kind"`
		Args  Args               `json:"args"`
		Queue Lane               `json:"queue"`
		State rivertype.JobState `json:"state"`
		At    time.Time          `json:"scheduled_at,omitzero"`
	}
	rows := make([]row, len(planned))
	for index, job := range planned {
		lane, state := q.Place(job)
		rows[index] = row{job.Args.Kind(), job.Args, lane, state, job.At.Truncate(time.Microsecond)}
	}
	encoded, err := json.Marshal(rows)
	return addJobs, string(encoded), err
}
