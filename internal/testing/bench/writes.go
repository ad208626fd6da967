package main

import (
	"context"
	"errors"
	"fmt"
)

func (b *bench) measureWrites(ctx context.Context) (err error) {
	inbox, err := b.startInbox(ctx, "inbox_writes")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.stopInbox(inbox)) }()
	workflow, stopDBOS, err := b.startDBOS(ctx)
	if err != nil {
		return err
	}
	defer stopDBOS()
	river, err := b.openRiver(ctx, "river_writes")
	if err != nil {
		return err
	}
	defer river.database.Close()

	progress("send, and DBOS")
	numbers, effects := lastNumber.Load(), b.provider.effects.Load()
	sends, err := race(ctx, inbox.send, workflow)
	if err != nil {
		return err
	}
	if done, made := lastNumber.Load()-numbers, b.provider.effects.Load()-effects; done != made {
		return fmt.Errorf("%d sends and workflows had %d effects", done, made)
	}
	b.results.atLeast("`send`, end to end", perSecond(sends[0]), "DBOS one-step workflows", perSecond(sends[1]), 1)

	progress("report, and River")
	reports, err := race(ctx, inbox.report, river.insert)
	if err != nil {
		return err
	}
	b.results.atLeast("`report`", perSecond(reports[0]), "River's `Insert`", perSecond(reports[1]), 0.45)
	return nil
}
