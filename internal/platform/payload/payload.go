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
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	canonical, err := canonicalValue(decoder, 0)
	sum := sha256.Sum256([]byte(canonical))
	return hex.EncodeToString(sum[:]), err
}

func canonicalValue(decoder *json.Decoder, depth int) (string, error) {
	token, err := decoder.Token()
	if err != nil {
		return "", err
	}
	switch value := token.(type) {
	case json.Delim:
		if depth == MaxDepth {
			return "", fmt.Errorf("is nested more than %d levels deep", MaxDepth)
		}
		return canonicalMembers(decoder, value, depth+1)
	case json.Number:
		return canonicalNumber(value.String())
	case string:
		return strconv.Quote(value), nil
	default:
		return fmt.Sprint(value), nil
	}
}

func canonicalMembers(decoder *json.Decoder, opening json.Delim, depth int) (string, error) {
	var members []string
	names := map[string]bool{}
	for decoder.More() {
		var name string
		var err error
		if opening == '{' {
			if name, err = canonicalValue(decoder, depth); err != nil {
				return "", err
			}
			// Parsers disagree on which one counts, so the amount shown might not be the amount sent.
			if names[name] {
				return "", fmt.Errorf("names %.80s twice in one object", name)
			}
			names[name] = true
		}
		value, err := canonicalValue(decoder, depth)
		if err != nil {
			return "", err
		}
		members = append(members, name+":"+value)
	}
	if opening == '{' {
		slices.Sort(members)
	}
	closing, err := decoder.Token()
	return fmt.Sprint(opening, strings.Join(members, ","), closing), err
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
	exponent := big.NewInt(int64(len(digits) - len(significant) - len(fraction)))
	if written, ok := new(big.Int).SetString(exponentText, 10); ok {
		exponent.Add(exponent, written)
	}
	if negative {
		significant = "-" + significant
	}
	return significant + "e" + exponent.String(), nil
}
