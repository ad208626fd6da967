package models

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/internal/platform/money"
)

// A digest finds nothing, or anybody could test a guess at a masked value.
// A request's id also finds the keys made from it, such as request-1042:refund. The semicolon comes next after the colon.
const identified = `SELECT operation_id FROM identifiers WHERE value = @text AND kind <> 'after' AND NOT starts_with(value, '` + digestPrefix + `')
	UNION ALL SELECT id FROM operations WHERE key = @text OR id = @id
	UNION ALL SELECT id FROM operations WHERE key ~>=~ (@text || ':') AND key ~<~ (@text || ';')`

// searchFor narrows a query to the operations that have each word of the search, in any order. An identifier means itself:
// cus_77 is not cus_770. Asking for both at once would also make PostgreSQL read every match of a common word before it lists the first.
func searchFor(query *gorm.DB, search string) *gorm.DB {
	id, _ := uuid.Parse(search)
	byIdentifier := clause.NamedExpr{SQL: identified, Vars: []any{map[string]any{"text": search, "id": id}}}
	var isIdentifier bool
	if err := query.Session(&gorm.Session{NewDB: true}).Raw("SELECT EXISTS (?)", byIdentifier).Scan(&isIdentifier).Error; err != nil {
		_ = query.AddError(err)
		return query
	}
	words := wordsOf(search)
	switch {
	case len(words) == 0, isIdentifier && isCode(search):
		return query.Where("id IN (?)", byIdentifier)
	case isIdentifier:
		// One operation's id may be another's email address, name or ticket number.
		return query.Where("id IN (? UNION ALL SELECT id FROM operations WHERE ?)", byIdentifier, havingAll(words, true))
	}
	return query.Where(havingAll(words, false))
}

// isCode reports whether the text mixes letters and digits, as no name or number does, and is no email address.
func isCode(text string) bool {
	return strings.ContainsFunc(text, unicode.IsLetter) && strings.ContainsFunc(text, unicode.IsDigit) && !strings.ContainsAny(text, "@ ")
}

var (
	joinedNames = regexp.MustCompile(`^[\pL\pM'’,-]+$`)
	// partOfName takes each Chinese or Korean character for a word, as the function searchable does.
	partOfName = regexp.MustCompile(`[\p{Han}\p{Hangul}]|[^\p{Han}\p{Hangul},-]+`)
)

func isWritten(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number) }

var labelledNumber = regexp.MustCompile(`(?i)(^|\s)(?:ticket|request|case):?\s+#?(\S*\d)`)

// WithoutLabels turns "ticket 1042" into "#1042", since a workflow may call it something else.
func WithoutLabels(search string) string { return labelledNumber.ReplaceAllString(search, "$1#$2") }

func wordsOf(search string) (words []string) {
	if _, isAmount := money.ReadWritten(search); isAmount {
		return []string{search}
	}
	for word := range strings.FieldsSeq(WithoutLabels(search)) {
		if joinedNames.MatchString(word) {
			words = append(words, partOfName.FindAllString(word, -1)...)
		} else {
			words = append(words, word)
		}
	}
	return slices.DeleteFunc(words, func(word string) bool { return !strings.ContainsFunc(word, isWritten) })
}

// havingAll is the condition on an operation that each word is in its text, or is its amount.
func havingAll(words []string, whole bool) clause.Expression {
	var all, inText []clause.Expression
	for _, word := range words {
		switch amount, isAmount := money.ReadWritten(word); {
		case !isAmount:
			inText = append(inText, havingWord(word, whole))
		case amount.Bare:
			all = append(all, gorm.Expr("id IN (SELECT operation_id FROM search_texts WHERE ? UNION ALL SELECT id FROM operations WHERE ?)",
				havingWord(word, whole), havingAmount(amount)))
		default:
			all = append(all, havingAmount(amount))
		}
	}
	if len(inText) > 0 {
		all = append(all, gorm.Expr("id IN (SELECT operation_id FROM search_texts WHERE ?)", clause.And(inText...)))
	}
	return clause.And(all...)
}

func havingAmount(amount money.Written) clause.Expression {
	first, last := amount.Readings[0], amount.Readings[len(amount.Readings)-1]
	return amountIs(amount.Currency, "IN (?::text::float8, ?::text::float8)", first, last)
}

// amountIs compares both what was asked for and what was paid, as their indexes spell them. The currency may be empty, for any.
func amountIs(currency, comparison string, values ...any) clause.Expression {
	is := gorm.Expr(comparison, values...)
	named := gorm.Expr("<> ''")
	if currency != "" {
		named = gorm.Expr("= ?", currency)
	}
	return gorm.Expr(`(amount IS NOT NULL AND amount / 10::float8 ^ decimals ? AND currency ?
		OR paid IS NOT NULL AND paid / 10::float8 ^ paid_decimals ? AND paid_currency ?)`, is, named, is, named)
}

// shortestPart is the least that the trigram index can find inside a word.
const shortestPart = 3

var (
	// These are how ä, ö, ü, ø and å are typed without those letters, so that Müller, Mueller and Muller find each other.
	toDigraphs   = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "ø", "oe", "å", "aa")
	fromDigraphs = strings.NewReplacer("ae", "a", "oe", "o", "ue", "u", "aa", "a")
)

// havingWord is the condition on a search text that it has the word, if need be as a whole one.
func havingWord(word string, whole bool) clause.Expression {
	bare := strings.TrimFunc(word, func(r rune) bool { return !isWritten(r) && !unicode.IsMark(r) })
	length := len(slices.DeleteFunc([]rune(bare), func(r rune) bool { return !isWritten(r) }))
	before, after := "%", "%"
	switch isInitial := length == 1 && strings.ContainsFunc(bare, unicode.IsLetter); {
	case whole, length < shortestPart && !isInitial, strings.HasPrefix(word, "#"):
		before, after = "% ", " %"
	case isInitial, strings.Contains(bare, "@"):
		before = "% "
	}
	spellings := []string{bare}
	if lower := strings.ToLower(bare); joinedNames.MatchString(bare) {
		for _, other := range []string{toDigraphs.Replace(lower), fromDigraphs.Replace(lower)} {
			if other != lower && len(other) > shortestPart {
				spellings = append(spellings, other)
			}
		}
	}
	var likes []any
	for _, spelling := range spellings {
		likes = append(likes, wordsLike(before, spelling, after))
	}
	if length > shortestPart && joinedNames.MatchString(bare) {
		likes = append(likes, gorm.Expr("words LIKE '% ' || name_key(searchable(?)) || ' %'", bare))
	}
	return gorm.Expr("(?"+strings.Repeat(" OR ?", len(likes)-1)+")", likes...)
}

// wordsLike has the database spell the text, as it has spelled the words. The text means itself in the pattern.
func wordsLike(before, text, after string) clause.Expression {
	return gorm.Expr(`words LIKE '`+before+`' || regexp_replace(btrim(searchable(?)), '[%_\\]', '\\\&', 'g') || '`+after+`'`, text)
}

// HavingEmail is the condition that an operation's customer has the address, in any letter case, as their email or their id.
func HavingEmail(email string) clause.Expression {
	return gorm.Expr("(id IN (SELECT operation_id FROM search_texts WHERE ?) AND lower(?) IN (lower(btrim(customer_email)), lower(customer_id)))",
		wordsLike("% ", email, " %"), email)
}
