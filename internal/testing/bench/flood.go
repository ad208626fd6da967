package main

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	floodClients = 200
	// openInFlood is more than the queue's first page holds.
	openInFlood = 60
)

// measureFlood has one person reload the queue while the API has more than it can do.
// A client that is refused asks again at once, whatever Retry-After says, which is the worst for the page.
func (b *bench) measureFlood(ctx context.Context, inbox *inbox) error {
	for range openInFlood {
		if err := inbox.report(ctx, lastNumber.Add(1)); err != nil {
			return err
		}
	}
	var refused atomic.Int64
	sends := inbox.sends()
	sends.do = func(ctx context.Context, number int64) (time.Duration, error) {
		for ; ; refused.Add(1) {
			if took, err := timed(inbox.send)(ctx, number); !errors.Is(err, errUnavailable) {
				return took, err
			}
		}
	}
	if _, err := b.takeTurn(ctx, sends, floodClients, warmUp); err != nil {
		return err
	}
	var flood turn
	var pages times
	var both errgroup.Group
	both.Go(func() (err error) {
		flood, err = b.takeTurn(ctx, sends, floodClients, rounds*b.round)
		return err
	})
	both.Go(func() (err error) {
		pages, err = repeat(ctx, timed(inbox.loadQueue), 1, rounds*b.round)
		return err
	})
	if err := both.Wait(); err != nil {
		return err
	}
	progress("  %s accepted, %d refused; 95th percentiles: a page %s, a send %s",
		perSecond(flood.rate).text, refused.Load(), latency(pages.percentile(95)).text, latency(flood.times.percentile(95)).text)
	b.results.atMost("A page while 200 clients flood the API", latency(pages.percentile(50)),
		"one of their accepted requests", latency(flood.times.percentile(50)), 0.2)
	return nil
}
