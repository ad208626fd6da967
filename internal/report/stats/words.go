package stats

import "time"

// Kind is what a selection counts: the backlog at a moment, or one kind of milestone in a period.
type Kind string

// The kinds.
const (
	Backlog  Kind = "backlog"
	Stuck    Kind = "stuck"    // the part of the backlog that is not known to be paid, nor simply on its way
	Opened   Kind = "opened"   // it reached the inbox
	Reopened Kind = "reopened" // it was closed, and is open again
	Closed   Kind = "closed"   // and has stayed as it closed
	Approved Kind = "approved" // a proposal got its last signature; the answer to a hold is none
	Failed   Kind = "failed"   // a call or the check before the first failed, for a cause that was new to the operation
	Spared   Kind = "spared"   // it closed after a check found the effect of a call whose outcome was unknown, and that still stands
	// BesideTwin is a send beside an equal operation on the payment, with nobody asked.
	BesideTwin Kind = "beside_twin"
	// Prevented is a closing after a check or a hold kept a send from repeating a payment, for as long as that payment stands.
	Prevented Kind = "prevented"
)

var milestoneKinds = []Kind{Opened, Reopened, Closed, Approved, Failed, Spared, BesideTwin, Prevented}

// AtAMoment reports whether it counts what was open at one moment, and not what happened in a period.
func (k Kind) AtAMoment() bool { return k == Backlog || k == Stuck }

// HasMoney reports whether its tallies add up amounts.
func (k Kind) HasMoney() bool { return k.AtAMoment() || k == Closed || k == Prevented }

// Facet is something that operations are counted by. Its value is its name in an address.
type Facet string

// The facets.
const (
	ByAge         Facet = "age"
	ByDeadline    Facet = "deadline"
	ByOwner       Facet = "owner"
	ByWorkflow    Facet = "workflow"
	ByDestination Facet = "destination"
	ByCause       Facet = "cause"
	ByOutcome     Facet = "outcome"
	ByCurrency    Facet = "currency"
	ByMoney       Facet = "money"
	ByState       Facet = "state"
	ByResult      Facet = "result"
	ByEnding      Facet = "ending"
	ByAgent       Facet = "by"
	ByCategory    Facet = "category"
	ByStrategy    Facet = "strategy"
)

// The values of ByDeadline, beside "in_time".
const (
	Overdue       = "overdue"
	NearlyOverdue = "nearly_overdue"
)

// The values of ByResult. Otherwise is every closing that is no success of a send or a recovery.
const (
	FirstTime = "first_time"
	Recovered = "recovered"
	Otherwise = "otherwise"
)

// The values of ByMoney. Priced is what has both an amount and a currency.
const (
	Priced   = "known"
	Unpriced = "none"
)

// The values of ByAgent.
const (
	Itself = "itself"
	Person = "person"
)

// AgeLimits part the backlog. A value of ByAge is how many of them an operation has reached.
func AgeLimits() []time.Duration { return []time.Duration{time.Hour, day, 3 * day, 7 * day} }

// column is a facet's value in SQL. Counts group by it and lists filter by it, so the two cannot disagree.
type column struct {
	facet Facet
	sql   string
}

var spellColumns = []column{
	{ByAge, "width_bucket(moment - facts.received_at, '{1 hour, 24 hours, 72 hours, 168 hours}'::interval[])"},
	// Nearly overdue begins at rules.EscalationTime.
	{ByDeadline, `CASE WHEN facts.due_at < moment THEN 'overdue'
		WHEN (facts.due_at - moment) * 5 < facts.due_at - facts.allowed_from THEN 'nearly_overdue' ELSE 'in_time' END`},
	{ByOwner, "CASE WHEN facts.owner_id = ANY (absent) THEN 0 ELSE coalesce(facts.owner_id, 0) END"},
	{ByWorkflow, "facts.workflow"},
	{ByDestination, "facts.destination"},
	{ByCause, "facts.cause"},
	{ByOutcome, "facts.outcome"},
	{ByCurrency, "CASE WHEN facts.amount IS NULL THEN '' ELSE facts.currency END"},
	{ByMoney, "CASE WHEN facts.amount IS NULL OR facts.currency = '' THEN 'none' ELSE 'known' END"},
}

var milestoneColumns = []column{
	{ByState, "facts.state"}, {ByResult, "facts.result"}, {ByEnding, "facts.ending"}, {ByAgent, "facts.agent"},
	{ByCategory, "facts.category"}, {ByOutcome, "facts.outcome"}, {ByStrategy, "facts.strategy"},
	{ByCause, "facts.cause"}, {ByDestination, "facts.destination"},
	{ByCurrency, "facts.currency"}, {ByMoney, "CASE WHEN facts.currency = '' THEN 'none' ELSE 'known' END"},
}

func (k Kind) columns() []column {
	if k.AtAMoment() {
		return spellColumns
	}
	return milestoneColumns
}
