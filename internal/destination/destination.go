// Package destination says what the inbox needs from an outside system, and holds
// the transport that makes one call exactly one request. Each kind of destination
// is a package below this one.
package destination

import (
	"context"
	"errors"
	"time"

	"recovery-inbox/internal/rules"
)

// Destination is an outside system under its configured contract. It is safe for concurrent use.
type Destination interface {
	Contract() rules.Contract
	// Route says where a call for this connected account goes now. The account may be empty.
	Route(account string) rules.Route
	// Describe reads a request without calling anything. Its error is a *input.FieldError for
	// something that can never be honoured; a payload that needs repair is an Asked.Problem.
	Describe(request Request) (Asked, error)
	// Send makes exactly one request on the wire and gives up when ctx ends.
	Send(ctx context.Context, request Request) Exchange
	// Read says what an exchange shows, whether the inbox made it or a caller reported it.
	Read(request Request, exchange Exchange, now time.Time) rules.Reply
	// Lookup reads what the provider holds for the request. Known holds the ids of the effects
	// already tied to the operation. On an error the listing still has what was read before it.
	Lookup(ctx context.Context, request Request, known []string) (Listing, error)
	// Compensate prepares one of the contract's compensations.
	Compensate(name string, subject Subject) (Followup, error)
	// Compensator is the destination that carries out a Followup with no Destination of its own.
	Compensator(name string) (Destination, bool)
	// Sensitive lists the payload's paths that pages mask.
	Sensitive() []string
	// KeptHeaders names the reply headers that are evidence. Others can hold cookies and credentials.
	KeptHeaders() []string
	// Amounts converts between minor units and what people read.
	Amounts() Amounts
}

// Configured is a Destination that the configuration names, as opposed to one that carries out
// a compensation. It is all that a kind must be: PaymentReader, PaymentLinker, PayloadWriter,
// Refunder, EventReader and EffectLister are for those that can do more.
type Configured interface {
	Destination
	Terms() Terms
	Layout() Layout
	// Wire carries every call that the destination and its compensators make.
	Wire() *Wire
	// TestConnection only reads.
	TestConnection(ctx context.Context) Connection
}

// PaymentReader is a Destination that can confirm which payment a payload names.
type PaymentReader interface {
	ReadPayment(ctx context.Context, request Request) (Payment, error)
	// KindOfPaymentID sorts ids such that two different ones of one kind are never the same payment.
	KindOfPaymentID(id string) string
}

// PaymentLinker is a Destination that knows a payment's page in the provider's dashboard without asking.
type PaymentLinker interface {
	PaymentURL(account, payment string) string
}

// PayloadWriter is a Destination whose payload needs no more than a payment and an amount.
type PayloadWriter interface {
	// WritePayload returns a *input.FieldError for something that is no payment's id, or if it needs the currency and has none.
	WritePayload(payment string, amount rules.Amount) ([]byte, error)
}

// Amounts knows how many decimals a provider gives each currency.
type Amounts interface {
	Decimals(currency string) int
}

// Request is one revision of an operation, as a destination sees it.
type Request struct {
	OperationKey   string
	IdempotencyKey string
	// Payload is the caller's JSON, byte for byte.
	Payload []byte
	// Account is the connected account, if any.
	Account string
	// Reported is set when the payload is that of a caller's own call, so that it is taken as it is.
	Reported bool
	// Markable is set when a reported payload may gain the reference, since no earlier call needs the same bytes.
	Markable bool
	// Attempted is set for a lookup that follows a call, when finding nothing would be taken for proof.
	Attempted bool
	// FirstCall is set for a send of the inbox's own, if no earlier call can have had an effect.
	// Only then is a complaint that such an effect would cause a refusal.
	FirstCall bool
}

// Asked is what a payload asks for.
type Asked struct {
	// Amount is nil when the payload names none. Its currency is set only if the payload holds it.
	Amount  *rules.Amount
	Payment string
	// Reference is the value on the wire by which a lookup knows this operation's effect, if any.
	Reference string
	// Key is for a provider whose callers write the idempotency key into the payload. It is the request's,
	// or for a caller's own call the one that the payload holds, so that only the same key makes the same bytes.
	Key string
	// Problem names the field that must be repaired before anything is sent: "site_id is required".
	Problem string
	// Unbounded is set for a reported call that leaves the amount to the provider, such as a full refund.
	Unbounded bool
}

// Listing is what a lookup read.
type Listing struct {
	// Reference is the value that was searched for, if any.
	Reference string
	// ListedPayment is set when the provider knew the payment and listed every effect on it.
	ListedPayment bool
	// Inconclusive is set when the read worked, but its finding nothing proves nothing.
	Inconclusive bool
	// Doubt says why, in the inbox's own words.
	Doubt string
	// Gone holds the known ids of which a direct read says that the provider has no such effect.
	Gone []string
	// Own holds the effects that carry the reference or have a known id.
	Own []rules.Effect
	// Unmarked holds the other live effects on the payment that carry no other operation's key.
	Unmarked []rules.Effect
	// Others holds the live effects that do carry one, if they are on the payment or Near.
	Others []Marked
	// Failed holds the effects on the payment that are neither live nor its own.
	Failed []rules.Effect
	// Payment is as it was read on the way, or else what the listed effects say of it. It may be nil.
	Payment *Payment
	// Raw is the provider's answer, page after page, within MaxReply and with secrets blanked.
	Raw []byte
}

// Why a lookup or the reading of a payment can fail, whatever the provider's health. Its error wraps them.
var (
	ErrUnknownPayment = errors.New("the provider does not know the payment")
	ErrNothingToSeek  = errors.New("the payload gives the lookup nothing to search by")
)

// Marked is an effect with the reference that it carries: an operation's key, or an Asked.Reference.
type Marked struct {
	Key    string
	Effect rules.Effect
}

// Layout says where a destination's payloads hold what. Its paths are dotted: "contact.email".
type Layout struct {
	// Amount is empty where payloads hold none.
	Amount string
	// OtherAmounts are written as Amount is. In their paths * stands for any place in a list.
	OtherAmounts []string
	// MainUnits is set where amounts are in the currency's main unit, "30.00", and not in its smallest.
	MainUnits bool
	// Currency is empty where payloads hold none.
	Currency string
	// Payment holds the paths of which one names the payment, if any does.
	Payment []string
	// Reference is the value by which an effect is found again. It is empty where there is none.
	Reference string
	// Fields lists those that the contract knows. A payload may hold others.
	Fields []PayloadField
}

// PayloadField is one value in a payload. A path can be listed once for each thing that is known of it.
type PayloadField struct {
	Path string
	// Type is a JSON Schema type, or empty where the contract does not say.
	Type     string
	Meaning  string
	Required bool
}
