package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	lookupTakes = 2 * time.Second
	// lookupsAtOnce is the limit in configs/slow.yaml.
	lookupsAtOnce = 100
)

// slowLookup finds every job that it is asked for, and takes its time.
type slowLookup struct {
	mutex        sync.Mutex
	atOnce, most int
	answered     map[string]bool
	// from is when the first lookup came, and until when the last job was first found.
	from, until time.Time
}

func (s *slowLookup) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reference := r.URL.Query().Get("reference")
	s.mutex.Lock()
	s.atOnce++
	s.most = max(s.most, s.atOnce)
	if s.from.IsZero() {
		s.from = time.Now()
	}
	s.mutex.Unlock()

	time.Sleep(lookupTakes)

	s.mutex.Lock()
	s.atOnce--
	if !s.answered[reference] {
		s.answered[reference], s.until = true, time.Now()
	}
	s.mutex.Unlock()
	_, _ = fmt.Fprintf(w, `{"data": [{"id": %q, "reference": %q}]}`, "job-"+reference, reference)
}

func (s *slowLookup) tally() (found, mostAtOnce int, took time.Duration) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(s.answered), s.most, s.until.Sub(s.from)
}

// measureChecks reports an outage's timeouts, all of which took effect, and leaves the inbox to find that out.
func (b *bench) measureChecks(ctx context.Context, inbox *inbox) error {
	seen := b.provider.seen()
	spent, err := b.spending(ctx, inbox.pid(), func() error {
		var reports errgroup.Group
		reports.SetLimit(clients)
		for range b.checks {
			reports.Go(func() error { return inbox.report(ctx, lastNumber.Add(1)) })
		}
		if err := reports.Wait(); err != nil {
			return err
		}
		return inbox.awaitResolved(ctx, b.checks)
	})
	if err := errors.Join(err, b.provider.confirm(seen, b.checks, traffic{})); err != nil {
		return err
	}
	found, mostAtOnce, took := b.provider.slow.tally()
	if found != b.checks || mostAtOnce > lookupsAtOnce {
		return fmt.Errorf("the provider was asked for %d of %d jobs, and for %d at once", found, b.checks, mostAtOnce)
	}
	progress("  a report and its check: %s; at most %d at once", spent.per(b.checks), mostAtOnce)
	b.results.atLeast(fmt.Sprintf("%d checks at a provider that takes %s", b.checks, lookupTakes),
		perSecond(float64(found)/took.Seconds()), "what its limits allow", perSecond(lookupsAtOnce/lookupTakes.Seconds()), 0.9)
	return nil
}

func (i *inbox) awaitResolved(ctx context.Context, want int) error {
	const patience = time.Minute
	for resolved, moved := 0, time.Now(); resolved < want; time.Sleep(time.Second) {
		before := resolved
		if err := i.database.QueryRow(ctx, "SELECT count(*) FROM operations WHERE state = 'resolved'").Scan(&resolved); err != nil {
			return err
		}
		if resolved > before {
			moved = time.Now()
		} else if time.Since(moved) > patience {
			return fmt.Errorf("the checks stopped at %d of %d", resolved, want)
		}
	}
	return nil
}
