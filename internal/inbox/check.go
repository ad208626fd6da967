package inbox

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/google/uuid"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Check reads the provider and records what it shows. It is never stale.
func (i *Inbox) Check(ctx context.Context, command Command) (*Case, error) {
	seen, err := i.View(ctx, command.Operation, command.Actor)
	if err != nil {
		return nil, err
	}
	if permission := seen.Verdict.Actions[rules.ActionCheck]; !permission.Possible() {
		return nil, &RefusedError{Case: seen, Permission: permission}
	}
	// A batch would double its reads for pages that nobody has open.
	if jobs.Running(ctx).Lane != "" {
		return i.check(ctx, seen, person(command.Actor))
	}
	return i.checkBy(ctx, seen, person(command.Actor), fundsWanted)
}

func (i *Inbox) check(ctx context.Context, seen *Case, by agent) (*Case, error) {
	return i.checkBy(ctx, seen, by, fundsSpared)
}

func (i *Inbox) checkBy(ctx context.Context, seen *Case, by agent, need fundsNeed) (*Case, error) {
	return i.Visiting(ctx, seen, by, func(ctx context.Context) (*Case, error) {
		found := i.readProvider(ctx, seen, need)
		// No call rests on this check, so the others can wait unless a person does.
		if err := i.checkOthers(ctx, seen, found, !by.IsPerson()); err != nil {
			return nil, err
		}
		return i.recordLookup(ctx, seen, by, found)
	})
}

// lookUp reads the provider, and first brings up to date the other operations that the answer shows news of.
func (i *Inbox) lookUp(ctx context.Context, seen *Case, need fundsNeed) (*decide.Lookup, error) {
	found := i.readProvider(ctx, seen, need)
	return found, i.checkOthers(ctx, seen, found, false)
}

// fundsNeed says whether a check reads the payment itself, where its list and the want of a currency have not brought it.
type fundsNeed int

const (
	fundsSpared fundsNeed = iota
	// fundsWanted is for a page, so a failure leaves the check as it is, and the page gives the older figure with its time.
	fundsWanted
	// fundsNeeded is for a send, since a dispute shows nowhere else. A failure fails the check.
	fundsNeeded
)

// readProvider never fails: a provider that cannot be read is evidence too.
func (i *Inbox) readProvider(ctx context.Context, seen *Case, need fundsNeed) *decide.Lookup {
	if seen.HasUnlistedMoney() {
		// The list alone would pass for proof.
		need = fundsNeeded
	}
	request := seen.Request()
	request.Attempted = len(seen.Attempts) > 0
	found := &decide.Lookup{Digest: seen.Revision().Digest, Check: rules.Check{
		StartedAt: i.Now(), Route: seen.Target.Route(seen.Account), Reliable: seen.Contract.Lookup.Reliable,
	}}
	var listErr, paymentErr error
	list := func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, seen.Contract.Timeout)
		defer cancel()
		if seen.Erased() {
			found.Listing, listErr = i.lookUpErased(ctx, seen, request)
		} else {
			found.Listing, listErr = seen.Target.Lookup(ctx, request, seen.EffectIDs())
		}
	}
	read := func(ctx context.Context) {
		if found.Read, paymentErr = askForPayment(ctx, seen); paymentErr == nil && seen.LacksPayment() {
			found.Payment = paymentFact(seen, found.Read)
		}
	}
	v := flow.VisitOf(ctx)
	switch {
	case !seen.LacksPayment():
		list(ctx)
	case v.Unlimited():
		v.Together(ctx, list, read)
	default:
		if list(ctx); listErr == nil && found.Listing.Payment == nil {
			read(ctx)
		}
	}
	if payment := found.Listing.Payment; payment != nil && found.Payment == nil && len(seen.Payment().IDs) == 0 {
		found.Payment, paymentErr = paymentFact(seen, *payment), nil
	}
	if payment := found.Listing.Payment; payment != nil && payment.Funds != nil {
		found.Read = *payment
	} else if listErr == nil && paymentErr == nil && seen.ReadsPayment() {
		if need != fundsSpared && len(found.Read.IDs) == 0 {
			if read(ctx); need == fundsWanted {
				paymentErr = nil
			}
		}
		if found.Unlisted() > 0 {
			// A refund may have been made between the two reads. A list that is read last has all that the sum had.
			if read(ctx); paymentErr == nil {
				list(ctx)
			}
		}
	}
	if listErr != nil {
		found.Listing.Abridge()
	}
	if err := cmp.Or(listErr, paymentErr); err != nil {
		check := &found.Check
		check.Failure = seen.QuoteFailure(err)
		check.Cause, check.UnknownPayment, check.NothingToSeek = v.Trouble, errors.Is(err, destination.ErrUnknownPayment), errors.Is(err, destination.ErrNothingToSeek)
	}
	return found
}

// getToken comes before a send's attempt, so that a failure to get one uses none. That failure is
// returned as a failed check, and paces the send as any does. Otherwise the result is nil.
func (i *Inbox) getToken(ctx context.Context, seen *Case) *decide.Lookup {
	startedAt := i.Now()
	err := i.wireTo(seen.Destination).GetToken(ctx)
	if err == nil {
		return nil
	}
	return &decide.Lookup{Digest: seen.Revision().Digest, Check: rules.Check{
		StartedAt: startedAt, Route: seen.Target.Route(seen.Account), Failure: seen.QuoteFailure(err), Cause: flow.VisitOf(ctx).Trouble, NoToken: true,
	}}
}

// wireTo gives a destination that is not configured a wire that needs no token.
func (i *Inbox) wireTo(name string) *destination.Wire {
	if configured, ok := i.config.Destinations[name]; ok {
		return configured.Wire()
	}
	return new(destination.Wire)
}

func paymentFact(seen *Case, payment destination.Payment) *models.PaymentFact {
	return &models.PaymentFact{Named: seen.Revision().Payment, IDs: payment.IDs, Currency: payment.Currency, URL: payment.URL, Mode: payment.Mode}
}

// checkBeforeLink records what the provider shows now, so that a form which showed something else is stale.
// A read that fails changes nothing, and the answer then rests on the last one that worked.
func (i *Inbox) checkBeforeLink(ctx context.Context, command Command, name string) error {
	seen, err := i.View(ctx, command.Operation, command.Actor)
	if err != nil {
		return err
	}
	_, version, _ := strings.Cut(command.Seen, "-")
	version, _, _ = strings.Cut(version, "-")
	if actions := seen.Verdict.Actions; version != seen.Verdict.Version || !actions[rules.ActionLink].Possible() || !actions[rules.ActionCheck].Possible() {
		return nil
	}
	if seen, err = i.check(ctx, seen, person(command.Actor)); err != nil {
		return err
	}
	// Only a list of the whole payment shows what has become of another operation's effect.
	last, checked := seen.LastCheck()
	original, isOperation := seen.Relative(name)
	if !isOperation || original.State == rules.InFlight || checked && (last.Fact.Check.ListedPayment || !last.Fact.Check.Succeeded()) {
		return nil
	}
	other, err := i.View(ctx, original.ID, command.Actor)
	if err == nil && other.Verdict.Actions[rules.ActionCheck].Possible() {
		_, err = i.check(ctx, other, person(command.Actor))
	}
	return err
}

// readPayment asks the provider for a payment's currency and other ids. It returns nil where that is no payment's reader.
func readPayment(ctx context.Context, seen *Case) (fact *models.PaymentFact, err error) {
	payment, err := askForPayment(ctx, seen)
	if err == nil && len(payment.IDs) > 0 {
		fact = paymentFact(seen, payment)
	}
	return fact, err
}

// askForPayment returns the zero payment unless it has read one.
func askForPayment(ctx context.Context, seen *Case) (destination.Payment, error) {
	reader, ok := seen.Target.(destination.PaymentReader)
	if !ok {
		return destination.Payment{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, seen.Contract.Timeout)
	defer cancel()
	payment, err := reader.ReadPayment(ctx, seen.Request())
	if err != nil {
		return destination.Payment{}, err
	}
	return payment, nil
}

// checkBeforeUndo reads the effect again, so that nothing is taken back which has failed unseen.
// If that read fails, the undo rests on the last one that worked.
func (i *Inbox) checkBeforeUndo(ctx context.Context, follows *decide.Follows, actor rules.Actor) error {
	if follows == nil || !follows.Proposal.Ask.Compensation.TakesBack() || !follows.Original.Contract.Lookup.Available || follows.Original.Erased() {
		return nil
	}
	seen, err := i.View(ctx, follows.Original.ID, actor)
	if err == nil {
		_, err = i.check(ctx, seen, person(actor))
	}
	return err
}

// checkAlone is the inbox's check that goes on to no other operation.
func (i *Inbox) checkAlone(ctx context.Context, seen *Case) (*Case, error) {
	return i.Visiting(ctx, seen, agent{}, func(ctx context.Context) (*Case, error) {
		return i.recordLookup(ctx, seen, agent{}, i.readProvider(ctx, seen, fundsSpared))
	})
}

func (i *Inbox) recordLookup(ctx context.Context, seen *Case, by agent, found *decide.Lookup) (*Case, error) {
	return caseOf(i.changeSeen(ctx, seen, by, decide.News{Lookup: found}, always((*change).RecordLookup)))
}

// Recheck is a job's Check, of an operation that is open or closed. It may return a *NoRoomError.
func (i *Inbox) Recheck(ctx context.Context, id uuid.UUID) (*Case, error) {
	seen, err := i.View(ctx, id, rules.Actor{})
	if err != nil {
		return nil, err
	}
	checked, err := i.check(ctx, seen, agent{})
	return checked, asNoRoom(err)
}
