package wording

import (
	"go/ast"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
)

var lateOnTheThirtieth = time.Date(2026, time.December, 30, 23, 30, 0, 0, time.UTC)

func euros(cents int64) Money { return Money{rules.Amount{Minor: cents, Currency: "EUR"}, 2} }

// blanksOf marks those that must be filled.
func blanksOf(text string) (names []string) {
	for _, parts := range blank.FindAllStringSubmatch(text, -1) {
		names = append(names, "["+parts[2]+"]"+parts[4])
	}
	return names
}

func TestEveryLanguageHasEverySentence(t *testing.T) {
	t.Parallel()
	var declared []News
	inspect(t, "customer_news.go", func(spec *ast.ValueSpec) {
		if kind, ok := spec.Type.(*ast.Ident); ok && kind.Name == "News" {
			declared = append(declared, News(strings.Trim(spec.Values[0].(*ast.BasicLit).Value, `"`)))
		}
	})
	for _, language := range Languages() {
		require.ElementsMatch(t, declared, slices.Collect(maps.Keys(language.sentences)), language.Name)
		assert.NotContains(t, language.months, "", language.Name)
		for news, text := range language.sentences {
			assert.ElementsMatch(t, blanksOf(english.sentences[news]), blanksOf(text), "%s in %s", news, language.Name)
			assert.NotContains(t, text, "{noun}", "the noun is staff's word")
			least := ForCustomer{News: news, Provider: "Stripe"}
			if news == WrongAmount || news == WrongAmountOnRecord || news == WrongBeingUndone {
				least.Amount, least.Wrong = euros(1), euros(2)
			}
			most := least
			most.Amount, most.Wrong, most.BankReference, most.MadeAt, most.Deadline = euros(1), euros(2), "7", lateOnTheThirtieth, lateOnTheThirtieth
			for _, told := range []ForCustomer{least, most} {
				assert.Regexp(t, `^\p{Lu}.*\.$`, told.In(language, time.UTC))
				assert.NotRegexp(t, `[][{}%]|  | [,.;]`, told.In(language, time.UTC))
			}
			assert.NotContains(t, text, ". ", "it is one sentence")
		}
	}
}

func TestASentenceSaysNoMoreThanItsCode(t *testing.T) {
	t.Parallel()
	for news, text := range english.sentences {
		paid := slices.Contains([]News{Issued, IssuedOnRecord, IssuedWithApology, WrongAmount, WrongUndoneReplaced}, news)
		assert.Equal(t, paid, strings.Contains(text, "was issued") || strings.Contains(text, "refunded"), news)
		assert.NotContains(t, text, "carried out", "a job that went through may only be booked")
		assert.NotRegexp(t, `\b(will|soon|shortly)\b`, text, "nobody has decided that")
		if onlyOfRefunds := news == WrongAmount || news == WrongAmountOnRecord || news == SeveralRefunds; strings.Contains(text, "refund") && !onlyOfRefunds {
			require.Contains(t, forOtherCalls, news)
			assert.NotContains(t, english.sentences[forOtherCalls[news]], "refund")
		}
	}
}

func TestAmountsAndDatesAreWrittenAsEachLanguageDoes(t *testing.T) {
	t.Parallel()
	told := ForCustomer{News: Issued, Amount: euros(1234990), MadeAt: lateOnTheThirtieth, BankReference: "{amount}"}
	for tag, sentence := range map[string]string{
		"en": "Your refund of €12,349.90 was issued on 30 December 2026, and your bank can trace it by the reference {amount}.",
		"de": "Ihre Rückerstattung über 12.349,90\u00a0€ wurde am 30. Dezember 2026 ausgeführt, und Ihre Bank kann sie anhand der Referenz {amount} nachverfolgen.",
		"fr": "Votre remboursement de 12\u202f349,90\u00a0€ a été effectué le 30 décembre 2026, et votre banque peut le retrouver grâce à la référence {amount}.",
		"es": "Su reembolso de 12.349,90\u00a0€ se emitió el 30 de diciembre de 2026, y su banco puede localizarlo con la referencia {amount}.",
		"nl": "Uw terugbetaling van €\u00a012.349,90 is op 30 december 2026 uitgevoerd, en uw bank kan deze traceren met de referentie {amount}.",
	} {
		assert.Equal(t, sentence, told.In(LanguageOf(tag), time.UTC))
	}
	assert.Contains(t, told.In(&english, time.FixedZone("CET", 3600)), "on 31 December 2026")

	learned := ForCustomer{News: Issued, KnownAt: lateOnTheThirtieth.AddDate(0, 0, 2)}
	assert.Equal(t, "Your refund was issued on or before 1 January 2027.", learned.String())
	assert.Contains(t, learned.In(&french, time.UTC), "le 1er janvier 2027 ou avant")

	for written, amount := range map[string]Money{
		"700\u00a0¥":                       {rules.Amount{Minor: 700, Currency: "JPY"}, 0},
		"12,345\u00a0KWD":                  {rules.Amount{Minor: 12345, Currency: "KWD"}, 3},
		"500\u00a0ISK":                     {rules.Amount{Minor: 50000, Currency: "ISK"}, 2},
		"92.233.720.368.547.758,07\u00a0€": euros(1<<63 - 1),
	} {
		assert.Equal(t, written, german.money(amount))
	}
}
