package main

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	clients = 16
	// poolSize is the inbox's default, which the peers get too.
	poolSize = 20
	rounds   = 3
	warmUp   = time.Second
)

// task does one piece of work. No number is given twice in a run.
type task func(ctx context.Context, number int64) error

var lastNumber atomic.Int64

// timedTask also says how long the piece took.
type timedTask func(ctx context.Context, number int64) (time.Duration, error)

func timed(do task) timedTask {
	return func(ctx context.Context, number int64) (time.Duration, error) {
		started := time.Now()
		err := do(ctx, number)
		return time.Since(started), err
	}
}

type times []time.Duration

func (t times) percentile(rank int) time.Duration {
	return slices.Sorted(slices.Values(t))[len(t)*rank/100]
}

// repeat has each client do one piece after another for that long.
func repeat(ctx context.Context, do timedTask, clients int, length time.Duration) (times, error) {
	var group errgroup.Group
	started, byClient := time.Now(), make([]times, clients)
	for client := range clients {
		group.Go(func() error {
			for time.Since(started) < length {
				took, err := do(ctx, lastNumber.Add(1))
				if err != nil {
					return err
				}
				byClient[client] = append(byClient[client], took)
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.Concat(byClient...), err
}

// contender is one side of a comparison.
type contender struct {
	name string
	do   timedTask
	// each is what the provider must see for one piece of work.
	each traffic
	// pid is that of its inbox, if it has one.
	pid int
}

// turn is what a contender got done.
type turn struct {
	// rate is in pieces a second.
	rate  float64
	times times
	spent spent
}

func (b *bench) takeTurn(ctx context.Context, who contender, clients int, length time.Duration) (done turn, err error) {
	seen := b.provider.seen()
	done.spent, err = b.spending(ctx, who.pid, func() (err error) {
		started := time.Now()
		done.times, err = repeat(ctx, who.do, clients, length)
		done.rate = float64(len(done.times)) / time.Since(started).Seconds()
		return err
	})
	return done, errors.Join(err, b.provider.confirm(seen, len(done.times), who.each))
}

// race returns each contender's rounds as one, at their median rate.
// They take turns, so that a slow spell of the machine falls on all.
func (b *bench) race(ctx context.Context, clients int, contenders ...contender) ([]turn, error) {
	turns := make([][]turn, len(contenders))
	for _, length := range append([]time.Duration{warmUp}, slices.Repeat([]time.Duration{b.round}, rounds)...) {
		for i, who := range contenders {
			done, err := b.takeTurn(ctx, who, clients, length)
			if err != nil {
				return nil, err
			}
			turns[i] = append(turns[i], done)
		}
	}
	scores := make([]turn, len(contenders))
	for i, who := range contenders {
		scores[i] = asOne(turns[i][1:])
		progress("  %s: %s; %s", who.name, perSecond(scores[i].rate).text, scores[i].spent.per(len(scores[i].times)))
	}
	return scores, nil
}

func asOne(turns []turn) (all turn) {
	var rates []float64
	for _, one := range turns {
		rates, all.times, all.spent = append(rates, one.rate), append(all.times, one.times...), all.spent.plus(one.spent)
	}
	all.rate = slices.Sorted(slices.Values(rates))[len(rates)/2]
	return all
}

// p95 times one client for at least 100 runs and two seconds, once PostgreSQL has settled on a plan.
func p95(do func() error) (time.Duration, error) {
	const unmeasured, fewest, shortest = 10, 100, 2 * time.Second
	var all times
	for first := time.Now(); len(all) < unmeasured+fewest || time.Since(first) < shortest; {
		started := time.Now()
		if err := do(); err != nil {
			return 0, err
		}
		all = append(all, time.Since(started))
	}
	return all[unmeasured:].percentile(95), nil
}
