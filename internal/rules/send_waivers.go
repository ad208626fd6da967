package rules

import "slices"

// Waivers are the obstacles to a send that an approver can set aside.
type Waivers struct {
	// Amount says why the amount needs approval. Up to schema 19 a proposal stored a sentence here.
	Amount Code `json:"amount,omitempty"`
	// Separate holds the operations from which this one must be agreed to be separate.
	Separate []Neighbour `json:"separate,omitempty"`
	// Policy is the version of the policy that would be overridden.
	Policy string `json:"policy,omitempty"`
}

var waivable = []Obstacle{PolicyChanged, AboveLimit, HasRelative}

func (a *assessment) waivers() Waivers {
	waivers := a.separation().Waivers
	waivers.Amount, _ = a.amountDoubt.(Code)
	if _, ok := a.obstacle(PolicyChanged); ok {
		waivers.Policy = a.PolicyDoubt.Edition
	}
	return waivers
}

func (a *assessment) policyAgrees() Permission {
	if a.PolicyDoubt != nil && !a.waivedFor(DecidedPolicy, a.PolicyDoubt.Edition) {
		return blocked(PolicyChanged, *a.PolicyDoubt)
	}
	return Permission{}
}

func (a *assessment) withinLimit() Permission {
	if a.amountDoubt != nil {
		return blocked(AboveLimit, Reasons{a.amountDoubt, ApproverSigns})
	}
	return Permission{}
}

// doubtAmount gives only a Code, since a proposal stores it.
func (a *assessment) doubtAmount() Reason {
	revision, limits := a.revision, a.contract.ApprovalAbove
	approved := a.waived(func(d Decision) bool {
		return d.Kind == DecidedAmount && d.Revision == revision.Number
	})
	switch {
	case approved:
		return nil
	case revision.Unbounded:
		return AmountUnbounded
	case len(limits) == 0 && a.ByPerson && revision.Amount != nil:
		return AmountByPerson
	case len(limits) == 0:
		return nil
	case revision.Amount == nil:
		return AmountMissing
	}
	currency := revision.Amount.Currency
	switch {
	case revision.CurrencyInPayload, !a.contract.ReadsPayments:
	case a.Currency != "":
		currency = a.Currency
	case a.Occasion != Browsing || !a.mayYetReadPayment():
		return CurrencyUnconfirmed
	case currency == "":
		// The check before the send may yet learn it, and this rule then runs again.
		return nil
	}
	limit, listed := limits[currency]
	switch {
	case !listed:
		return CurrencyWithoutLimit
	case revision.Amount.Minor > limit:
		return AmountAboveLimit
	}
	return nil
}

// mayYetReadPayment reports whether the next send is sure to follow the first check that works.
func (a *assessment) mayYetReadPayment() bool {
	goesUnchecked := a.findingStandsInForCheck() && a.lookupFailing()
	return a.checksFirst() && !goesUnchecked && !slices.ContainsFunc(a.Checks, Check.Succeeded)
}
