package mask

import (
	"cmp"
	"html"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// A shorter value turns up inside other words by chance, so it is hidden only as a whole word.
	shortestFragment = 4
	// A single character is hidden only at its own path.
	shortestWord = 2
)

var word = regexp.MustCompile(`[\pL\pN]+`)

// echoes finds sensitive values in text, however a provider has spelled them.
type echoes struct {
	values    map[string]bool
	fragments []string
	replacer  *strings.Replacer
}

func newEchoes(values []string) echoes {
	e := echoes{values: map[string]bool{}}
	fragments := map[string]bool{}
	for _, value := range values {
		value = strings.TrimSpace(value)
		if len(value) >= shortestWord {
			e.values[value] = true
		}
		if len(value) >= shortestFragment {
			for _, spelling := range spellings(value) {
				fragments[spelling] = true
			}
		}
	}
	// Longest first, so that a value that starts with another is hidden whole.
	e.fragments = slices.SortedFunc(maps.Keys(fragments), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, fragment := range e.fragments {
		pairs = append(pairs, fragment, hidden)
	}
	e.replacer = strings.NewReplacer(pairs...)
	return e
}

func spellings(value string) []string {
	unquote := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	inJSON := unquote(string(gjson.AppendJSONString(nil, value)))
	return []string{
		value, strings.ToLower(value), strings.ToUpper(value),
		inJSON, strings.ReplaceAll(inJSON, "/", `\/`), unquote(strconv.QuoteToASCII(value)),
		url.QueryEscape(value), url.PathEscape(value), html.EscapeString(value),
	}
}

func (e echoes) hide(text string) string {
	if len(e.values) == 0 {
		return text
	}
	return word.ReplaceAllStringFunc(e.replacer.Replace(text), func(found string) string {
		if len(found) < shortestFragment && e.values[found] {
			return hidden
		}
		return found
	})
}

// hideCutOff hides the start of a value with which the text ends.
func (e echoes) hideCutOff(text string) string {
	kept := strings.TrimSuffix(text, "…")
	cut := len(kept)
	for _, fragment := range e.fragments {
		for start := max(0, len(kept)-len(fragment)); start < cut && start+shortestFragment <= len(kept); start++ {
			if strings.HasPrefix(fragment, kept[start:]) {
				cut = start
			}
		}
	}
	if cut == len(kept) {
		return text
	}
	return kept[:cut] + hidden + text[len(kept):]
}
