package wording

import (
	"cmp"
	"slices"
	"time"

	"recovery-inbox/internal/rules"
)

// ForCustomer is the one sentence to tell the customer, before it has a language. The zero value says nothing.
type ForCustomer struct {
	News News
	// Amount is that of the refund which the sentence is about, and Wrong that of one which was made in its place.
	// Either is zero unless both its figure and its currency are known.
	Amount, Wrong Money
	// MadeAt is when the provider made it. Failing that, KnownAt is a time by which it had.
	MadeAt, KnownAt time.Time
	// Deadline is when the provider stops waiting for the customer.
	Deadline                time.Time
	BankReference, Provider string
}

// Money is an amount with the decimals that its provider counts in.
type Money struct {
	rules.Amount
	Decimals int
}

// Tell chooses what the evidence lets the customer be told. It promises nothing that nobody has decided.
func Tell(verdict rules.Verdict, decimals func(currency string) int) ForCustomer {
	if verdict.Evidence.Withheld != nil {
		return ForCustomer{News: LookingIntoIt}
	}
	facts, ok := verdict.Evidence.Facts()
	if !ok || facts.History.NeverStarted || facts.Contract.Manual && facts.State != rules.Declined {
		return ForCustomer{}
	}
	t := &teller{Facts: facts, decimals: decimals}
	t.told.Provider = cmp.Or(facts.Contract.Brand, facts.Contract.Provider)
	if !facts.OtherCurrency {
		t.told.Amount = t.money(facts.History.Revision().Amount)
	}
	t.told.News = t.news()
	if !t.isRefund() {
		t.told.News = cmp.Or(forOtherCalls[t.told.News], t.told.News)
	}
	return t.told
}

// teller's methods return the news, and note its arguments in told.
type teller struct {
	rules.Facts
	decimals func(currency string) int
	told     ForCustomer
}

func (t *teller) news() News {
	switch {
	case t.Undoing && len(t.Standing) <= 1:
		return t.beingUndone()
	case !t.State.Closed() && (t.FailedAfterAll || t.CameAfterUndo || t.StillThere):
		return Problem
	case t.Compensated:
		return t.undone()
	case t.Wrong || t.Strategy == rules.StrategyApologise && len(t.Standing) > 0:
		return t.wrong()
	case len(t.Standing) > 0:
		return t.standing(t.Standing[0])
	case t.History.AlreadyMade && len(t.Effects) == 0:
		return IssuedOnRecord
	case t.Original != nil && t.State == rules.Excluded:
		return t.duplicate(*t.Original)
	case t.Outcome == rules.Unknown:
		return t.unknown()
	}
	return t.notMade()
}

func (t *teller) isRefund() bool { return For(t.Contract).noun == refundNoun }

// vouched reports whether more than a caller's word shows the effect.
func (t *teller) vouched(effect rules.KnownEffect) bool {
	return effect.Source != rules.FromReport && !t.Missed
}

// beingUndone also names what was due, where the refund was for another amount.
func (t *teller) beingUndone() News {
	if len(t.Standing) == 0 {
		return BeingUndone
	}
	effect, due := t.Standing[0], t.told.Amount
	t.about(effect)
	if made := t.told.Amount; t.isRefund() && onlyMoneyDiffers(effect.Effect) && knownToDiffer(made, due) {
		t.told.Amount, t.told.Wrong = due, made
		return WrongBeingUndone
	}
	return BeingUndone
}

func knownToDiffer(a, b Money) bool { return a != Money{} && b != Money{} && a != b }

func (t *teller) standing(effect rules.KnownEffect) News {
	t.about(effect)
	vouched := t.vouched(effect)
	if effect.Status == rules.EffectApplied {
		t.told.KnownAt, t.told.BankReference = effect.SeenAt, effect.BankReference
		return either(vouched, Issued, IssuedOnRecord)
	}
	t.told.Deadline = effect.Awaits.By
	switch {
	case !vouched:
		return ProcessingOnRecord
	case effect.Awaits.Need == rules.NeedsBankDetails:
		return NeedsBankDetails
	case effect.Awaits.Need == rules.NeedsCustomer:
		return NeedsCustomer
	}
	// A low balance is not the customer's business.
	return Processing
}

// wrong names what was really paid, unless more than the money differs: it may then have gone to somebody else.
func (t *teller) wrong() News {
	if t.State.Closed() && t.Outcome == rules.Applied && len(t.Standing) == 1 && t.vouched(t.Standing[0]) {
		t.about(t.Standing[0])
		return IssuedWithApology
	}
	vague := either(t.State.Closed(), NotCorrected, Problem)
	elsewhere := slices.ContainsFunc(t.Standing, func(e rules.KnownEffect) bool { return len(e.Differs) > 0 && !onlyMoneyDiffers(e.Effect) })
	if t.Outcome != rules.Mismatch || !t.isRefund() || elsewhere {
		return vague
	}
	if t.told.Wrong = t.total(t.Standing); len(t.Standing) > 1 {
		return SeveralRefunds
	}
	if !knownToDiffer(t.told.Wrong, t.told.Amount) {
		return vague
	}
	effect := t.Standing[0]
	t.told.MadeAt, t.told.KnownAt, t.told.BankReference = effect.CreatedAt, effect.SeenAt, effect.BankReference
	return either(effect.Status == rules.EffectApplied && t.vouched(effect), WrongAmount, WrongAmountOnRecord)
}

func (t *teller) undone() News {
	undone := slices.DeleteFunc(slices.Clone(t.Effects), func(e rules.KnownEffect) bool { return !e.Undone })
	if t.UndoneAsWrong {
		if len(undone) == 1 {
			t.told.Wrong = t.money(undone[0].Amount)
		}
		switch {
		case t.Owed && !mayBePaidByAnother(t.Facts):
			return WrongUndoneOwed
		case t.Replacement.SettledElsewhere:
			return WrongUndoneSettled
		case t.Replacement.State == rules.Resolved:
			return WrongUndoneReplaced
		}
		return WrongUndoneUnconfirmed
	}
	if len(undone) == 1 {
		t.about(undone[0])
	}
	if t.PaidOtherwise {
		return UndoneAndSettled
	}
	return either(takenBack(t.Facts), TakenBack, Cancelled)
}

// duplicate gives the original's outcome. Only its row is at hand, which does not say who vouches for it.
func (t *teller) duplicate(original rules.Relative) News {
	if original.Amount != nil {
		t.told.Amount = t.money(original.Amount)
	}
	switch {
	case original.State == rules.Compensated:
		// It reopens unless that one was also settled another way.
		return Settled
	case original.Outcome == rules.Applied:
		t.told.KnownAt = original.PaidAt
		return IssuedOnRecord
	case original.Outcome == rules.Pending:
		return ProcessingOnRecord
	case original.Outcome == rules.Mismatch:
		t.told.Wrong = t.money(original.Paid)
		named := t.isRefund() && t.told.Wrong != Money{} && t.told.Amount != Money{}
		return either(named, WrongAmountOnRecord, either(original.State.Closed(), NotCorrected, Problem))
	case original.PaidOtherwise:
		return Settled
	case original.Outcome == rules.Unknown:
		return either(original.State.Closed(), Unconfirmed, Confirming)
	}
	return either(t.Outcome == rules.Unknown, Unconfirmed, StillOpen)
}

func (t *teller) unknown() News {
	switch {
	case t.Undone:
		return UndoneMaybeTwice
	case t.PaidOtherwise:
		return SettledUnconfirmed
	}
	return either(t.State.Closed(), Unconfirmed, Confirming)
}

// notMade first rules out every way in which the customer may have been paid all the same.
func (t *teller) notMade() News {
	closed, failed := t.State.Closed(), t.Failed
	switch {
	case t.PaidOtherwise:
		return Settled
	case closed && t.History.LastCategory() == rules.DuplicateRequest:
		return Repeat
	case t.State == rules.Declined:
		return NotEligible
	case t.LookalikeHolds:
		return either(closed, OtherSeenNoSecond, OtherSeen)
	case len(t.Holds) > 0 && !closed:
		return OtherRequest
	case t.InDispute:
		return Disputed
	case failed != nil && failed.Gone:
		return either(closed, Unconfirmed, Problem)
	case failed != nil && failed.Source != rules.FromFinding:
		t.about(*failed)
		return either(failed.Cancelled(), Cancelled, Failed)
	}
	return either(closed, NotIssued, StillOpen)
}

// about makes the sentence speak of that effect: of its own amount, and of the day that the provider gives it.
func (t *teller) about(effect rules.KnownEffect) {
	if effect.Amount != nil || len(effect.Differs) > 0 {
		t.told.Amount = t.money(effect.Amount)
	}
	t.told.MadeAt = effect.CreatedAt
}

// total is zero unless every amount is known, and in one currency.
func (t *teller) total(effects []rules.KnownEffect) (sum Money) {
	for i, effect := range effects {
		each := t.money(effect.Amount)
		if each == (Money{}) || i > 0 && each.Currency != sum.Currency || sum.Minor+each.Minor < sum.Minor {
			return Money{}
		}
		each.Minor += sum.Minor
		sum = each
	}
	return sum
}

func (t *teller) money(amount *rules.Amount) Money { return moneyOf(amount, t.History, t.decimals) }

// moneyOf takes a missing currency from the payment, or else from the request.
func moneyOf(amount *rules.Amount, history *rules.History, decimals func(currency string) int) Money {
	if amount == nil {
		return Money{}
	}
	currency := cmp.Or(amount.Currency, history.Currency)
	if asked := history.Revision().Amount; asked != nil {
		currency = cmp.Or(currency, asked.Currency)
	}
	if currency == "" {
		return Money{}
	}
	return Money{rules.Amount{Minor: amount.Minor, Currency: currency}, decimals(currency)}
}

func either(condition bool, yes, no News) News {
	if condition {
		return yes
	}
	return no
}
