package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gorm.io/gorm"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// PaymentQuery is a payment as a person names it. The destination may be empty.
type PaymentQuery struct{ Pasted, Destination string }

// ErrWhichProvider says that several destinations could have the payment.
var ErrWhichProvider = errors.New("the payment could be at several providers")

// FoundPayment is a payment that has just been read, for a person who may want to refund it. Nothing of it is saved.
type FoundPayment struct {
	*Statement
	Destination, Account string
	ID, URL              string
	Payer                destination.Payer
	// Failure says why a provider that can be read was not.
	Failure string
	// NoApprover is set if nobody but the person could approve.
	NoApprover bool

	fact *models.PaymentFact
}

// Print changes with all that a person would want to see before they ask: what has gone back or may have, and what one press sends.
func (p *FoundPayment) Print() string {
	taking := slices.DeleteFunc(slices.Clone(p.Lines), func(line Line) bool { return !line.Stage.Takes() })
	return destination.Fingerprint(fmt.Sprint(
		p.Destination, p.ID, p.Currency, len(taking), p.Sum(StageRefunded, StagePending, StageUnknown), p.Disputed, p.Contract.ApprovalAbove))
}

// Refunders lists the destinations at which a person can ask for a refund.
func (i *Inbox) Refunders() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(i.config.Destinations)) {
		if _, refunds := i.config.Destinations[name].(destination.Refunder); refunds {
			names = append(names, name)
		}
	}
	return names
}

// MayHave lists those of them that could have the payment.
func (i *Inbox) MayHave(pasted string) []string {
	var possible, certain, sameMode []string
	for _, name := range i.Refunders() {
		named, recognised := i.recognise(name, pasted)
		if !recognised {
			continue
		}
		if possible = append(possible, name); named.Certain {
			if certain = append(certain, name); !named.Mode.Excludes(i.ContractNamed(name).Mode) {
				sameMode = append(sameMode, name)
			}
		}
	}
	for _, names := range [][]string{sameMode, certain} {
		if len(names) > 0 {
			return names
		}
	}
	return possible
}

func (i *Inbox) recognise(name, pasted string) (destination.Named, bool) {
	return i.config.Destinations[name].(destination.Refunder).Recognise(destination.ReadPasted(pasted))
}

// FindPayment reads a payment and all that is on it. It may return ErrWhichProvider or a *FieldError.
func (i *Inbox) FindPayment(ctx context.Context, actor rules.Actor, query PaymentQuery) (*FoundPayment, error) {
	if !actor.HasAny(rules.ActionRetry.Roles()...) {
		return nil, flow.ErrWrongRole
	}
	names := i.MayHave(query.Pasted)
	switch {
	case len(names) == 0:
		return nil, invalid("payment", "must be a payment's id, or the link to its page, at a provider that is connected here")
	case slices.Contains(names, query.Destination):
		names = []string{query.Destination}
	case len(names) > 1:
		return nil, ErrWhichProvider
	}
	name := names[0]
	named, _ := i.recognise(name, query.Pasted)
	switch contract := i.ContractNamed(name); {
	case i.StandsAsideFor(name):
		return nil, ErrAside
	case named.Mode.Excludes(contract.Mode):
		return nil, invalid("payment", fmt.Sprintf("is a %s one, but %s is connected in %s mode", named.Mode, contract.Provider, contract.Mode))
	}
	// A link names the account also where that is the destination's own, which its other operations do not name.
	found, err := i.readNamed(ctx, actor, name, "", named.Payment)
	if _, unknown := errors.AsType[*FieldError](err); unknown && named.Account != "" {
		return i.readNamed(ctx, actor, name, named.Account, named.Payment)
	}
	return found, err
}

// readNamed looks at the payment as an operation on it would, through a draft that is never admitted.
func (i *Inbox) readNamed(ctx context.Context, actor rules.Actor, name, account, payment string) (*FoundPayment, error) {
	target := i.config.Destinations[name]
	arrived, err := decide.Arrive(models.Token{}, Submission{
		Key: models.NewID().String(), Destination: name, Account: account, Payload: target.(destination.Refunder).Naming(payment),
	}, models.OriginNewRefund, i.Now())
	if err != nil {
		return nil, err
	}
	draft, err := i.Draft(arrived)
	if err != nil {
		return nil, err
	}
	look := &decide.Lookup{Check: rules.Check{StartedAt: i.Now()}}
	if draft.Contract.ReadsPayments {
		err = i.consult(ctx, name, account, person(actor), func(ctx context.Context) { look = i.readForPerson(ctx, draft, look) })
	}
	if _, noRoom := errors.AsType[*NoRoomError](err); noRoom {
		look.Check.Failure = "it is too busy just now"
	} else if err != nil {
		return nil, err
	}
	if look.Check.UnknownPayment {
		return nil, invalid("payment", "is not known at "+draft.Contract.Provider+". Check the id, and whether it is a test payment")
	}
	found := &FoundPayment{Destination: name, Account: account, ID: payment, URL: look.Read.URL, Payer: look.Read.Payer, Failure: look.Check.Failure, fact: look.Payment}
	if linker, links := target.(destination.PaymentLinker); links {
		found.URL = linker.PaymentURL(account, payment)
	}
	return found, i.read(ctx, func(tx *gorm.DB, l loader) (err error) {
		if look.Payment != nil {
			draft.NotePayment(*look.Payment, l.now)
		}
		if err := l.survey(draft, decide.News{Lookup: look}); err != nil {
			return err
		}
		reading := draft.ReadingOf(look, destination.MostListed)
		if found.Statement = blankStatement(draft); reading != nil {
			found.note(reading, look.Check.StartedAt)
		}
		found.FailedSince = reading == nil && look.Failed()
		if found.NoApprover, err = noApproverBut(tx, actor.ID); err != nil {
			return err
		}
		return found.fill(draft, cmp.Or(reading, new(models.Reading))).nameAskers(tx)
	})
}

// readForPerson fails unless it has read the payment itself, without which nobody knows what is left.
func (i *Inbox) readForPerson(ctx context.Context, draft *Case, look *decide.Lookup) *decide.Lookup {
	// A slip in a paste must not suspend the workflows' sends.
	flow.VisitOf(ctx).SpareNewWork()
	if draft.Contract.Lookup.Available {
		if look = i.readProvider(ctx, draft, fundsSpared); look.Failed() || look.Read.Funds != nil {
			return look
		}
	}
	var err error
	if look.Read, err = askForPayment(ctx, draft); err != nil {
		look.Check.Failure, look.Check.UnknownPayment = draft.QuoteFailure(err), errors.Is(err, destination.ErrUnknownPayment)
	} else {
		look.Payment = paymentFact(draft, look.Read)
	}
	return look
}
