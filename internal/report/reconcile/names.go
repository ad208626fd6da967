package reconcile

import (
	"iter"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"recovery-inbox/models"
)

const (
	// mostAlike bounds what is kept under one name or payment, so that a common one costs no more than a rare one.
	mostAlike = 20
	// mostWords bounds the parts of a name that are compared.
	mostWords = 8
)

// shortlist keeps the first few values under each text.
type shortlist[T any] map[string][]T

func (s shortlist[T]) add(text string, value T) {
	if text != "" && len(s[text]) < mostAlike {
		s[text] = append(s[text], value)
	}
}

// addIfListed keeps nothing under a text that has not been entered beforehand.
func (s shortlist[T]) addIfListed(text string, value T) {
	if _, listed := s[text]; listed {
		s.add(text, value)
	}
}

// nameIndex finds what may be one request under another name. Two names are alike if, apart from letter case and
// punctuation, one is a part of the other: t-40 and T-40:refund, or #1042 and request-1042:refund.
type nameIndex[T any] struct{ wholes, parts shortlist[T] }

func newNameIndex[T any]() nameIndex[T] { return nameIndex[T]{shortlist[T]{}, shortlist[T]{}} }

func (n nameIndex[T]) add(key, request string, value T) {
	for _, name := range namesOf(key, request) {
		n.wholes.add(name, value)
		for part := range partsOf(name) {
			n.parts.add(part, value)
		}
	}
}

// alike may yield a value more than once.
func (n nameIndex[T]) alike(key, request string) (values []T) {
	for _, name := range namesOf(key, request) {
		values = append(append(values, n.wholes[name]...), n.parts[name]...)
		for part := range partsOf(name) {
			values = append(values, n.wholes[part]...)
		}
	}
	return values
}

// isNamedLike reports whether a row and a payer have names that are alike.
func (e *entry) isNamedLike(p *payer) bool {
	names := newNameIndex[*entry]()
	names.add(e.Key, e.RequestID, e)
	return len(names.alike(p.key, p.request)) > 0
}

// namesOf includes a key's stem if that has a digit: t-40 names a request, and the stem of refund:t-40 does not.
func namesOf(key, request string) (names []string) {
	stem := models.KeyStem(key)
	if stem == key || stem == request || !strings.ContainsFunc(stem, unicode.IsDigit) {
		stem = ""
	}
	for _, name := range []string{key, request, stem} {
		if folded := fold(name); folded != "" {
			names = append(names, folded)
		}
	}
	return names
}

func fold(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(norm.NFKC.String(name)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), " ")
}

// partsOf yields each run of a folded name's words, but for the whole.
func partsOf(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		words, start := strings.SplitN(name, " ", mostWords), 0
		for first, word := range words {
			end := start - 1
			for _, last := range words[first:] {
				if end += len(last) + 1; end-start < len(name) && !yield(name[start:end]) {
					return
				}
			}
			start += len(word) + 1
		}
	}
}
