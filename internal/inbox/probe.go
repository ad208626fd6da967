package inbox

import (
	"context"

	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// probe tries a destination or an account whose automatic sends are suspended.
func (i *Inbox) probe(ctx context.Context, job jobs.Probe) error {
	probing, due, err := i.StartProbe(ctx, job)
	if err != nil || !due {
		return err
	}
	if !i.ContractNamed(job.Destination).Retry.Automatic {
		return i.Release(ctx, job.Destination, job.Account, true)
	}
	if err = i.tryGate(probing, job.Destination, job.Account); isRefused(err) || isStale(err) {
		return nil
	}
	return err
}

// tryGate makes one read, which is not recorded, or else one send that the rules allow anyway.
// With nothing to try it ends the suspension, and the next send stands in for the probe.
func (i *Inbox) tryGate(ctx context.Context, name, account string) error {
	ids, err := models.ProbeCandidates(i.db.WithContext(ctx), name, account, probeCandidates)
	if err != nil {
		return err
	}
	var sendPlanned bool
	for _, id := range ids {
		seen, err := i.View(ctx, id, rules.Actor{})
		if err != nil {
			return err
		}
		next := seen.Verdict.Next
		switch read, send := flow.ProbesBy(seen, account != ""); {
		case read:
			_, err = i.Visiting(ctx, seen, agent{}, func(ctx context.Context) (*Case, error) {
				flow.VisitOf(ctx).ReadIsProbe = true
				i.readProvider(ctx, seen, fundsSpared)
				return seen, nil
			})
			return err
		case next.Task == rules.TaskSend && !next.At.After(i.Now()) && send:
			_, err = i.checkAndSend(ctx, seen, agent{})
			return err
		case next.Task == rules.TaskSend:
			sendPlanned = true
		}
	}
	if sendPlanned {
		return nil
	}
	return i.Release(ctx, name, account, false)
}

const probeCandidates = 20
