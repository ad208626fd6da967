package wording

// News is the code of a sentence for the customer. Each has one in every language.
type News string

// Of a refund. One that is "on record" rests on something less than the provider's own word.
const (
	Issued                 News = "issued"
	IssuedOnRecord         News = "issued_on_record"
	Processing             News = "processing"
	ProcessingOnRecord     News = "processing_on_record"
	NeedsBankDetails       News = "needs_bank_details"
	NeedsCustomer          News = "needs_customer"
	Confirming             News = "confirming"
	Unconfirmed            News = "unconfirmed"
	OtherSeen              News = "other_seen"
	OtherSeenNoSecond      News = "other_seen_no_second"
	OtherRequest           News = "other_request"
	StillOpen              News = "still_open"
	NotIssued              News = "not_issued"
	Failed                 News = "failed"
	Disputed               News = "disputed"
	SettledUnconfirmed     News = "settled_unconfirmed"
	WrongAmount            News = "wrong_amount"
	WrongAmountOnRecord    News = "wrong_amount_on_record"
	SeveralRefunds         News = "several_refunds"
	Problem                News = "problem"
	NotCorrected           News = "not_corrected"
	IssuedWithApology      News = "issued_with_apology"
	BeingUndone            News = "being_undone"
	WrongBeingUndone       News = "wrong_being_undone"
	Cancelled              News = "cancelled"
	TakenBack              News = "taken_back"
	UndoneAndSettled       News = "undone_and_settled"
	UndoneMaybeTwice       News = "undone_maybe_twice"
	WrongUndoneOwed        News = "wrong_undone_owed"
	WrongUndoneUnconfirmed News = "wrong_undone_unconfirmed"
	WrongUndoneReplaced    News = "wrong_undone_replaced"
	WrongUndoneSettled     News = "wrong_undone_settled"
)

// Of any call.
const (
	LookingIntoIt News = "looking_into_it"
	Settled       News = "settled"
	Repeat        News = "repeat"
	NotEligible   News = "not_eligible"
)

// Of a call that is no refund. Each speaks of a request, since the noun is staff's word: "your email" would be the customer's own.
// That a call went through does not show that what it ordered has been carried out.
const (
	RequestDone          News = "request_done"
	RequestDoneOnRecord  News = "request_done_on_record"
	RequestProcessing    News = "request_processing"
	RequestNeedsCustomer News = "request_needs_customer"
	RequestConfirming    News = "request_confirming"
	RequestUnconfirmed   News = "request_unconfirmed"
	RequestStillOpen     News = "request_still_open"
	RequestNotDone       News = "request_not_done"
	RequestProblem       News = "request_problem"
	RequestNotCorrected  News = "request_not_corrected"
	RequestBeingUndone   News = "request_being_undone"
	RequestCancelled     News = "request_cancelled"
)

// forOtherCalls says the same of a call that is no refund. News of a wrong amount is only ever given of a refund.
var forOtherCalls = map[News]News{
	Issued:                 RequestDone,
	IssuedOnRecord:         RequestDoneOnRecord,
	Processing:             RequestProcessing,
	ProcessingOnRecord:     RequestProcessing,
	NeedsBankDetails:       RequestNeedsCustomer,
	NeedsCustomer:          RequestNeedsCustomer,
	Confirming:             RequestConfirming,
	Unconfirmed:            RequestUnconfirmed,
	OtherSeen:              RequestConfirming,
	OtherSeenNoSecond:      RequestUnconfirmed,
	OtherRequest:           RequestConfirming,
	StillOpen:              RequestStillOpen,
	NotIssued:              RequestNotDone,
	Failed:                 RequestNotDone,
	Disputed:               RequestNotDone,
	SettledUnconfirmed:     Settled,
	Problem:                RequestProblem,
	NotCorrected:           RequestNotCorrected,
	IssuedWithApology:      RequestNotCorrected,
	WrongBeingUndone:       RequestBeingUndone,
	BeingUndone:            RequestBeingUndone,
	Cancelled:              RequestCancelled,
	TakenBack:              RequestCancelled,
	UndoneAndSettled:       Settled,
	UndoneMaybeTwice:       RequestUnconfirmed,
	WrongUndoneOwed:        RequestStillOpen,
	WrongUndoneUnconfirmed: RequestUnconfirmed,
	WrongUndoneReplaced:    RequestDone,
	WrongUndoneSettled:     Settled,
}
