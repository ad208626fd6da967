package flow

import (
	"context"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/inbox/decide"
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
	probesPerRetry = int(longestBlindProbeGap / longestProbeGap)
)

type probeKey struct{}

// IsProbe reports whether the work is the one try that a suspension lets through.
func IsProbe(ctx context.Context) bool { return ctx.Value(probeKey{}) != nil }

func (f *Control) planProbe(tx *gorm.DB, gate *models.Gate) error {
	longest := longestBlindProbeGap
	if f.ContractNamed(gate.Destination).Lookup.Available {
		longest = longestProbeGap
	}
	at := f.Now().Add(rules.Backoff(firstProbeGap, 2, gate.Probes, longest))
	if gate.Busy(at) {
		at = *gate.BusyUntil
	}
	gate.ProbeAt = &at
	gate.Probes++
	return f.queue.Add(tx, jobs.Probe{Destination: gate.Destination, At: at}, jobs.To(gate.Destination), at)
}

// StartProbe returns the context for the job's probe, if that is still due. It plans the next
// one first, so that a replica that dies in this one leaves no suspension without a probe.
func (f *Control) StartProbe(ctx context.Context, job jobs.Probe) (_ context.Context, due bool, err error) {
	err = f.changeGate(ctx, job.Destination, func(tx *gorm.DB, gate *models.Gate, _ time.Time) error {
		if due = gate.Suspended() && gate.ProbeAt.Equal(job.At); !due {
			return nil
		}
		return f.planProbe(tx, gate)
	})
	return context.WithValue(ctx, probeKey{}, true), due, err
}

// ProbesBy says whether a read of the operation can serve as a probe, and whether a send of it may.
func ProbesBy(seen *decide.Case) (read, send bool) {
	gate, readable := seen.Flow.Gate, seen.Contract.Lookup.Available
	readsMislead := gate.Unproven && gate.FailedSends >= failuresToSuspend && gate.FailedReads == 0
	spared := readable && seen.AttemptCount > 0 && gate.Probes > probesPerRetry && gate.Probes%probesPerRetry != 0
	return readable && !readsMislead, !spared
}
