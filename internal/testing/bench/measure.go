package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	clients = 16
	// poolSize is the inbox's default, which the peers get too.
	poolSize    = 20
	rounds      = 3
	roundLength = 5 * time.Second
	warmUp      = time.Second
)

// task does one piece of work. No number is given twice in a run.
type task func(ctx context.Context, number int64) error

var lastNumber atomic.Int64

// rate is how often a second the clients together get the task done.
func rate(ctx context.Context, do task, length time.Duration) (float64, error) {
	var group errgroup.Group
	started, first := time.Now(), lastNumber.Load()
	for range clients {
		group.Go(func() error {
			for time.Since(started) < length {
				if err := do(ctx, lastNumber.Add(1)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return float64(lastNumber.Load()-first) / time.Since(started).Seconds(), err
}

// race returns the median rate of each task. They take turns, so that a slow spell of the machine falls on all.
func race(ctx context.Context, tasks ...task) ([]float64, error) {
	rates := make([][]float64, len(tasks))
	for _, length := range append([]time.Duration{warmUp}, slices.Repeat([]time.Duration{roundLength}, rounds)...) {
		for i, do := range tasks {
			measured, err := rate(ctx, do, length)
			if err != nil {
				return nil, err
			}
			rates[i] = append(rates[i], measured)
		}
	}
	medians := make([]float64, len(tasks))
	for i := range tasks {
		medians[i] = slices.Sorted(slices.Values(rates[i][1:]))[rounds/2]
	}
	return medians, nil
}

// p95 times one client for at least 100 runs and two seconds, once PostgreSQL has settled on a plan.
func p95(do func() error) (time.Duration, error) {
	const unmeasured, fewest, shortest = 10, 100, 2 * time.Second
	var times []time.Duration
	for first := time.Now(); len(times) < unmeasured+fewest || time.Since(first) < shortest; {
		started := time.Now()
		if err := do(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(started))
	}
	times = slices.Sorted(slices.Values(times[unmeasured:]))
	return times[len(times)*95/100], nil
}

type figure struct {
	value float64
	text  string
}

func perSecond(rate float64) figure { return figure{rate, fmt.Sprintf("%.0f/s", rate)} }
func kilobytes(size float64) figure { return figure{size, fmt.Sprintf("%.1f kB", size)} }
func megabytes(size float64) figure { return figure{size, fmt.Sprintf("%.0f MB", size)} }

func latency(took time.Duration) figure {
	return figure{took.Seconds(), fmt.Sprintf("%.1f ms", took.Seconds()*1000)}
}

// results are the rows of a Markdown table, as the manual prints it.
type results []string

func (r *results) atLeast(work string, ours figure, against string, theirs figure, target float64) {
	r.add(work, ours, against, theirs, fmt.Sprintf("≥ %g", target), ours.value >= target*theirs.value)
}

func (r *results) atMost(work string, ours figure, against string, theirs figure, target float64) {
	r.add(work, ours, against, theirs, fmt.Sprintf("≤ %g", target), ours.value <= target*theirs.value)
}

func (r *results) add(work string, ours figure, against string, theirs figure, target string, met bool) {
	if !met {
		target += ", **missed**"
	}
	*r = append(*r, fmt.Sprintf("| %s | %s | %s: %s | %.2f | %s |\n", work, ours.text, against, theirs.text, ours.value/theirs.value, target))
}

func (r results) print(to io.Writer) error {
	_, err := io.WriteString(to, "| Work | Inbox | Against | Ratio | Target |\n|---|--:|---|--:|---|\n"+strings.Join(r, ""))
	return err
}
