package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
)

// startDBOS returns a task that runs a workflow to its end, whose one step posts to the provider.
// DBOS runs in this process and keeps its connections to the provider open; the inbox has neither advantage.
func (b *bench) startDBOS(ctx context.Context) (run task, stop func(), err error) {
	database, err := b.newDatabase(ctx)
	if err != nil {
		return nil, nil, err
	}
	runtime, err := dbos.NewContext(ctx, dbos.Config{AppName: "bench", SystemDBPool: database, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, nil, err
	}
	provider := newSite(b.provider.URL, "")
	workflow := func(ctx dbos.Context, payload string) (string, error) {
		return dbos.RunAsStep(ctx, func(ctx context.Context) (string, error) {
			reply, err := provider.do(ctx, http.MethodPost, "/jobs", payload, http.Header{}, http.StatusOK)
			return string(reply), err
		})
	}
	dbos.RegisterWorkflow(runtime, workflow)
	run = func(_ context.Context, number int64) error {
		handle, err := dbos.RunWorkflow(runtime, workflow, samplePayload(number), dbos.WithWorkflowID(fmt.Sprint("request-", number)))
		if err == nil {
			_, err = handle.GetResult()
		}
		return err
	}
	stop = func() {
		_ = dbos.Shutdown(runtime, 5*time.Second)
		database.Close()
	}
	return run, stop, dbos.Launch(runtime)
}
