package audit

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
)

const (
	// Nobody is the person who stands for the command line, the inbox, workflows and failed sign-ins.
	Nobody = "nobody"

	longestText = 300
	mostWords   = 10
)

// Filter selects entries. A zero field selects all.
type Filter struct {
	// Values holds the parameters that narrow it, without the place in the list.
	Values url.Values

	// words must each be somewhere in an entry, in any letter case.
	words  []string
	person rules.UserID
	// nobody selects what no signed-in person did.
	nobody bool
	// from is included and until is not.
	from, until time.Time
	before      Place
	kind        Kind
	automatic   bool
	zone        *time.Location
}

// ParseFilter reads the parameters q, person, kind, from, to, automatic and before.
// Days begin in the zone. Its error is an *inbox.FieldError.
func ParseFilter(values url.Values, zone *time.Location) (Filter, error) {
	filter := Filter{Values: url.Values{}, zone: zone}
	for _, parameter := range []struct {
		name string
		read func(string) error
	}{
		{"q", filter.readText}, {"person", filter.readPerson}, {"kind", filter.readKind},
		{"from", filter.readFrom}, {"to", filter.readTo}, {"automatic", filter.readAutomatic}, {"before", filter.readCursor},
	} {
		text := strings.TrimSpace(values.Get(parameter.name))
		if text == "" {
			continue
		}
		if err := parameter.read(text); err != nil {
			return Filter{}, &inbox.FieldError{Field: parameter.name, Problem: err.Error()}
		}
		filter.Values.Set(parameter.name, text)
	}
	filter.Values.Del("before")
	return filter, nil
}

func (f *Filter) readText(text string) error {
	switch f.words = strings.Fields(text); {
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return errors.New("must be UTF-8 text without NUL characters")
	case utf8.RuneCountInString(text) > longestText || len(f.words) > mostWords:
		return fmt.Errorf("must be at most %d words and %d characters", mostWords, longestText)
	}
	return nil
}

func (f *Filter) readPerson(text string) error {
	if f.nobody = text == Nobody; f.nobody {
		return nil
	}
	id, err := strconv.ParseInt(text, 10, 64)
	if f.person = rules.UserID(id); err != nil || id <= 0 {
		return errors.New("must be one of those listed")
	}
	return nil
}

func (f *Filter) readKind(text string) error {
	index := slices.IndexFunc(Kinds, func(kind Kind) bool { return kind.Name == text })
	if index < 0 {
		return errors.New("must be one of those listed")
	}
	f.kind = Kinds[index]
	return nil
}

func (f *Filter) readFrom(text string) (err error) {
	f.from, err = f.readDay(text)
	return err
}

func (f *Filter) readTo(text string) error {
	day, err := f.readDay(text)
	if f.until = day.AddDate(0, 0, 1); err == nil && day.Before(f.from) {
		return errors.New("must not be before the first")
	}
	return err
}

func (f *Filter) readDay(text string) (time.Time, error) {
	day, err := time.ParseInLocation(time.DateOnly, text, f.zone)
	if err != nil {
		return day, errors.New("must be a date, such as 2026-03-31")
	}
	return day, nil
}

func (f *Filter) readAutomatic(text string) error {
	if f.automatic = text == "yes"; !f.automatic {
		return errors.New("must be yes, or be left out")
	}
	return nil
}

func cursorOf(place Place) string {
	return fmt.Sprintf("%s_%s_%d", place.At.UTC().Format(time.RFC3339Nano), place.Origin, place.Number)
}

func (f *Filter) readCursor(text string) error {
	at, rest, _ := strings.Cut(text, "_")
	origin, number, _ := strings.Cut(rest, "_")
	var atErr, originErr, numberErr error
	f.before.At, atErr = time.Parse(time.RFC3339Nano, at)
	f.before.Origin, originErr = uuid.Parse(origin)
	f.before.Number, numberErr = strconv.ParseInt(number, 10, 64)
	if errors.Join(atErr, originErr, numberErr) != nil {
		return errors.New("must come from a link on this page")
	}
	return nil
}

// sources leaves out the large ones where they cannot match.
func (f *Filter) sources() []Source {
	sources := []Source{auditEvents, auditOutageNotes, auditPreventions}
	if f.kind.Name != "" && !f.kind.inHistories {
		return sources
	}
	if !f.nobody {
		sources = append(sources, auditPeoplesWork)
	}
	if f.automatic && f.person == 0 {
		sources = append(sources, auditAutomaticWork)
	}
	return sources
}
