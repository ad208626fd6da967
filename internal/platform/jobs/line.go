package jobs

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/google/uuid"
)

// Every job has River's default priority. The statements name it to follow River's index.

// Line is where a job stands in a lane that is behind. It is zero for one that is not kept waiting.
type Line struct {
	Ahead int
	// Turn is when the job will start at the lane's recent pace. It is zero until the lane has finished a job.
	Turn time.Time
}

// LineOf finds the operation's Advance that waits for that time. The jobs of the lane first, if one is
// named, go ahead of it. One that has been fetched is still in line while that lane is behind.
func (q *Queue) LineOf(ctx context.Context, operation uuid.UUID, wake time.Time, first Lane) (Line, error) {
	var ahead, finished int
	var since time.Time
	now := q.now()
	err := q.db.QueryRowContext(ctx, `
		WITH own AS MATERIALIZED (
			SELECT id, queue, kind, state, scheduled_at FROM river_job WHERE args @> jsonb_build_object('operation', CAST($1 AS text))
		), waiting AS (
			SELECT * FROM own WHERE kind = 'advance' AND state IN ('available', 'scheduled', 'running') AND scheduled_at >= $2 ORDER BY scheduled_at LIMIT 1
		)
		SELECT behind.since,
			(SELECT count(*) FROM river_job WHERE state IN ('available', 'scheduled', 'running') AND queue IN (waiting.queue, $5) AND priority = 1
				AND CASE WHEN queue = waiting.queue THEN (scheduled_at, id) < (waiting.scheduled_at, waiting.id) ELSE scheduled_at <= $3 END),
			(SELECT count(*) FROM river_job WHERE state = 'completed' AND queue IN (waiting.queue, $5) AND finalized_at > behind.since)
		FROM waiting, LATERAL (
			SELECT greatest(scheduled_at, $4) AS since FROM river_job
			WHERE state = 'available' AND queue IN (waiting.queue, $5) AND priority = 1 AND scheduled_at <= $3
				AND (waiting.state <> 'running' OR queue <> waiting.queue)
			ORDER BY scheduled_at LIMIT 1
		) behind`, operation.String(), wake, now, now.Add(-keepCompleted), string(first)).Scan(&since, &ahead, &finished)
	if errors.Is(err, sql.ErrNoRows) {
		return Line{}, nil
	} else if err != nil {
		return Line{}, err
	}
	line := Line{Ahead: ahead}
	if finished > 0 {
		line.Turn = now.Add(now.Sub(since) / time.Duration(finished) * time.Duration(ahead))
	}
	if wake.After(now) && !line.Turn.After(wake) {
		return Line{}, nil
	}
	return line, nil
}

// IsBehind reports whether a job that is due waits for a worker of one of the lanes.
func (q *Queue) IsBehind(ctx context.Context, lanes ...Lane) (bool, error) {
	oldest, err := q.oldestDue(ctx, []string{"available"}, lanes)
	return oldest.Valid, err
}

// Reached is the time before which the lanes have no job left to finish. Work that was due
// earlier and is still undone has lost its job, and other work may only be waiting in line.
func (q *Queue) Reached(ctx context.Context, lanes ...Lane) (time.Time, error) {
	now := q.now()
	oldest, err := q.oldestDue(ctx, []string{"available", "scheduled", "running"}, lanes)
	if oldest.Valid {
		return oldest.Time, err
	}
	return now, err
}

func (q *Queue) oldestDue(ctx context.Context, states []string, lanes []Lane) (oldest sql.NullTime, err error) {
	names := make([]string, len(lanes))
	for index, lane := range lanes {
		names[index] = string(lane)
	}
	err = q.db.QueryRowContext(ctx, `
		SELECT min(first.scheduled_at) FROM unnest(CAST($1 AS text[])) sought, unnest(CAST($2 AS text[])) lane, LATERAL (
			SELECT scheduled_at FROM river_job
			WHERE state = CAST(sought AS river_job_state) AND queue = lane AND priority = 1 AND scheduled_at <= $3 ORDER BY scheduled_at LIMIT 1
		) first`, states, names, q.now()).Scan(&oldest)
	return oldest, err
}
