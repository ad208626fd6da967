package inbox

import (
	"context"
	"time"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/postgres"
)

// place makes the call of a change that has been committed.
func (i *Inbox) place(ctx context.Context, made *change) (*Case, error) {
	return i.Calling(ctx, made.Case, func(ctx context.Context) (*Case, error) { return i.makeCall(ctx, made.Case, made.Call) })
}

// makeCall never goes past the attempt's deadline, and commits what came of it.
// Should the process die in between, the attempt lapses and counts as open.
func (i *Inbox) makeCall(ctx context.Context, subject *Case, call *decide.Call) (*Case, error) {
	ctx = context.WithoutCancel(ctx)
	// The system's clock is read first, so that a freeze between the two readings cannot lengthen the call.
	callCtx, cancel := context.WithDeadline(ctx, time.Now().Add(call.Attempt.Deadline.Sub(i.Now())))
	exchange := subject.Target.Send(callCtx, call.Request)
	cancel()
	result, err := i.recordResult(ctx, subject, call, exchange)
	if err != nil || !result.WantsCheckNow(i.Now()) {
		return result, err
	}
	return i.check(ctx, result, call.By)
}

const (
	// recordingTime bounds the commit of an attempt's result, which no caller's impatience may cut short.
	recordingTime  = 30 * time.Second
	recordingPause = 250 * time.Millisecond
)

// recordResult keeps trying while the database is away, since the answer exists nowhere else.
func (i *Inbox) recordResult(ctx context.Context, subject *Case, call *decide.Call, exchange destination.Exchange) (*Case, error) {
	ctx, cancel := context.WithTimeout(ctx, recordingTime)
	defer cancel()
	by, news := call.By, decide.News{Answers: []decide.Answer{{Request: call.Request, Exchange: exchange}}}
	by.Finishing = call.Attempt.Seq
	for {
		result, err := caseOf(i.changeSeen(ctx, subject, by, news, always((*change).RecordResult)))
		if !postgres.Unavailable(ctx, err) {
			return result, err
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(recordingPause):
		}
	}
}
