package inbox

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/google/uuid"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// FinishedEffects returns, by operation, the effects that are applied, also those that were taken back by other means.
func (i *Inbox) FinishedEffects(ctx context.Context, operations []models.Operation) (map[uuid.UUID][]rules.KnownEffect, error) {
	finished := map[uuid.UUID][]rules.KnownEffect{}
	judged, err := i.judgeAll(ctx, operations)
	for _, c := range judged {
		finished[c.ID] = slices.DeleteFunc(c.Verdict.Effects, func(e rules.KnownEffect) bool { return e.Status != rules.EffectApplied })
	}
	return finished, err
}

// Look is what a read for the watch came to.
type Look struct {
	Effects []rules.Effect
	// Next is the following page, if a list has one.
	Next string
	// Failure is the provider's. It quotes nothing about a customer, so it can be kept where no erasure reaches.
	Failure string
}

// ListAgain reads one page of a destination's list within its limits, or returns a *NoRoomError.
func (i *Inbox) ListAgain(ctx context.Context, name string, lister destination.EffectLister, query destination.EffectQuery) (Look, error) {
	var look Look
	err := i.Consult(ctx, name, query.Account, func(ctx context.Context) {
		flow.VisitOf(ctx).SpareNewWork()
		listed, next, err := lister.ListEffects(ctx, query)
		if look.Next = next; err != nil {
			look.Failure = strings.TrimSuffix(destination.Shorten(mask.Plain(err.Error())), ".")
		}
		for _, effect := range listed {
			look.Effects = append(look.Effects, effect.Effect)
		}
	})
	return look, err
}

// LookAgain is Recheck for a closed operation, but enters its history only if it changes what is known of its effects.
func (i *Inbox) LookAgain(ctx context.Context, id uuid.UUID) (Look, error) {
	seen, err := i.View(ctx, id, rules.Actor{})
	if err != nil || seen.ClosedAt == nil || seen.Erased() && !seen.Readable() {
		return Look{}, err
	}
	var look Look
	_, err = i.Visiting(ctx, seen, agent{}, func(ctx context.Context) (*Case, error) {
		flow.VisitOf(ctx).SpareNewWork()
		found, err := i.lookUp(ctx, seen, fundsSpared)
		if err != nil {
			return nil, err
		}
		if look.Effects = found.Listing.Own; found.Failed() {
			look.Failure = "the check of “" + seen.Key + "” failed. Press Check provider on its page to see why"
		}
		return caseOf(i.change(ctx, id, agent{}, decide.News{Lookup: found}, (*change).RecordIfNews))
	})
	if errors.Is(err, decide.ErrNoNews) {
		return look, nil
	}
	return look, asNoRoom(err)
}

// Consult runs a job's reads that are about no operation, within the destination's limits, or returns a *NoRoomError.
func (i *Inbox) Consult(ctx context.Context, name, account string, read func(context.Context)) error {
	return i.consult(ctx, name, account, agent{}, read)
}

func (i *Inbox) consult(ctx context.Context, name, account string, by agent, read func(context.Context)) error {
	subject := i.Open(&models.Record{Operation: models.Operation{Destination: name, Account: account, CreatedAt: i.Now()}})
	if _, err := i.loaderOf(ctx, i.store.Outside(ctx)).readStops(subject, models.Memory{}); err != nil {
		return err
	}
	_, err := i.Visiting(ctx, subject, by, func(ctx context.Context) (*Case, error) {
		read(ctx)
		return subject, nil
	})
	return asNoRoom(err)
}
