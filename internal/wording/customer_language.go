package wording

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"recovery-inbox/internal/platform/money"
)

// Language is one in which a customer can be told. Its sentences use the polite form, and blanks as history.go does.
type Language struct {
	// Tag is as in HTML's lang. Name is in English, as staff read it.
	Tag, Name string

	months   [12]string
	firstDay string
	// date takes the day, the month and the year, and dateAndTime a date and a time. The other two take a date.
	date, dateAndTime, on, onOrBefore string
	sentences                         map[News]string
}

// Languages lists them all, English first.
func Languages() []*Language { return []*Language{&english, &german, &french, &spanish, &dutch} }

// LanguageOf returns the one with that tag, or else English.
func LanguageOf(tag string) *Language {
	all := Languages()
	return all[max(0, slices.IndexFunc(all, func(l *Language) bool { return l.Tag == tag }))]
}

// In words it, with its dates as they fall in the zone. It is empty if there is nothing to tell.
func (c ForCustomer) In(language *Language, zone *time.Location) string {
	blanks := map[string]string{
		"amount": language.money(c.Amount), "wrong": language.money(c.Wrong),
		"reference": c.BankReference, "provider": c.Provider,
	}
	if !c.MadeAt.IsZero() {
		blanks["when"] = fmt.Sprintf(language.on, language.day(c.MadeAt.In(zone)))
	} else if !c.KnownAt.IsZero() {
		blanks["when"] = fmt.Sprintf(language.onOrBefore, language.day(c.KnownAt.In(zone)))
	}
	if deadline := c.Deadline.In(zone); !deadline.IsZero() {
		blanks["deadline"] = fmt.Sprintf(language.dateAndTime, language.day(deadline), deadline.Format("15:04 MST"))
	}
	return fillIn(language.sentences[c.News], func(name string) string { return blanks[name] })
}

// String words it in English, for a reader whose zone is not known.
func (c ForCustomer) String() string { return c.In(&english, time.UTC) }

func (l *Language) money(amount Money) string {
	if amount.Currency == "" {
		return ""
	}
	return money.FormatIn(l.Tag, amount.Minor, amount.Currency, amount.Decimals)
}

func (l *Language) day(t time.Time) string {
	day := strconv.Itoa(t.Day())
	if t.Day() == 1 {
		day = l.firstDay
	}
	return fmt.Sprintf(l.date, day, l.months[t.Month()-1], t.Year())
}
