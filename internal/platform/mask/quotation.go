package mask

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A shorter value is too often a word that a message uses for itself, such as "email" or "open".
const shortestQuoted = 8

// Quotation makes what a provider said about a payload fit to be saved in clear. It hides the
// payload's sensitive values, and each of its longer ones that is not among those shown anyway.
func Quotation(text string, payload []byte, sensitive []string, shown ...string) string {
	if text == "" {
		return ""
	}
	masker := New(payload, sensitive)
	long := slices.DeleteFunc(appendValues(nil, gjson.ParseBytes(payload)), func(value string) bool {
		return len(strings.TrimSpace(value)) < shortestQuoted || slices.Contains(shown, value)
	})
	// All are hidden in one pass, because a value that holds another would not be found after it.
	all := newEchoes(slices.AppendSeq(long, maps.Keys(masker.echoes.values)))
	if strings.HasSuffix(text, "…") {
		return all.hideCutOff(all.hide(text))
	}
	return masker.echoes.hideCutOff(all.hide(text))
}
