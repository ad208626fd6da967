package refund

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/document"
	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
)

// InPath is the payload's field for a payment whose id goes in the URL. It is not sent.
const InPath = "payment"

// Shape says where a provider's request body holds what. Its paths are dotted.
type Shape struct {
	Payment string
	// PaymentID matches what is safe in a path and may be a payment's id. PaymentIs says what that is: "a capture's id".
	PaymentID *regexp.Regexp
	PaymentIs string

	Amount, Currency string
	Spelling         Spelling
	// OtherAmounts is as in destination.Layout.
	OtherAmounts []string
	// AllIfNoAmount is set where a call without an amount refunds all that is left.
	AllIfNoAmount bool

	Reference string
	Carrier   Carrier
	// Room is how many characters the reference's field takes, or the object that holds it.
	Room int
}

// Carrier is the sort of field that carries the reference.
type Carrier int

// The carriers.
const (
	// OwnField is one that only the inbox's users write, and holds the bare key.
	OwnField Carrier = iota
	// SharedField holds a mark, unless the payload has a value of its own there.
	SharedField
	// FreeText ends in a mark, after whatever the payload says.
	FreeText
)

// Order is the refund that a request asks for.
type Order struct {
	destination.Asked
	// Body is what the provider is sent. Equal requests have equal bytes.
	Body    []byte
	Payload gjson.Result
	key     string
}

// Order reads a request. Its error is as that of Describe.
func (p *Provider) Order(request destination.Request) (Order, error) {
	if request.Account != "" {
		return Order{}, &input.FieldError{Field: "account", Problem: "must be left out: " + p.Contract().Provider + " is given none, and the destination's settings choose it"}
	}
	payload, err := document.ParseStrictly(request.Payload)
	if err != nil {
		return Order{}, &input.FieldError{Field: "payload", Problem: err.Error()}
	}
	if !payload.IsObject() {
		return Order{}, &input.FieldError{Field: "payload", Problem: "must be a JSON object"}
	}
	shape, order := p.Shape, Order{Payload: payload, Body: bytes.Clone(request.Payload), key: request.OperationKey}
	order.Problem = cmp.Or(order.readPayment(shape), p.readAmount(&order, request.Reported))
	if shape.Payment == InPath {
		if order.Body, err = sjson.DeleteBytes(order.Body, InPath); err != nil {
			return order, err
		}
	}
	return order, order.mark(shape, request)
}

// Describe implements Destination.
func (p *Provider) Describe(request destination.Request) (destination.Asked, error) {
	order, err := p.Order(request)
	return order.Asked, err
}

func (o *Order) readPayment(shape Shape) (problem string) {
	switch id := document.At(o.Payload, shape.Payment); {
	case document.IsBlank(id):
		return shape.Payment + " is required: " + shape.PaymentIs
	case !shape.PaymentID.MatchString(id.Str):
		return shape.Payment + " must be " + shape.PaymentIs + ", as a string"
	default:
		o.Payment = id.Str
		return ""
	}
}

func (p *Provider) readAmount(order *Order, reported bool) (problem string) {
	shape := p.Shape
	if holder, _, _ := strings.Cut(shape.Amount, "."); shape.AllIfNoAmount && reported && !order.Payload.Get(holder).Exists() {
		order.Unbounded = true
		return ""
	}
	value, currency := document.At(order.Payload, shape.Amount), document.At(order.Payload, shape.Currency)
	switch {
	case document.IsBlank(value):
		return shape.Amount + " is required"
	case !money.Known(currency.Str) || destination.Currency(currency) != currency.Str:
		return shape.Currency + " must be a currency's code in capitals, such as EUR"
	}
	minor, err := shape.Spelling.Parse(value, p.Amounts().Decimals(currency.Str))
	if err != nil {
		return fmt.Sprintf("%s in %s %v", shape.Amount, currency.Str, err)
	}
	order.Amount = &rules.Amount{Minor: minor, Currency: currency.Str}
	return ""
}

// mark adds the reference where it may and there is room. A refund that has none is still found by its id.
func (o *Order) mark(shape Shape, request destination.Request) error {
	given := document.At(o.Payload, shape.Reference)
	carried := shape.ReferenceIn(given)
	switch {
	case destination.NamesKey(carried, o.key):
		o.Reference = carried
		return nil
	case request.Reported && !request.Markable:
		return nil
	case carried != "" && shape.Carrier != FreeText && !request.Reported:
		return &input.FieldError{Field: "payload." + shape.Reference, Problem: "holds another operation's reference, so leave it out"}
	}
	holder, _, nested := strings.Cut(shape.Reference, ".")
	above := o.Payload.Get(holder)
	if nested && (above.Type != gjson.Null && !above.IsObject() || len(above.Raw)+len(shape.Reference)+len(o.key) > shape.Room) {
		return nil
	}
	var value string
	switch blank := document.IsBlank(given); {
	case blank && shape.Carrier == OwnField:
		value = o.key
	case blank:
		value = destination.Mark(o.key, shape.Room)
	case shape.Carrier == FreeText && given.Type == gjson.String:
		value = given.Str + " " + destination.Mark(o.key, shape.Room-utf8.RuneCountInString(given.Str)-1)
	}
	if value == "" || utf8.RuneCountInString(value) > shape.Room {
		return nil
	}
	o.Reference = shape.ReferenceIn(gjson.Result{Type: gjson.String, Str: value})
	return o.Set(shape.Reference, value)
}

// Set puts a string in the body.
func (o *Order) Set(path, value string) (err error) {
	o.Body, err = sjson.SetBytes(o.Body, path, value)
	return err
}

// ReferenceIn returns the reference that the carrier's field holds, if any.
func (s Shape) ReferenceIn(field gjson.Result) string {
	if s.Carrier != OwnField {
		return destination.ReferenceIn(field.Str)
	}
	if text := document.Text(field); destination.IsID(text) {
		return strings.Clone(text)
	}
	return ""
}

// Compare returns the refund's effect, with the fields in which it is not what was ordered.
func (o Order) Compare(found destination.ListedEffect) rules.Effect {
	effect := found.Effect
	if o.Amount != nil && effect.Amount != nil {
		if effect.Amount.Minor != o.Amount.Minor {
			effect.Differs = append(effect.Differs, "amount")
		}
		if effect.Amount.Currency != o.Amount.Currency {
			effect.Differs = append(effect.Differs, "currency")
		}
	}
	if o.Payment != "" && found.Payment != "" && found.Payment != o.Payment {
		effect.Differs = append(effect.Differs, "payment")
	}
	return effect
}

// Write implements PayloadWriter for a provider that needs no more.
func (p *Provider) Write(payment string, amount rules.Amount) ([]byte, error) {
	shape, currency := p.Shape, strings.ToUpper(amount.Currency)
	switch {
	case !shape.PaymentID.MatchString(payment):
		return nil, &input.FieldError{Field: "payment", Problem: "must be " + shape.PaymentIs}
	case !money.Known(currency):
		return nil, &input.FieldError{Field: "currency", Problem: "is required at " + p.Contract().Provider}
	}
	holder, value, _ := strings.Cut(shape.Amount, ".")
	return fmt.Appendf(nil, `{%q:%q,%q:{%q:%q,%q:%s}}`, shape.Payment, payment, holder,
		strings.TrimPrefix(shape.Currency, holder+"."), currency, value, shape.Spelling.format(amount.Minor, p.Amounts().Decimals(currency))), nil
}

// Naming implements Refunder.
func (p *Provider) Naming(payment string) []byte {
	return fmt.Appendf(nil, `{%q:%q}`, p.Shape.Payment, payment)
}

// WriteRefund implements Refunder for a provider that needs no more than Write does.
func (p *Provider) WriteRefund(_ context.Context, payment string, amount rules.Amount) ([]byte, error) {
	return p.Write(payment, amount)
}

// Layout implements Configured.
func (p *Provider) Layout() destination.Layout {
	shape := p.Shape
	amount := destination.PayloadField{Path: shape.Amount, Type: "string", Meaning: `With the currency's decimals: "30.00".`, Required: true}
	if shape.Spelling == MinorUnits {
		amount.Type, amount.Meaning = "integer", "In the currency's smallest unit: 3000 is EUR 30.00."
	}
	fields := []destination.PayloadField{
		{Path: shape.Payment, Type: "string", Meaning: "What to refund: " + shape.PaymentIs + ".", Required: true},
		{Path: shape.Currency, Type: "string", Meaning: "The payment's currency, such as EUR.", Required: true},
		amount,
	}
	return destination.Layout{
		Amount: shape.Amount, OtherAmounts: shape.OtherAmounts, MainUnits: shape.Spelling != MinorUnits, Currency: shape.Currency,
		Payment: []string{shape.Payment}, Reference: shape.Reference, Fields: fields,
	}
}
