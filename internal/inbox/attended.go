package inbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Attended work is for a caller who takes the inbox for its provider, and any error for a no. See rules.History.Attended.

// A call under way may be another replica's, so its end is polled for.
const firstPoll, longestPoll = 20 * time.Millisecond, time.Second

// checksAfterLostReply says when, after a call that left the outcome unknown, its caller has the provider read.
var checksAfterLostReply = []time.Duration{0, time.Second, 4 * time.Second}

// SendAttended is Send for such a caller, who waits until ctx ends. No call starts after that.
// A key that is known has the provider checked, and is sent again if the rules allow it and no call is under way.
func (i *Inbox) SendAttended(ctx context.Context, token models.Token, submission Submission) (*Case, error) {
	arrived, err := i.arriveForCall(token, submission, models.OriginSDK)
	if err != nil {
		return nil, err
	}
	arrived.By.Waits = func() bool { return ctx.Err() == nil }
	lasting := context.WithoutCancel(ctx)
	seen, err := i.send(lasting, arrived, false)
	if err != nil || arrived.created || seen.Verdict.State == rules.InFlight || seen.IsUnjudged() {
		return seen, err
	}
	// The check also shows an effect that has failed since it was last seen.
	sent, err := i.checkAndSend(lasting, seen, arrived.By)
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return refused.Case, nil
	} else if isStale(err) {
		return i.View(lasting, seen.ID, rules.Actor{})
	}
	return sent, err
}

// Await uses the time until ctx ends to get that caller an outcome: it waits for a call under way, and checks after
// one that got no answer. It sends nothing. It returns the operation as it was last seen, also with an error.
func (i *Inbox) Await(ctx context.Context, token models.Token, seen *Case) (*Case, error) {
	seen, err := i.awaitCall(ctx, seen)
	for _, gap := range checksAfterLostReply {
		if err != nil || seen.Verdict.Outcome != rules.Unknown || len(seen.Attempts) == 0 || !seen.Readable() || seen.IsUnjudged() {
			break
		}
		call := seen.Attempts[len(seen.Attempts)-1]
		due := cmp.Or(call.EndedAt, &call.Deadline).Add(gap)
		if last, checked := seen.LastCheck(); checked && last.Seq > call.Seq && !last.Fact.Check.StartedAt.Before(due) {
			continue
		}
		if ctx.Err() != nil || i.queue.SleepUntil(ctx, due) != nil {
			break
		}
		var checked *Case
		if checked, err = i.check(context.WithoutCancel(ctx), seen, agent{Token: token.Name}); err == nil {
			seen, err = i.awaitCall(ctx, checked)
		}
	}
	if isRefused(err) {
		return seen, nil
	}
	return seen, err
}

func (i *Inbox) awaitCall(ctx context.Context, seen *Case) (*Case, error) {
	for gap := firstPoll; seen.Verdict.State == rules.InFlight && pause(ctx, gap); gap = min(2*gap, longestPoll) {
		fresh, err := i.View(context.WithoutCancel(ctx), seen.ID, rules.Actor{})
		if err != nil {
			return seen, err
		}
		seen = fresh
	}
	return seen, nil
}

// pause reports false if ctx ended first.
func pause(ctx context.Context, length time.Duration) bool {
	defer jobs.StepAway(ctx)()
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// Word is what the provider itself said, for such a caller to be told. At most one of its first three fields is set.
type Word struct {
	// Effect is the one that stands as it was asked for, finished or not.
	Effect *rules.Effect
	// Refusal is the answer to the last call, if that is why nothing was made. Headers are those that were kept of it.
	Refusal *rules.Reply
	// UnknownPayment is set if nothing was sent because the provider does not know the payment.
	UnknownPayment bool
	Headers        map[string]string
	// Raw is the reply, the pages of a lookup or the event that said so, unmasked. It is empty if none is kept.
	Raw []byte
}

// WordOn finds the provider's word on which an operation's outcome rests. With an error, it lacks only Raw.
func (i *Inbox) WordOn(ctx context.Context, seen *Case) (Word, error) {
	word, event := wordOn(seen)
	if event.ContentID == nil || seen.Erased() {
		return word, nil
	}
	id := *event.ContentID
	if word.Raw = seen.Contents[id]; word.Raw != nil {
		return word, nil
	}
	contents, err := i.store.Outside(ctx).Contents(seen.ID, []uuid.UUID{id})
	word.Raw = contents[id]
	return word, err
}

func wordOn(seen *Case) (Word, models.Event) {
	verdict := seen.Verdict
	if effect := seen.StandingEffect(); effect.Status != "" {
		return Word{Effect: &effect}, lastFact(seen, func(event models.Event) bool { return event.ContentID != nil && shows(event.Fact, effect) })
	}
	if !verdict.Outcome.WithoutEffect() || verdict.State.Closed() || verdict.Held {
		return Word{}, models.Event{}
	}
	// Only a refusal that waiting does not mend outlasts what has happened since.
	lasts := verdict.State == rules.AwaitingRepair || verdict.KeySpent
	event := lastFact(seen, func(event models.Event) bool {
		fact := event.Fact
		return fact.Reply != nil || fact.Check != nil && (fact.Check.UnknownPayment || !lasts)
	})
	switch fact := event.Fact; {
	case event.Seq < seen.Revision().Seq, !lasts && seen.Flow.Stopped():
	case fact.Reply != nil && fact.Reply.Result == rules.ResultRefused:
		return Word{Refusal: fact.Reply, Headers: fact.Headers}, event
	case fact.Check != nil && fact.Check.UnknownPayment:
		return Word{UnknownPayment: true}, event
	}
	return Word{}, models.Event{}
}

func lastFact(seen *Case, matches func(models.Event) bool) models.Event {
	for _, event := range slices.Backward(seen.Facts) {
		if matches(event) {
			return event
		}
	}
	return models.Event{Fact: new(models.Fact)}
}

// shows reports whether the fact has the effect as it now stands.
func shows(fact *models.Fact, effect rules.Effect) bool {
	same := func(e rules.Effect) bool { return e.ID == effect.ID && e.ProviderStatus == effect.ProviderStatus }
	return fact.Reply != nil && fact.Reply.Effect != nil && same(*fact.Reply.Effect) ||
		fact.Sighting != nil && same(fact.Sighting.Effect) ||
		fact.Check != nil && slices.ContainsFunc(fact.Check.Effects, same)
}
