package inbox

import (
	"context"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	firstProbeGap = 5 * time.Second
	// Without a lookup, each probe may leave an operation that only a person can settle, so they are rarer.
	longestProbeGap      = time.Minute
	longestBlindProbeGap = 5 * time.Minute
	// With one, only every fifth of the later probes may spend an attempt of an operation that has failed before.
	probesPerRetry  = int(longestBlindProbeGap / longestProbeGap)
	probeCandidates = 20
)

type probeKey struct{}

// isProbe reports whether the work is the one try that a suspension lets through.
func isProbe(ctx context.Context) bool { return ctx.Value(probeKey{}) != nil }

func (i *Inbox) planProbe(tx *gorm.DB, gate *models.Gate) error {
	longest := longestBlindProbeGap
	if i.ContractNamed(gate.Destination).Lookup.Available {
		longest = longestProbeGap
	}
	at := i.now().Add(rules.Backoff(firstProbeGap, 2, gate.Probes, longest))
	if gate.Busy(at) {
		at = *gate.BusyUntil
	}
	gate.ProbeAt = &at
	gate.Probes++
	return i.queue.Add(tx, jobs.Probe{Destination: gate.Destination, At: at}, jobs.To(gate.Destination), at)
}

// probe plans its successor first, so that a replica that dies in it leaves no suspension without one.
func (i *Inbox) probe(ctx context.Context, job jobs.Probe) error {
	var due bool
	err := i.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		return i.editGate(tx, job.Destination, func(tx *gorm.DB, gate *models.Gate, _ time.Time) error {
			if due = gate.Suspended() && gate.ProbeAt.Equal(job.At); !due {
				return nil
			}
			return i.planProbe(tx, gate)
		})
	})
	if err != nil || !due {
		return err
	}
	if !i.ContractNamed(job.Destination).Retry.Automatic {
		return i.release(ctx, job.Destination, true)
	}
	err = i.tryDestination(context.WithValue(ctx, probeKey{}, true), job.Destination)
	if isRefused(err) || isStale(err) {
		return nil
	}
	return err
}

// tryDestination makes one read, which is not recorded, or else one send that the rules allow anyway.
// With nothing to try it ends the suspension, and the next send stands in for the probe.
func (i *Inbox) tryDestination(ctx context.Context, name string) error {
	ids, err := models.ProbeCandidates(i.db.WithContext(ctx), name, probeCandidates)
	if err != nil {
		return err
	}
	var sendPlanned bool
	for _, id := range ids {
		seen, err := i.View(ctx, id, rules.Actor{})
		if err != nil {
			return err
		}
		next, gate := seen.Verdict.Next, seen.Flow.Gate
		readsMislead := gate.Unproven && gate.FailedSends >= failuresToSuspend && gate.FailedReads == 0
		spared := seen.Contract.Lookup.Available && seen.AttemptCount > 0 && gate.Probes > probesPerRetry && gate.Probes%probesPerRetry != 0
		switch {
		case seen.Contract.Lookup.Available && !readsMislead:
			_, err = i.visiting(ctx, seen, agent{}, seen.CheckRequests(), func(ctx context.Context) (*Case, error) {
				visitOf(ctx).readIsProbe = true
				i.readProvider(ctx, seen)
				return seen, nil
			})
			return err
		case next.Task == rules.TaskSend && !next.At.After(i.now()) && !spared:
			_, err = i.checkAndSend(ctx, seen, agent{})
			return err
		case next.Task == rules.TaskSend:
			sendPlanned = true
		}
	}
	if sendPlanned {
		return nil
	}
	return i.release(ctx, name, false)
}
