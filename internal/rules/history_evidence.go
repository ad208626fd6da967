package rules

import "time"

// Result is what one attempt shows.
type Result string

// The results of an attempt.
const (
	ResultNotSent Result = "not_sent" // no connection was obtained
	ResultRefused Result = "refused"  // the contract lists the answer as "nothing happened"
	ResultEffect  Result = "effect"   // a success that the contract can read
	ResultOpen    Result = "open"     // everything else
)

// Cause is the kind of failure. Operations of one outage share it.
type Cause string

// The kinds of failure.
const (
	CauseUnreachable Cause = "unreachable"  // not sent
	CauseTemporary   Cause = "temporary"    // refused: 429
	CauseAccess      Cause = "access"       // refused: 401, 403
	CauseInvalid     Cause = "invalid"      // refused: 400, 402, 404, 422
	CauseDisputed    Cause = "disputed"     // refused: the customer's bank is taking the payment back
	CauseNoAnswer    Cause = "no_answer"    // open: a timeout, a reset, a crash
	CauseServerError Cause = "server_error" // open: 5xx
	CauseKeyMismatch Cause = "key_mismatch" // open: something else was sent under this key
	CauseUnclear     Cause = "unclear"      // open: 408, 409, a redirect, an unreadable success
)

// Reply is the contract's reading of what an attempt got back.
type Reply struct {
	Result Result `json:"result"`
	// Cause is empty when the result is an effect.
	Cause Cause `json:"cause,omitempty"`
	// Status is the HTTP status, or zero when no answer came.
	Status int `json:"status,omitempty"`
	// Message is the provider's own explanation or the transport's, short and free of secrets.
	Message string `json:"message,omitempty"`
	// Effect is set exactly when the result is an effect.
	Effect *Effect `json:"effect,omitempty"`
	// Elsewhere is set when it stands for a person's word that they tried outside the inbox.
	Elsewhere bool `json:"elsewhere,omitempty"`
	// Replayed is set when the provider says that this is a stored reply.
	Replayed bool `json:"replayed,omitempty"`
	// KeySpent is set when the provider keeps this error under the key, so that a resend only repeats it.
	KeySpent bool `json:"key_spent,omitempty"`
	// MayFinishLater is set when the provider gives no time by which the request is over.
	MayFinishLater bool `json:"may_finish_later,omitempty"`
	// Forgotten is set on the attempt that stands for the calls which a restore from backup has lost.
	Forgotten bool `json:"forgotten,omitempty"`
	// RetryAt is the provider's Retry-After.
	RetryAt time.Time `json:"retry_at,omitzero"`
}

// EffectStatus is how far the provider has got with an effect.
type EffectStatus string

// The statuses of an effect. Pending and applied effects are live.
const (
	EffectPending EffectStatus = "pending"
	EffectApplied EffectStatus = "applied"
	EffectFailed  EffectStatus = "failed"
)

// Effect is something that a call made at the provider, as seen at one moment.
type Effect struct {
	// ID is the provider's id. It is empty where the provider gives none.
	ID     string       `json:"id,omitempty"`
	Status EffectStatus `json:"status"`
	// ProviderStatus is the provider's own word: "requires_action".
	ProviderStatus string    `json:"provider_status,omitempty"`
	FailureReason  string    `json:"failure_reason,omitempty"`
	Amount         *Amount   `json:"amount,omitempty"`
	CreatedAt      time.Time `json:"created_at,omitzero"`
	// DecidedAt is set on an answer that the provider may correct by a later one.
	DecidedAt time.Time `json:"decided_at,omitzero"`
	// Differs names the fields in which it is not what the payload asked for.
	Differs     []string `json:"differs,omitempty"`
	Cancellable bool     `json:"cancellable,omitempty"`
	// Warning is what a person must know before replacing a failed effect.
	Warning string `json:"warning,omitempty"`
	// Awaits is set while it is pending and goes no further until somebody acts.
	Awaits Awaited `json:"awaits,omitzero"`
	// BankReference is the number by which the customer's bank can trace it. It may come days after the rest.
	BankReference string `json:"bank_reference,omitempty"`

	// The rest is for lookalikes.

	// Near is set when its reference is the operation's but for letter case, surrounding space or Unicode form.
	Near bool `json:"near,omitempty"`
	// Key is the operation's key that it carries, where the provider marks effects with keys.
	Key string `json:"key,omitempty"`
	// Print tells it from the others where it has no id.
	Print string `json:"print,omitempty"`
}

// Need is who must do what before a pending effect can finish.
type Need string

// The needs.
const (
	NeedsBankDetails Need = "bank_details"    // the customer must tell the provider where to pay
	NeedsCustomer    Need = "customer_action" // the customer must take some other step
	NeedsBalance     Need = "balance"         // the merchant must add to its balance at the provider
)

// Awaited is what a pending effect waits for.
type Awaited struct {
	Need Need `json:"need"`
	// By is when the provider gives up. It is zero if the provider has not said.
	By time.Time `json:"by,omitzero"`
}

// Live reports whether the effect has happened or still may.
func (e Effect) Live() bool { return e.Status != EffectFailed }

// Check is one lookup at the provider.
type Check struct {
	Seq       Seq       `json:"-"`
	StartedAt time.Time `json:"started_at"`
	Route     Route     `json:"route"`
	// Failure says why the lookup did not read every page. It is empty when it did.
	Failure string `json:"failure,omitempty"`
	// Cause is the kind of that failure, if it was the provider's or the network's.
	Cause Cause `json:"cause,omitempty"`
	// UnknownPayment is set if it failed because the provider does not know the payment,
	// and NothingToSeek if the payload gave it nothing to search by.
	UnknownPayment bool `json:"unknown_payment,omitempty"`
	NothingToSeek  bool `json:"nothing_to_seek,omitempty"`
	// NoToken is set if it stands for a send that could get no access token. Nothing was looked up.
	NoToken bool `json:"no_token,omitempty"`
	// Reliable is set when its finding nothing can be proof: the contract said so, and the answer gave no reason for doubt.
	Reliable bool `json:"reliable,omitempty"`
	// Warned holds the failed effects on the payment that are not its own and come with a warning,
	// and Cancelled those that were called off and may have been as large.
	Warned    []Ended `json:"warned,omitempty"`
	Cancelled []Ended `json:"cancelled,omitempty"`
	// Reference is the value that it searched by, if any.
	Reference string `json:"reference,omitempty"`
	// ListedPayment is set when the provider knew the payment and listed every effect on it.
	ListedPayment bool `json:"listed_payment,omitempty"`
	// Effects are the operation's own: found by its reference or by a known id.
	Effects    []Effect `json:"effects,omitempty"`
	Lookalikes []Effect `json:"lookalikes,omitempty"`
	// FailedLookalikes holds the ids of earlier ones that have failed.
	FailedLookalikes []string `json:"failed_lookalikes,omitempty"`
	// Gone holds the known ids of which a direct read said that there is no such effect.
	Gone []string `json:"gone,omitempty"`
	// Sums is nil unless it read the payment itself.
	Sums *Sums `json:"sums,omitempty"`
}

// Sums is what a payment shows beyond its list of effects.
type Sums struct {
	Payment string `json:"payment"`
	// Unlisted is the money, in minor units, that the provider counts as gone and that no known effect accounts for.
	Unlisted int64 `json:"unlisted,omitempty"`
	Disputed bool  `json:"disputed,omitempty"`
}

// Ended is what a check keeps of somebody else's failed effect.
type Ended struct {
	// ID is empty where the provider gives none.
	ID        string    `json:"id,omitempty"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	Warning   string    `json:"warning,omitempty"`
}

// Succeeded reports whether the lookup read everything.
func (c Check) Succeeded() bool { return c.Failure == "" }

// Seq orders the entries of one operation's history, which times alone cannot.
type Seq int
