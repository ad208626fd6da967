package reconcile

import (
	"context"
	"errors"
	"strings"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/input"
)

// mostFailures in a row end a stage's reads, which would otherwise wait out a timeout for every item.
const mostFailures = 10

// target is nil if the destination has left the configuration, or has no lookup.
func (s *Service) target(r Reconciliation) destination.Configured {
	if found := s.config.Destinations[r.Scope.Destination]; found != nil && found.Contract().Lookup.Available {
		return found
	}
	return nil
}

func (s *Service) lister(r Reconciliation) destination.EffectLister {
	lister, _ := s.target(r).(destination.EffectLister)
	return lister
}

func (s *Service) amounts(r Reconciliation) destination.Amounts {
	if found := s.config.Destinations[r.Scope.Destination]; found != nil {
		return found.Amounts()
	}
	return destination.ISOAmounts{}
}

// failure is why a read brought nothing. The zero value is a read that worked.
type failure struct {
	why string
	// answered is set where the provider said that it does not know what was asked about.
	answered bool
}

// ask reads the provider within its limits. The failure is the provider's, and the error the inbox's own.
func (w *work) ask(ctx context.Context, account string, read func(context.Context) error) (failure, error) {
	if w.r.Bookmark.Failures >= mostFailures {
		return failure{why: "it was not tried, since the ten reads before it failed"}, nil
	}
	var failed error
	// An account that is shut says nothing about the next one, and says it at once.
	var accountShut bool
	err := w.inbox.Consult(ctx, w.r.Scope.Destination, account, func(ctx context.Context) {
		failed = read(ctx)
		accountShut = flow.VisitOf(ctx).AccountShut
	})
	if err := errors.Join(err, ctx.Err()); err != nil {
		return failure{}, err
	}
	_, answered := errors.AsType[*input.FieldError](failed)
	if failed == nil || answered || accountShut {
		w.r.Bookmark.Failures = 0
	} else {
		w.r.Bookmark.Failures++
	}
	if failed == nil {
		return failure{}, nil
	}
	return failure{strings.TrimSuffix(destination.Shorten(failed.Error()), "."), answered}, nil
}

// listPage keeps one page of effects.
func (w *work) listPage(ctx context.Context, query destination.EffectQuery) (count int, next string, failed failure, err error) {
	lister := w.lister(w.r)
	if lister == nil {
		return 0, "", failure{why: "the provider is no longer set up to be checked"}, nil
	}
	var listed []destination.ListedEffect
	if failed, err = w.ask(ctx, query.Account, func(ctx context.Context) (err error) {
		listed, next, err = lister.ListEffects(ctx, query)
		return err
	}); failed.why != "" || err != nil {
		return 0, "", failed, err
	}
	var effects []listedEffect
	seen := map[string]bool{}
	for _, effect := range listed {
		if !seen[effect.ID] {
			effects = append(effects, w.keptAs(effect, query.Account))
		}
		seen[effect.ID] = true
	}
	return len(effects), next, failed, keepListedEffects(w.db.WithContext(ctx), effects)
}

func (w *work) keptAs(effect destination.ListedEffect, account string) listedEffect {
	kept := listedEffect{
		ReconciliationID: w.r.ID, ProviderID: effect.ID, Account: account, Reference: effect.Reference,
		Payment: effect.Payment, PaymentAlias: effect.PaymentAlias, Status: effect.Status, MadeAt: effect.CreatedAt,
	}
	if effect.Amount != nil {
		kept.Amount, kept.Currency = &effect.Amount.Minor, effect.Amount.Currency
	}
	return kept
}

// listPayment keeps every effect on a payment, whenever it was made.
func (w *work) listPayment(ctx context.Context, account, payment string) (failure, error) {
	asked := destination.EffectQuery{Account: account, Payment: payment}
	query := asked
	if failed, read := w.paymentsRead[asked]; read {
		return failed, nil
	}
	failures := w.r.Bookmark.Failures
	for pages := 0; pages < destination.MostPages; {
		_, next, failed, err := w.listPage(ctx, query)
		// Starting again in the next round would meet the same limit at the same page.
		if full, ok := errors.AsType[*inbox.NoRoomError](err); ok && query.After != "" && full.Until.Before(w.ends) {
			if err := w.queue.SleepUntil(ctx, full.Until); err != nil {
				return failure{}, err
			}
			continue
		}
		if query.After = next; next == "" || err != nil {
			w.paymentsRead[asked] = failed
			return failed, err
		}
		pages++
	}
	// Each of its pages was a read that worked, but the list is one that failed.
	w.r.Bookmark.Failures, w.paymentsRead[asked] = failures+1, failure{why: "the payment's list does not end"}
	return w.paymentsRead[asked], nil
}
