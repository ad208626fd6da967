package sandbox

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxMetadataKeys        = 50
	maxMetadataKeyLength   = 40
	maxMetadataValueLength = 500
)

// stripeParams decodes a form or a query and, like Stripe, refuses parameters that it does not know.
// A known name that ends in "[" stands for all its subscripts.
func stripeParams(encoded string, known ...string) (url.Values, *apiError) {
	params, err := url.ParseQuery(encoded)
	if err != nil {
		return nil, stripeAPI.invalid("", "", "Invalid request: the parameters are not form-encoded.")
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		base, _, subscripted := strings.Cut(name, "[")
		if !slices.Contains(known, name) && (!subscripted || !slices.Contains(known, base+"[")) {
			return nil, stripeAPI.invalid(name, "parameter_unknown", "Received unknown parameter: "+name)
		}
	}
	return params, nil
}

// integerParam returns fallback only when the parameter is absent: an empty one is refused.
func integerParam(params url.Values, name string, least, fallback int64) (int64, *apiError) {
	if !params.Has(name) {
		return fallback, nil
	}
	value, err := strconv.ParseInt(params.Get(name), 10, 64)
	if err != nil {
		return 0, stripeAPI.invalid(name, "parameter_invalid_integer", "Invalid integer: "+params.Get(name))
	}
	if value < least {
		return 0, stripeAPI.invalid(name, "parameter_invalid_integer",
			"This value must be greater than or equal to "+strconv.FormatInt(least, 10)+".")
	}
	return value, nil
}

func checkChoice(params url.Values, name string, choices ...string) *apiError {
	if params.Has(name) && !slices.Contains(choices, params.Get(name)) {
		return stripeAPI.invalid(name, "", "Invalid "+name+": must be one of "+strings.Join(choices, ", "))
	}
	return nil
}

func metadataParam(params url.Values) (map[string]string, *apiError) {
	metadata := map[string]string{}
	for name := range params {
		subscript, isMetadata := strings.CutPrefix(name, "metadata[")
		if !isMetadata {
			continue
		}
		key, closed := strings.CutSuffix(subscript, "]")
		value := params.Get(name)
		switch {
		case !closed || key == "" || strings.ContainsAny(key, "[]"):
			return nil, stripeAPI.invalid("metadata", "", "Metadata must be a flat set of keys and string values.")
		case utf8.RuneCountInString(key) > maxMetadataKeyLength:
			return nil, stripeAPI.invalid("metadata", "", "Metadata keys can have up to 40 characters.")
		case utf8.RuneCountInString(value) > maxMetadataValueLength:
			return nil, stripeAPI.invalid("metadata", "", "Metadata values can have up to 500 characters.")
		case value != "":
			// To Stripe, an empty value means "unset".
			metadata[key] = value
		}
	}
	if len(metadata) > maxMetadataKeys {
		return nil, stripeAPI.invalid("metadata", "", "Metadata can have up to 50 keys.")
	}
	return metadata, nil
}
