package httpapi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/document"
	"recovery-inbox/internal/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/setting"
)

// shape says where things are in payloads, replies and lookup items. An empty path is not configured.
type shape struct {
	// item is where an answer about one effect holds it. It is "." unless the API wraps such answers.
	item                      string
	required, compare         []string
	providerID, match         string
	status, failureReason     string
	statuses                  map[string]rules.EffectStatus
	amount, currency, payment string
	majorUnits                bool
}

func readShape(settings setting.Value) shape {
	s := shape{
		item:       cmp.Or(readPath(settings.Get("item")), "."),
		required:   readPaths(settings.Get("required")),
		compare:    readPaths(settings.Get("compare")),
		providerID: readPath(settings.Get("provider_id")),
		amount:     readPath(settings.Get("amount")),
		currency:   readPath(settings.Get("currency")),
		payment:    readPath(settings.Get("payment")),
		majorUnits: settings.Get("amount_units").OneOf("minor", "major") == "major",
	}
	if s.majorUnits && (s.amount == "" || s.currency == "") {
		settings.Get("amount_units").Fail("needs amount and currency, since the currency decides the decimals")
	}
	if status := settings.Get("status"); status.IsSet() {
		s.status = readPath(status.Get("path").Required())
		s.failureReason = readPath(status.Get("reason"))
		s.statuses = readStatuses(status)
	}
	return s
}

func readStatuses(settings setting.Value) map[string]rules.EffectStatus {
	if len(settings.Get("applied").Items()) == 0 {
		settings.Get("applied").Fail("must list at least one status")
	}
	statuses := map[string]rules.EffectStatus{}
	for _, meaning := range []rules.EffectStatus{rules.EffectPending, rules.EffectApplied, rules.EffectFailed} {
		for _, item := range settings.Get(string(meaning)).Items() {
			word := item.Required().Text("")
			if statuses[word] != "" {
				item.Fail("is already listed as %s", statuses[word])
			}
			statuses[word] = meaning
		}
	}
	return statuses
}

func readPath(settings setting.Value) string {
	path := settings.Text("")
	if settings.IsSet() && path != "." && (slices.Contains(strings.Split(path, "."), "") || strings.ContainsAny(path, "[]{}")) {
		settings.Fail("must be a dotted path, such as data.id or items.0.id")
	}
	return path
}

func readPaths(settings setting.Value) []string {
	var paths []string
	for _, item := range settings.Items() {
		paths = append(paths, readPath(item.Required()))
	}
	return paths
}

// effect reads a reply or a lookup item. A status that is not listed is pending, so that the effect counts as live.
func (s shape) effect(item, payload gjson.Result) rules.Effect {
	effect := rules.Effect{Status: rules.EffectApplied, Differs: s.differences(item, payload)}
	if id := document.Text(document.At(item, s.providerID)); destination.IsID(id) {
		effect.ID = id
	}
	if s.status != "" {
		effect.Status = cmp.Or(s.statusOf(item), rules.EffectPending)
		effect.ProviderStatus = destination.Shorten(document.Text(document.At(item, s.status)))
	}
	if effect.Status == rules.EffectFailed {
		effect.FailureReason = destination.Shorten(document.Text(document.At(item, s.failureReason)))
	}
	if amount, err := s.amountOf(item, s.currencyOf(item, payload)); err == nil {
		effect.Amount = &amount
	}
	return effect
}

func (s shape) statusOf(item gjson.Result) rules.EffectStatus {
	return s.statuses[document.Text(document.At(item, s.status))]
}

// differences compares only what both sides state: a reply that leaves a field out contradicts nothing.
func (s shape) differences(item, payload gjson.Result) []string {
	var differs []string
	check := func(path string, same func(got, asked gjson.Result) bool) {
		got, asked := document.At(item, path), document.At(payload, path)
		if got.Exists() && asked.Exists() && !same(got, asked) && !slices.Contains(differs, path) {
			differs = append(differs, path)
		}
	}
	for _, path := range s.compare {
		check(path, document.Equal)
	}
	check(s.match, sameID)
	check(s.payment, sameID)
	check(s.currency, func(got, asked gjson.Result) bool { return strings.EqualFold(got.Str, asked.Str) })
	check(s.amount, func(gjson.Result, gjson.Result) bool {
		currency := s.currencyOf(payload, item)
		got, gotErr := s.amountOf(item, currency)
		asked, askedErr := s.amountOf(payload, currency)
		return gotErr == nil && askedErr == nil && got == asked
	})
	return differs
}

// sameID takes 42 and "42" for the same, because missing an effect would prove it absent.
func sameID(a, b gjson.Result) bool {
	return document.Equal(a, b) || document.Text(a) != "" && document.Text(a) == document.Text(b)
}

// currencyOf returns the currency of the first document that names a known one.
func (s shape) currencyOf(documents ...gjson.Result) string {
	for _, candidate := range documents {
		if currency := strings.ToUpper(document.At(candidate, s.currency).Str); money.Known(currency) {
			return currency
		}
	}
	return ""
}

func (s shape) amountOf(item gjson.Result, currency string) (rules.Amount, error) {
	decimals := 0
	if s.majorUnits {
		decimals = money.ISODecimals(currency)
	}
	minor, err := document.MinorUnits(document.At(item, s.amount), decimals)
	return rules.Amount{Minor: minor, Currency: currency}, err
}
