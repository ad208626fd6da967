package simulation

import (
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	firstSeed    = flag.Uint64("seed", 1, "the seed of the first history; each of the others has the next")
	histories    = flag.Int("histories", 0, "how many histories to play, instead of a few; 1 prints its story")
	threads      = flag.Bool("threads", false, "run the races of the database on real threads, in an order that no seed fixes")
	onlyCleanups = flag.Bool("cleanups", false, "pass over the seeds in which nobody is inclined to cancel by reference")
	mostFailures = flag.Int("failures", 1, "how many failed histories end the run")
)

func TestHistoriesThroughTheRules(t *testing.T) {
	const few, enoughForAll = 3000, 3000
	playMany(t, size{few, enoughForAll, everything()}, func() player {
		return func(w *world) string { return w.play(newMemory(w)) }
	})
}

func TestASeedTellsTheSameStoryAgain(t *testing.T) {
	for seed := range uint64(100) {
		var stories [2]string
		for i := range stories {
			w := newWorld(seed, make([]int, len(happenings)))
			stories[i] = w.play(newMemory(w)) + w.tell()
		}
		if stories[0] != stories[1] {
			t.Fatalf("seed %d told\n%s\nand then\n%s", seed, stories[0], stories[1])
		}
	}
}

// player plays histories one after another, and returns the violation of each.
type player func(*world) string

// size says how long a run is, and what must have happened by its end.
type size struct {
	// few is the length of a run by default. It goes on, for a while, until all that is required has happened.
	few int
	// enoughForAll is the length from which everything is required.
	enoughForAll int
	required     []happening
}

func playMany(t *testing.T, run size, newPlayer func() player) {
	least, most, players := run.few, 10*run.few, 1
	if testing.Short() {
		least, most, run.required = 200, 200, nil
	}
	if *histories > 0 {
		least, most, players, run.required = *histories, *histories, min(runtime.GOMAXPROCS(0), *histories), nil
	}
	// An interrupted run still says how far it got.
	running, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	defer stop()
	// Histories leave nothing behind, so at its usual pace the collector would take half of the time.
	defer debug.SetGCPercent(debug.SetGCPercent(1600))
	var next, played, failures atomic.Int64
	var group sync.WaitGroup
	tallies, began := make([][]int, players), time.Now()
	for i := range tallies {
		tallies[i] = make([]int, len(happenings))
		goesOn := func(n int) bool {
			return running.Err() == nil && failures.Load() < int64(*mostFailures) &&
				(n <= least || n <= most && len(missing(tallies[i], run.required)) > 0)
		}
		play := newPlayer()
		group.Go(func() {
			for n := next.Add(1); goesOn(int(n)); n = next.Add(1) {
				w := newWorld(*firstSeed+uint64(n-1), tallies[i])
				if *onlyCleanups && !w.favoursCleanup() {
					continue
				}
				if failure := play(w); failure != "" {
					failures.Add(1)
					t.Errorf("seed %d: %s\n%sTo replay it: go test ./internal/testing/simulation -v -run %s -seed %[1]d -histories 1%[5]s",
						w.seed, failure, w.tell(), t.Name(), map[bool]string{true: " -threads -count 20"}[*threads])
				} else if most == 1 {
					t.Log("\n" + w.tell())
				}
				played.Add(1)
			}
		})
	}
	if group.Wait(); most == 1 {
		return
	}
	if t.Failed() {
		t.Logf("%d of %d histories failed", failures.Load(), played.Load())
		return
	}
	counts := make([]int, len(happenings))
	var table strings.Builder
	for what, name := range happenings {
		for _, tally := range tallies {
			counts[what] += tally[what]
		}
		fmt.Fprintf(&table, "%10d  %s\n", counts[what], name)
	}
	t.Logf("%d histories from seed %d in %s, with no violation:\n%s", played.Load(), *firstSeed, time.Since(began).Round(time.Millisecond), &table)
	if played.Load() >= int64(run.enoughForAll) {
		run.required = everything()
	}
	for _, what := range missing(counts, run.required) {
		t.Errorf("never happened: %s", happenings[what])
	}
}

func everything() (all []happening) {
	for what := range happenings {
		all = append(all, happening(what))
	}
	return all
}

func missing(counts []int, required []happening) []happening {
	return filter(required, func(what happening) bool { return counts[what] == 0 })
}
