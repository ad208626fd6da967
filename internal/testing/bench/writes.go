package main

import (
	"context"
	"errors"
)

// manyClients is far more than there are connections to the database.
const manyClients = 128

func (b *bench) measureSends(ctx context.Context, inbox *inbox) error {
	return b.againstDBOS(ctx, "`send`, end to end", inbox.uncheckedSends(), clients, 1)
}

func (b *bench) measureManySends(ctx context.Context, inbox *inbox) error {
	return b.againstDBOS(ctx, "128 clients' `send`", inbox.uncheckedSends(), manyClients, 1.5)
}

// measureRefunds expects two reads for each: the payment's refunds, and the payment.
func (b *bench) measureRefunds(ctx context.Context, inbox *inbox) error {
	refunds := contender{"send", timed(inbox.refund), traffic{effects: 1, reads: 2}, inbox.pid()}
	return b.againstDBOS(ctx, "A Stripe `send`, with every default", refunds, clients, 0.5)
}

func (b *bench) againstDBOS(ctx context.Context, work string, ours contender, clients int, target float64) error {
	workflow, stop, err := b.startDBOS(ctx)
	if err != nil {
		return err
	}
	defer stop()
	scores, err := b.race(ctx, clients, ours, contender{name: "DBOS", do: timed(workflow), each: traffic{effects: 1}})
	if err != nil {
		return err
	}
	b.results.atLeast(work, perSecond(scores[0].rate), "DBOS one-step workflows", perSecond(scores[1].rate), target)
	return nil
}

func (b *bench) measureReports(ctx context.Context, inbox *inbox) error {
	river, err := b.openRiver(ctx)
	if err != nil {
		return err
	}
	defer river.database.Close()
	scores, err := b.race(ctx, clients,
		contender{name: "report", do: timed(inbox.report), pid: inbox.pid()}, contender{name: "River", do: timed(river.insert)})
	if err != nil {
		return err
	}
	b.results.atLeast("`report`", perSecond(scores[0].rate), "River's `Insert`", perSecond(scores[1].rate), 0.5)
	return nil
}

// measureOneClient holds both programs to the same calls: one that has an effect, and no read.
func (b *bench) measureOneClient(ctx context.Context, inbox *inbox) (err error) {
	release, err := b.startInbox(ctx, b.release, "jobs")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release.stop()) }()
	theirs := release.uncheckedSends()
	theirs.name = "the last release"
	scores, err := b.race(ctx, 1, inbox.uncheckedSends(), theirs)
	if err != nil {
		return err
	}
	b.results.atMost("One client's `send`, median", latency(scores[0].times.percentile(50)), "the last release", latency(scores[1].times.percentile(50)), 1.1)
	return nil
}
