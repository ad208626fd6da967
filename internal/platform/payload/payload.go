// Package payload checks a caller's JSON and tells when two payloads are the same value.
package payload

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// MaxDepth is how deeply objects and arrays may nest.
const MaxDepth = 64

// Digest is equal for payloads that are equal as JSON values: spacing, the order of
// names and the spelling of a number do not count, and every digit does.
// Its error completes a sentence that starts with the field's name.
func Digest(raw []byte) (string, error) {
	if !utf8.Valid(raw) || !json.Valid(raw) {
		return "", errors.New("is not valid JSON in UTF-8")
	}
	canonical, err := appendCanonical(nil, gjson.ParseBytes(raw), 0)
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:]), err
}

// canonicalNumber works on the text, because 1e999999999 must not be expanded.
func canonicalNumber(number string) (string, error) {
	const longestExponent = 100
	mantissa, exponentText, _ := strings.Cut(strings.ToLower(number), "e")
	if len(exponentText) > longestExponent {
		return "", fmt.Errorf("has a number whose exponent is over %d digits long", longestExponent)
	}
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0", nil
	}
	shift := len(digits) - len(significant) - len(fraction)
	if negative {
		significant = "-" + significant
	}
	if exponentText == "" {
		return significant + "e" + strconv.Itoa(shift), nil
	}
	exponent, _ := new(big.Int).SetString(exponentText, 10)
	return significant + "e" + exponent.Add(exponent, big.NewInt(int64(shift))).String(), nil
}

// appendCanonical writes the form that digests are taken of. They are stored, so it must never change.
func appendCanonical(form []byte, value gjson.Result, depth int) ([]byte, error) {
	switch value.Type {
	case gjson.JSON:
		if depth == MaxDepth {
			return nil, fmt.Errorf("is nested more than %d levels deep", MaxDepth)
		}
		return appendMembers(form, value, depth+1)
	case gjson.Number:
		number, err := canonicalNumber(value.Raw)
		return append(form, number...), err
	case gjson.String:
		text, err := value.Str, error(nil)
		if strings.Contains(value.Raw, `\u`) {
			// gjson reads half a surrogate pair otherwise.
			text, err = unquote(value.Raw)
		}
		return strconv.AppendQuote(form, text), err
	case gjson.Null:
		return append(form, "<nil>"...), nil
	default:
		return append(form, value.Raw...), nil
	}
}

func unquote(raw string) (text string, err error) {
	err = json.Unmarshal([]byte(raw), &text)
	return text, err
}

func appendMembers(form []byte, container gjson.Result, depth int) (_ []byte, err error) {
	var members [][]byte
	names, brackets := map[string]bool{}, "[]"
	for key, value := range container.ForEach {
		member := make([]byte, 0, len(key.Raw)+len(value.Raw)+len(":e0"))
		if container.IsObject() {
			if member, err = appendCanonical(member, key, depth); err != nil {
				return nil, err
			}
			// Parsers disagree on which one counts, so the amount shown might not be the amount sent.
			if names[string(member)] {
				return nil, fmt.Errorf("names %.80s twice in one object", member)
			}
			names[string(member)] = true
		}
		if member, err = appendCanonical(append(member, ':'), value, depth); err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	if container.IsObject() {
		slices.SortFunc(members, bytes.Compare)
		brackets = "{}"
	}
	return append(append(append(form, brackets[0]), bytes.Join(members, []byte(","))...), brackets[1]), nil
}
