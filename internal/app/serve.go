package app

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"recovery-inbox/internal/flow"
)

const (
	headerTimeout = 10 * time.Second
	readTimeout   = time.Minute
	idleTimeout   = 2 * time.Minute
	// drainTimeout only catches what hangs: each call to a provider has a deadline of its own.
	drainTimeout = 5 * time.Minute
	// beatTimeout keeps a connection that has gone silent from stopping the heartbeat for good.
	beatTimeout = 30 * time.Second
	// leaveTimeout is short, because the others soon see for themselves that a replica is gone.
	leaveTimeout = 3 * time.Second
)

// Serve answers requests and runs jobs until ctx ends, and then lets the calls under way finish.
func (a *App) Serve(ctx context.Context, listener net.Listener) error {
	if err := a.Inbox.Join(ctx, a.demands); err != nil {
		return err
	}
	defer a.keepBeating(context.WithoutCancel(ctx))()
	if err := a.Queue.Start(ctx); err != nil {
		return err
	}
	// The site sets write deadlines itself, since one for the whole answer would cut long exports short.
	server := &http.Server{
		Handler: a.Site, ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(a.logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()

	var err error
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	a.logger.InfoContext(ctx, "stopping once the calls under way have finished")
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	stopped := make(chan error, 1)
	go func() { stopped <- a.Queue.Stop(drain) }()
	return errors.Join(err, server.Shutdown(drain), <-stopped)
}

// keepBeating goes on until leave, which comes after the last commit.
func (a *App) keepBeating(ctx context.Context) (leave func()) {
	beating, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for aside := ""; beating.Err() == nil; {
			if now := a.Inbox.Aside(); now != aside {
				aside = now
				a.logStanding(ctx, aside)
			}
			select {
			case <-beating.Done():
			case <-time.After(flow.BeatInterval):
				a.beat(beating)
			}
		}
	}()
	return func() {
		stop()
		<-stopped
		ctx, cancel := context.WithTimeout(ctx, leaveTimeout)
		defer cancel()
		if err := a.Inbox.Leave(ctx); err != nil {
			a.logger.WarnContext(ctx, "could not say that this replica has stopped", "error", err)
		}
	}
}

func (a *App) beat(ctx context.Context) {
	bounded, cancel := context.WithTimeout(ctx, beatTimeout)
	defer cancel()
	if err := a.Inbox.Beat(bounded); err != nil && ctx.Err() == nil {
		a.logger.ErrorContext(ctx, "could not save this replica's heartbeat", "error", err)
	}
}

func (a *App) logStanding(ctx context.Context, aside string) {
	if aside == "" {
		a.logger.InfoContext(ctx, "this replica judges every operation again")
	} else {
		a.logger.WarnContext(ctx, "this replica keeps new work and leaves the rest to others", "because", aside)
	}
}
