package intake

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/platform/payload"
)

// A value of no more words than this may be a scheme and its credential, so each word counts.
const mostWordsOfACredential = 2

var (
	// settings are chosen from n8n's own lists, and hiding them would garble messages.
	settings = []string{
		"method", "timeout", "authentication", "genericAuthType", "specifyBody", "contentType", "resource", "operation", "options.timeout",
	}
	piece      = regexp.MustCompile("[^\\s\"'`,;:=&?/@(){}\\[\\]<>\\\\]+")
	plainWord  = regexp.MustCompile(`^[A-Za-z][a-z]{0,10}(_[a-z]{1,10})?\.?$`)
	quotedWord = regexp.MustCompile("[\"'`]([^\\s\"'`]+)[\"'`]( *:)?")
	queryValue = regexp.MustCompile(`=([^\s&="']+)`)
)

// typedValues returns whatever was typed into the failed node or sent by it. n8n masks only stored
// credentials, and nothing says which of the rest are secret, so all of it is treated as such.
func typedValues(failure gjson.Result) []string {
	var values []string
	for _, source := range []string{"context.request", "node.parameters", "cause.config", "cause.options"} {
		values = appendTyped(values, failure.Get(source), nil)
	}
	return values
}

func appendTyped(values []string, value gjson.Result, path []string) []string {
	name := strings.Join(path, ".")
	switch {
	case slices.Contains(settings, name):
	case value.Type == gjson.JSON && len(path) < payload.MaxDepth:
		for key, child := range value.ForEach {
			// n8n lists headers and fields as pairs, and a provider's "site_id is required" must stay readable.
			if key.Str != "name" || !value.Get("value").Exists() {
				values = appendTyped(values, child, append(path, key.String()))
			}
		}
	case value.Type == gjson.Number:
		values = append(values, value.Raw)
	case value.Type == gjson.String || value.Type == gjson.JSON:
		text := strings.TrimPrefix(value.String(), "=")
		if inner := gjson.Parse(text); len(path) < payload.MaxDepth && inner.Type == gjson.JSON && gjson.Valid(text) {
			return appendTyped(values, inner, append(path, ""))
		}
		// Stop And Error's message is written to be read.
		if name != "errorMessage" {
			values = append(values, text)
			if words := strings.Fields(text); len(words) <= mostWordsOfACredential {
				values = append(values, words...)
			}
		}
		values = append(values, secretsWithin(text)...)
	}
	return values
}

// secretsWithin picks from an address, an expression or code the parts that can be echoed alone.
func secretsWithin(text string) []string {
	parts := slices.DeleteFunc(piece.FindAllString(text, -1), plainWord.MatchString)
	if parsed, err := url.Parse(text); err == nil && parsed.Host != "" {
		parts = slices.DeleteFunc(parts, func(part string) bool { return part == parsed.Hostname() || part == parsed.Port() })
		parts = append(parts, parsed.User.Username())
	}
	for _, match := range queryValue.FindAllStringSubmatch(text, -1) {
		parts = append(parts, match[1])
	}
	for _, match := range quotedWord.FindAllStringSubmatch(text, -1) {
		if isName := match[2] != ""; !isName {
			parts = append(parts, match[1])
		}
	}
	for _, part := range parts {
		if plain, err := url.QueryUnescape(part); err == nil && plain != part {
			parts = append(parts, plain)
		}
	}
	return append(parts, mask.FindCredentials(text)...)
}
