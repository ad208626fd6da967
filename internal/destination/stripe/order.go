package stripe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/document"
	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/rules"
)

const (
	referenceField = "metadata[operation_key]"

	maxMetadataKeys  = 50
	maxMetadataKey   = 40
	maxMetadataValue = 500
)

var (
	paymentFields = []string{"charge", "payment_intent"}
	metadataField = regexp.MustCompile(`^metadata\[([^\[\]]+)\]$`)
)

// order is the refund that a request asks for.
type order struct {
	destination.Asked
	form form
}

func (refunds) Describe(request destination.Request) (destination.Asked, error) {
	asked, err := readOrder(request)
	return asked.Asked, err
}

func (r refunds) Send(ctx context.Context, request destination.Request) destination.Exchange {
	asked, err := readOrder(request)
	if err != nil {
		return destination.Exchange{Failure: err.Error()}
	}
	// The rules have checked this too, but Stripe takes a missing amount to mean everything.
	if asked.Problem != "" {
		return destination.Exchange{Failure: asked.Problem}
	}
	return r.post(ctx, request, "/v1/refunds", asked.form.encode())
}

func (refunds) WritePayload(payment string, amount rules.Amount) ([]byte, error) {
	field := fieldFor(payment)
	if field == "" {
		return nil, &input.FieldError{Field: "payment", Problem: "must be a Stripe id that starts with ch_, py_ or pi_"}
	}
	return fmt.Appendf(nil, `{%q:%q,"amount":%d}`, field, payment, amount.Minor), nil
}

func readOrder(request destination.Request) (order, error) {
	if err := checkAccount(request.Account); err != nil {
		return order{}, err
	}
	fields, err := parseForm(request.Payload)
	if err != nil {
		return order{}, err
	}
	if !request.Reported {
		if own := fields[referenceField]; !document.IsBlank(own) && document.Text(own) != request.OperationKey {
			return order{}, &input.FieldError{
				Field: "payload.metadata.operation_key", Problem: "must be left out or equal the operation's key",
			}
		}
		fields.set(referenceField, request.OperationKey)
	} else if request.Markable {
		fields = withReference(fields, request.OperationKey)
	}
	asked := order{form: fields}
	if fields.text(referenceField) == request.OperationKey {
		asked.Reference = request.OperationKey
	}
	paymentProblem := asked.readPayment()
	amountProblem := asked.readAmount(request.Reported)
	asked.Problem = cmp.Or(paymentProblem, amountProblem, metadataProblem(fields))
	return asked, nil
}

// withReference leaves a caller's fields alone if they have a reference of their own, or no room for one.
func withReference(fields form, reference string) form {
	marked := maps.Clone(fields)
	marked.set(referenceField, reference)
	if !document.IsBlank(fields[referenceField]) || metadataProblem(marked) != "" {
		return fields
	}
	return marked
}

func (o *order) readPayment() (problem string) {
	for _, name := range paymentFields {
		if document.IsBlank(o.form[name]) {
			continue
		}
		if !destination.PathID.MatchString(o.form[name].Str) {
			return name + " must be a Stripe id"
		}
		o.Payment = cmp.Or(o.Payment, o.form[name].Str)
	}
	if o.Payment == "" {
		return "charge or payment_intent is required"
	}
	return ""
}

// readAmount leaves the currency empty: a refund has its payment's, whatever the payload says.
func (o *order) readAmount(reported bool) (problem string) {
	value, present := o.form["amount"]
	if !present && reported {
		o.Unbounded = true
		return ""
	}
	minor, err := document.MinorUnits(value, 0)
	if err != nil {
		return "amount " + err.Error()
	}
	o.Amount = &rules.Amount{Minor: minor}
	// 3e3 and 3000.0 are whole numbers too, but Stripe reads only digits.
	o.form.set("amount", strconv.FormatInt(minor, 10))
	return ""
}

// paymentFilter selects the payment's refunds in a list.
func (o *order) paymentFilter() url.Values {
	if o.Payment == o.form.text("charge") {
		return url.Values{"charge": {o.Payment}}
	}
	return url.Values{"payment_intent": {o.Payment}}
}

func metadataProblem(fields form) string {
	keys := 0
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !isSent(fields[name]) || name != "metadata" && !strings.HasPrefix(name, "metadata[") {
			continue
		}
		key := metadataField.FindStringSubmatch(name)
		switch keys++; {
		case key == nil:
			return "metadata must be an object of single values, with no square brackets in its keys"
		case utf8.RuneCountInString(key[1]) > maxMetadataKey:
			return fmt.Sprintf("metadata key %.40q… must have at most %d characters", key[1], maxMetadataKey)
		case utf8.RuneCountInString(fields.text(name)) > maxMetadataValue:
			return fmt.Sprintf("metadata.%s must have at most %d characters", destination.Shorten(key[1]), maxMetadataValue)
		case keys > maxMetadataKeys:
			return fmt.Sprintf("metadata must have at most %d keys, counting operation_key", maxMetadataKeys)
		}
	}
	return ""
}
