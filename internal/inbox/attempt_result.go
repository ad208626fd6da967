package inbox

import (
	"context"
	"slices"
	"time"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/postgres"
	"recovery-inbox/models"
)

const (
	// recordingTime bounds the commit of an attempt's result, which no caller's impatience may cut short.
	recordingTime  = 30 * time.Second
	recordingPause = 250 * time.Millisecond
)

// recordResult keeps trying while the database is away, since the answer exists nowhere else.
func (i *Inbox) recordResult(ctx context.Context, call *call, exchange destination.Exchange) (*Case, error) {
	ctx, cancel := context.WithTimeout(ctx, recordingTime)
	defer cancel()
	by, attempt := call.by, call.attempt.Seq
	by.finishing = attempt
	isAnswer := func(event models.Event) bool {
		return event.Kind == models.EventReply && event.Fact.Attempt == attempt && !event.Fact.Lapsed
	}
	for repeat := false; ; repeat = true {
		result, err := i.editAgain(ctx, call.subject.ID, call.subject.Record, by, func(c *change) error {
			// An earlier commit may have gone through although word of it was lost.
			if repeat && slices.ContainsFunc(c.Facts, isAnswer) {
				return nil
			}
			c.EndAttempt(attempt, c.now)
			return c.recordExchange(attempt, call.request, exchange)
		})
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
