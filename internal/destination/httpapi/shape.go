package httpapi

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/config/setting"
	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/document"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
)

// shape says where things are in payloads, replies and lookup items. An empty path is not configured.
type shape struct {
	signs
	required, compare         []string
	match, created            string
	amount, currency, payment string
	majorUnits                bool
}

func readShape(settings setting.Value) shape {
	s := shape{
		signs:      readSigns(settings),
		required:   readPaths(settings.Get("required")),
		compare:    readPaths(settings.Get("compare")),
		created:    readPath(settings.Get("created")),
		amount:     readPath(settings.Get("amount")),
		currency:   readPath(settings.Get("currency")),
		payment:    readPath(settings.Get("payment")),
		majorUnits: settings.Get("amount_units").OneOf("minor", "major") == "major",
	}
	s.require(settings)
	if s.majorUnits && (s.amount == "" || s.currency == "") {
		settings.Get("amount_units").Fail("needs amount and currency, since the currency decides the decimals")
	}
	return s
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

// effect reads a reply or a lookup item.
func (s shape) effect(item, payload gjson.Result) rules.Effect {
	effect := s.state(item, payload)
	effect.Differs, effect.CreatedAt = s.differences(item, payload), timeOf(document.At(item, s.created))
	if amount, err := s.amountOf(item, s.currencyOf(item, payload)); err == nil {
		effect.Amount = &amount
	}
	return effect
}

// holdsEffect reports whether anything in an answer looks like one, even where the settings do not expect it.
func (s shape) holdsEffect(body gjson.Result) bool {
	return document.AnyObject(body, func(object gjson.Result) bool {
		return s.idOf(object) != "" || s.statusOf(object) != "" || !document.IsBlank(document.At(object, s.match))
	})
}

// timeOf reads RFC 3339 or Unix time. Anything else is zero, a time without a zone too: a wrong one could lift a hold.
func timeOf(value gjson.Result) time.Time {
	// Between these a number is a time from 2001 to 2286, whether it counts seconds or milliseconds.
	const earliest, latest, millisPerSecond = 1e9, 1e10, 1000
	text := document.Text(value)
	number, _ := strconv.ParseFloat(text, 64)
	for _, seconds := range []float64{number, number / millisPerSecond} {
		if seconds >= earliest && seconds < latest {
			return time.Unix(int64(seconds), 0).UTC()
		}
	}
	if at, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1)); err == nil && at.Unix() >= earliest && at.Unix() < latest {
		return at.UTC()
	}
	return time.Time{}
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
		if path == s.match {
			check(path, similarID)
		} else {
			check(path, sameID)
		}
	}
	check(s.match, func(got, asked gjson.Result) bool { return document.IsBlank(got) || similarID(got, asked) })
	check(s.payment, similarID)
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

// similarID also allows for a provider that tidies the text that it stores.
func similarID(a, b gjson.Result) bool {
	return sameID(a, b) || document.Text(a) != "" && destination.Resembles(document.Text(a), document.Text(b))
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
