package destination

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"recovery-inbox/internal/rules"
)

// Payment is the provider's word on a payment.
type Payment struct {
	// IDs holds every id that the payment goes by, such as its charge and its payment intent.
	IDs      []string
	Currency string
	// URL is its page in the provider's dashboard, and Mode its mode, where only the payment itself says.
	URL  string
	Mode rules.ProviderMode
	// Funds is nil where only its refunds were read, or the answer does not say.
	Funds *Funds
	Payer Payer
}

// Funds is a payment's money, in minor units of its currency.
type Funds struct {
	// Paid is what was captured, which can be less than was authorised.
	Paid int64
	// Left is the most that can still go back by the provider's own sums, which may be ahead of its list of refunds.
	Left int64
	// Disputed is set if the provider shows a dispute or a chargeback.
	Disputed bool
}

// Payer is the customer, as far as the provider names one.
type Payer struct{ ID, Name, Email string }

// Refunder is a Destination at which a person can ask for a refund, knowing no more than the payment.
type Refunder interface {
	// Recognise reports whether the text can name one of its payments. It calls nothing.
	Recognise(pasted Pasted) (Named, bool)
	// Naming returns a payload by which the payment can be read, and which could never be sent.
	Naming(payment string) []byte
	// WriteRefund is WritePayload, but may read the payment for what else the payload needs.
	WriteRefund(ctx context.Context, payment string, amount rules.Amount) ([]byte, error)
}

// Named is the payment that a pasted text names.
type Named struct {
	Payment string
	// Account is the one whose dashboard the link is of, which may be the destination's own.
	Account string
	// Mode is empty unless the link says.
	Mode rules.ProviderMode
	// Certain is set if the text could be no other provider's.
	Certain bool
}

// Pasted is what a person copied: an id, or else a link, which is never fetched.
type Pasted struct {
	ID    string
	Host  string
	Path  []string
	Query url.Values
}

var (
	// plainID leaves out ids with a prefix such as re_, which are some other provider's.
	plainID  = regexp.MustCompile(`^[A-Za-z0-9-]{1,255}$`)
	bareLink = regexp.MustCompile(`^[\w-]+(\.[\w-]+)+/`)
)

// ReadPasted drops what chats and emails put around a text.
func ReadPasted(text string) Pasted {
	text = strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune("<>()\"'“”‘’`.,;", r)
	})
	if bareLink.MatchString(text) {
		text = "https://" + text
	}
	link, isLink := WebAddress(text)
	if !isLink {
		return Pasted{ID: text}
	}
	return Pasted{Host: strings.ToLower(link.Hostname()), Path: strings.FieldsFunc(link.Path, func(r rune) bool { return r == '/' }), Query: link.Query()}
}

// IsAt reports whether it is a link to the domain, or to a host below it.
func (p Pasted) IsAt(domain string) bool {
	return p.Host == domain || strings.HasSuffix(p.Host, "."+domain)
}

// After returns the part of the link's path that follows the given one, if any.
func (p Pasted) After(part string) string {
	if index := slices.Index(p.Path, part); index >= 0 && index+1 < len(p.Path) {
		return p.Path[index+1]
	}
	return ""
}

// Plain is Recognise for a provider whose ids have no mark of their own. Linked is the id in a link to its dashboard, if it is one.
func (p Pasted) Plain(linked string, mode rules.ProviderMode) (Named, bool) {
	if linked != "" {
		return Named{Payment: linked, Mode: mode, Certain: true}, PathID.MatchString(linked)
	}
	return Named{Payment: p.ID}, plainID.MatchString(p.ID)
}
