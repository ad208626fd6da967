package main

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http/httptest"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"riverqueue.com/riverui"
)

type riverPeer struct {
	client   *river.Client[pgx.Tx]
	database *pgxpool.Pool
}

type sampleJob struct {
	Payload json.RawMessage `json:"payload"`
}

func (sampleJob) Kind() string { return "sample" }

func (b *bench) openRiver(ctx context.Context) (*riverPeer, error) {
	database, err := b.newDatabase(ctx)
	if err != nil {
		return nil, err
	}
	driver, quiet := riverpgxv5.New(database), slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})
	if err != nil {
		return nil, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return nil, err
	}
	client, err := river.NewClient(driver, &river.Config{Logger: quiet})
	return &riverPeer{client, database}, err
}

func (r *riverPeer) insert(ctx context.Context, number int64) error {
	_, err := r.client.Insert(ctx, sampleJob{json.RawMessage(samplePayload(number))}, nil)
	return err
}

// seed makes every tenth job one that waits for a retry, as every tenth operation is open.
func (r *riverPeer) seed(ctx context.Context, jobs int) error {
	_, err := r.database.Exec(ctx, `
		INSERT INTO river_job (kind, args, max_attempts, state, finalized_at)
		SELECT 'sample', jsonb_build_object('reference', 'request-' || n), 25,
			CAST(CASE WHEN n % 10 = 0 THEN 'retryable' ELSE 'completed' END AS river_job_state), CASE WHEN n % 10 <> 0 THEN now() END
		FROM generate_series(1, $1) n`, jobs)
	if err == nil {
		_, err = r.database.Exec(ctx, "VACUUM ANALYZE")
	}
	return err
}

// timeListPage adds up the three calls that River UI's list page makes.
func (r *riverPeer) timeListPage(ctx context.Context) (total time.Duration, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	handler, err := riverui.NewHandler(&riverui.HandlerOpts{Endpoints: riverui.NewEndpoints(r.client, nil), Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return 0, err
	}
	if err := handler.Start(ctx); err != nil {
		return 0, err
	}
	server := httptest.NewServer(handler)
	defer server.Close()
	for _, path := range []string{"/api/jobs?state=retryable&limit=20", "/api/states", "/api/features"} {
		took, err := newSite(server.URL, "").time(ctx, path)
		if err != nil {
			return 0, err
		}
		total += took
	}
	return total, nil
}
