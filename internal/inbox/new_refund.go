package inbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// longestTitle is how much of a reason names its refund in lists.
const longestTitle = 80

// RefundForm is what a person fills in for a refund, as they typed it.
type RefundForm struct {
	PaymentQuery
	// Loading tells one loading of the form from another, and Seen is the FoundPayment.Print that it showed.
	Loading, Seen string
	// Currency counts only where the provider does not say, and so does each part of Customer.
	Amount, Currency string
	Reason, Ticket   string
	Customer         Customer
	// Tried is set if it was already tried elsewhere, at TriedAt.
	Tried   bool
	TriedAt time.Time
}

// key is the same for every post of one loading, whatever was typed: going back to change the amount must not pay both.
func (f RefundForm) key(actor rules.Actor) string {
	return fmt.Sprintf("refund-%.10x", sha256.Sum256(fmt.Append(nil, actor.ID, "/", f.Loading)))
}

// RefundResult is what came of a RefundForm. It has either a case or problems.
type RefundResult struct {
	*Case
	// Repeated is set if the form had made the operation before, and nothing was done now.
	Repeated bool
	// Payment is as it has just been read, for showing the form again. A problem without a field is a whole sentence.
	Payment  *FoundPayment
	Problems []FieldError
}

// NewRefund reads the payment again, and makes the operation unless something on it has changed since the form showed it.
// The same commit asks an approver or, within the limit, adds the attempt. One that was tried elsewhere is only checked.
// Its errors include those of FindPayment.
func (i *Inbox) NewRefund(ctx context.Context, actor rules.Actor, form RefundForm) (RefundResult, error) {
	// A person who gives up during a slow read must find either nothing or all of it.
	ctx, key := context.WithoutCancel(ctx), form.key(actor)
	if known, err := i.refundUnder(ctx, actor, key); !errors.Is(err, models.ErrNotFound) {
		return known, err
	}
	found, err := i.FindPayment(ctx, actor, form.PaymentQuery)
	if err != nil {
		return RefundResult{}, err
	}
	result := RefundResult{Payment: found}
	submission, problems := i.submissionOf(ctx, actor, form, found)
	if result.Problems = problems; len(problems) == 0 {
		submission.Key = key
		result.Case, err = i.admitRefund(ctx, actor, form, submission, found.fact)
	}
	if problem, isBad := errors.AsType[*FieldError](err); isBad {
		result.Problems = append(result.Problems, *problem)
	} else if _, noRoom := throttled(err); noRoom {
		result.Problems = append(result.Problems, FieldError{Problem: found.Contract.Provider + " is too busy just now. Nothing was asked for, so try again in a moment."})
	} else if result.Case != nil || err != nil && !errors.Is(err, errKnownKey) {
		return result, err
	}
	// What stood in the way may be another post of this very form.
	if known, err := i.refundUnder(ctx, actor, key); !errors.Is(err, models.ErrNotFound) {
		return known, err
	}
	return result, nil
}

func (i *Inbox) refundUnder(ctx context.Context, actor rules.Actor, key string) (RefundResult, error) {
	id, err := i.store.Outside(ctx).OperationID(key)
	if err != nil {
		return RefundResult{}, err
	}
	known, err := i.View(ctx, id, actor)
	return RefundResult{Case: known, Repeated: true}, err
}

// submissionOf lists all that is wrong with the form at once. The submission has no key yet.
func (i *Inbox) submissionOf(ctx context.Context, actor rules.Actor, form RefundForm, found *FoundPayment) (_ Submission, problems []FieldError) {
	refuse := func(err error) {
		if problem, isBad := errors.AsType[*FieldError](err); isBad {
			problems = append(problems, *problem)
		}
	}
	switch provider := found.Contract.Provider; {
	case found.Failure != "" && !form.Tried:
		refuse(invalid("", provider+" could not be read, so nothing was asked for. Try again in a moment."))
	case form.Loading == "" || form.Seen != found.Print():
		refuse(invalid("", "The payment has changed since you saw it, so nothing was asked for. Look at it again, and ask only if this is still owed."))
	}
	target := i.config.Destinations[found.Destination]
	amount, err := found.amountIn(form, target.Amounts())
	refuse(err)
	reason := strings.TrimSpace(form.Reason)
	refuse(decide.CheckWords("reason", reason))
	request, err := requestOf(form.Ticket)
	refuse(err)
	customer := Customer{
		ID:   found.Payer.ID,
		Name: cmp.Or(found.Payer.Name, strings.TrimSpace(form.Customer.Name)), Email: cmp.Or(found.Payer.Email, strings.TrimSpace(form.Customer.Email)),
	}
	refuse(decide.CheckText("name", form.Customer.Name, decide.LongestName))
	refuse(checkEmail(strings.TrimSpace(form.Customer.Email)))
	refuse(checkTried(form, i.Now()))
	if len(problems) > 0 {
		return Submission{}, problems
	}
	submission := Submission{
		Destination: found.Destination, Account: found.Account, Currency: amount.Currency, Request: request,
		// Masked first, since a part of a card's number would not be known for one.
		Title:    oneLine(mask.Plain(reason), longestTitle),
		Customer: Customer{ID: oneLine(customer.ID, decide.LongestName), Name: oneLine(customer.Name, decide.LongestName), Email: oneLine(customer.Email, decide.LongestName)},
	}
	noRoom := i.consult(ctx, found.Destination, found.Account, person(actor), func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, found.Contract.Timeout)
		defer cancel()
		submission.Payload, err = target.(destination.Refunder).WriteRefund(ctx, found.ID, amount)
	})
	if refuse(err); len(problems) == 0 && cmp.Or(err, noRoom) != nil {
		refuse(invalid("", found.Contract.Provider+" could not be read, so nothing was saved. Try again in a moment."))
	}
	return submission, problems
}

// amountIn holds one that was tried elsewhere only against what was paid, since it may be among those that have gone back.
func (p *FoundPayment) amountIn(form RefundForm, amounts destination.Amounts) (amount rules.Amount, err error) {
	if amount.Currency = cmp.Or(p.Currency, sheet.CurrencyCode(strings.TrimSpace(form.Currency))); !money.Known(amount.Currency) {
		return amount, invalid("currency", "must be the payment's, as a code such as EUR")
	}
	if amount.Minor, err = sheet.TypedAmount(form.Amount, amount.Currency, amounts.Decimals(amount.Currency)); err != nil {
		return amount, invalid("amount", err.Error())
	}
	switch left, _ := p.Left(); {
	case p.Funds == nil:
	case form.Tried && amount.Minor > p.Funds.Paid:
		err = invalid("amount", "is more than the "+p.Format(p.Funds.Paid)+" that was paid")
	case !form.Tried && amount.Minor > left:
		err = invalid("amount", "is more than the "+p.Format(left)+" that is left")
	}
	return amount, err
}

// requestOf takes a link's last part with a digit for the ticket's number, so that a number and its link are one request.
func requestOf(ticket string) (Request, error) {
	ticket = strings.TrimSpace(ticket)
	link, isLink := destination.WebAddress(ticket)
	switch {
	case !isLink && strings.Contains(ticket, "://"), isLink && link.User != nil:
		return Request{}, invalid("ticket", "must be a number, or a link that starts with https:// and holds no password")
	case !isLink:
		return Request{ID: strings.TrimSpace(strings.TrimPrefix(ticket, "#"))}, decide.CheckText("ticket", ticket, decide.LongestName)
	}
	request := Request{URL: ticket}
	for _, part := range slices.Concat(strings.Split(link.Fragment, "/"), strings.Split(link.Path, "/")) {
		if strings.ContainsFunc(part, unicode.IsDigit) && destination.PathID.MatchString(part) {
			request.ID = part
		}
	}
	return request, decide.CheckText("ticket", ticket, decide.LongestURL)
}

func checkEmail(email string) error {
	if email != "" && (!strings.Contains(email, "@") || strings.ContainsFunc(email, unicode.IsSpace)) {
		return invalid("email", "must be one such as name@example.com")
	}
	return decide.CheckText("email", email, decide.LongestName)
}

// checkTried sends nothing for a person who gave the time and missed the box.
func checkTried(form RefundForm, now time.Time) error {
	const watchAhead = 5 * time.Minute
	switch {
	case !form.Tried && !form.TriedAt.IsZero():
		return invalid("tried_at", "must be empty, unless you tick that you already tried this")
	case form.Tried && form.TriedAt.Before(now.AddDate(-10, 0, 0)):
		return invalid("tried_at", "must be the day and the time at which you tried")
	case form.TriedAt.After(now.Add(watchAhead)):
		return invalid("tried_at", "must not be in the future")
	}
	return nil
}

// oneLine makes a label of a text, which may be a provider's.
func oneLine(text string, longest int) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, ""), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	if line := []rune(strings.Join(words, " ")); len(line) > longest {
		return string(line[:longest-1]) + "…"
	}
	return strings.Join(words, " ")
}

// admitRefund may return errKnownKey, and never joins the operation that has the key.
func (i *Inbox) admitRefund(ctx context.Context, actor rules.Actor, form RefundForm, submission Submission, payment *models.PaymentFact) (*Case, error) {
	origin := models.OriginNewRefund
	if form.Tried {
		origin = models.OriginLogged
	}
	checked, err := decide.Arrive(models.Token{}, submission, origin, i.Now())
	if err != nil {
		return nil, err
	}
	checked.By, checked.Request.ReceivedAt = person(actor), form.TriedAt
	arrived := &arrival{Arrival: checked, payment: payment}
	if form.Tried {
		arrived.whenNew = func(c *change) error { return c.LogRefund(form.Reason, form.TriedAt) }
		return i.logAndCheck(ctx, arrived)
	}
	arrived.news.MayCall, arrived.whenNew = true, func(c *change) error { return c.AskForRefund(form.Reason) }
	return i.checkAndAsk(ctx, arrived)
}

func (i *Inbox) logAndCheck(ctx context.Context, arrived *arrival) (*Case, error) {
	made, err := i.create(ctx, arrived)
	if err != nil || !made.Contract.Lookup.Available {
		return caseOf(made, err)
	}
	// Without room for it, a person or the schedule makes it later.
	if checked, err := i.checkBy(ctx, made.Case, arrived.By, fundsWanted); !isRefused(err) {
		return checked, err
	}
	return made.Case, nil
}

// checkAndAsk checks also where first sends are spared that, since no workflow vouches for this one.
func (i *Inbox) checkAndAsk(ctx context.Context, arrived *arrival) (*Case, error) {
	draft, err := i.draftIfNew(ctx, arrived)
	if err != nil {
		return nil, err
	}
	return i.Visiting(ctx, draft, arrived.By, func(ctx context.Context) (*Case, error) {
		if arrived.firstLook = i.getToken(ctx, draft); arrived.firstLook == nil && draft.Contract.Lookup.Available {
			arrived.firstLook = i.readProvider(ctx, draft, fundsNeeded)
			if err := i.checkOthers(ctx, draft, arrived.firstLook, false); err != nil {
				return nil, err
			}
		}
		if err := awaitRate(ctx, arrived.firstLook); err != nil {
			return nil, err
		}
		made, err := i.create(ctx, arrived)
		if err != nil || made.Call == nil {
			return caseOf(made, err)
		}
		return i.place(ctx, made)
	})
}
