package handlers

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// longestParameter is that of a key, the longest thing that anyone searches for.
const longestParameter = 255

var listParameters = []string{"tab", "q", "outcome", "state", "provider", "workflow", "owner", "outage", "currency", "from", "before", "sort", "after"}

func badParameter(name, problem string) error {
	return refuse(http.StatusBadRequest, "This address cannot be read", "Its “"+name+"” "+problem+".")
}

// parseFilter reads the query of the queue's address.
func parseFilter(query url.Values, viewer rules.Actor) (models.Filter, error) {
	if err := checkParameters(query, listParameters...); err != nil {
		return models.Filter{}, err
	}
	filter := models.Filter{
		Viewer: viewer.ID, Search: strings.TrimSpace(query.Get("q")),
		Destination: query.Get("provider"), Workflow: query.Get("workflow"), Currency: query.Get("currency"),
	}
	err := cmp.Or(
		readNumber(query, "owner", &filter.Owner),
		readNumber(query, "outage", &filter.Outage),
		readChoice(query, "tab", &filter.Tab, models.TabMine, models.TabUnowned, models.TabPerson, models.TabWaiting, models.TabClosed, models.TabOwed, models.TabAll),
		readChoice(query, "outcome", &filter.Outcome, rules.Outcomes()...),
		readChoice(query, "state", &filter.State, rules.States()...),
		readChoice(query, "sort", &filter.Sort, models.OldestFirst, models.NewestFirst),
		readTime(query, "from", &filter.ReceivedFrom),
		readTime(query, "before", &filter.ReceivedBefore),
	)
	return filter, err
}

// parseItemFilter reads the query of a batch's address.
func parseItemFilter(query url.Values) (models.ItemFilter, error) {
	filter := models.ItemFilter{Why: query.Get("why")}
	after, err := strconv.ParseInt(cmp.Or(query.Get("after"), "0"), 10, 32)
	if filter.After = int(after); err != nil {
		return filter, badParameter("after", models.ErrBadCursor.Error())
	}
	err = cmp.Or(checkParameters(query, "why"), readChoice(query, "result", &filter.Result, models.ItemResults()...))
	return filter, err
}

func checkParameters(query url.Values, names ...string) error {
	for _, name := range names {
		if value := query.Get(name); !utf8.ValidString(value) || strings.ContainsRune(value, 0) ||
			utf8.RuneCountInString(value) > longestParameter {
			return badParameter(name, "must be text of at most 255 characters")
		}
	}
	return nil
}

func readNumber[Number ~int64](query url.Values, name string, into *Number) error {
	number, err := strconv.ParseInt(cmp.Or(query.Get(name), "0"), 10, 64)
	if *into = Number(number); err != nil {
		return badParameter(name, "must be a number")
	}
	return nil
}

func readChoice[Word ~string](query url.Values, name string, into *Word, choices ...Word) error {
	if *into = Word(query.Get(name)); *into != "" && !slices.Contains(choices, *into) {
		return badParameter(name, "is not one that the page offers")
	}
	return nil
}

func readTime(query url.Values, name string, into *time.Time) error {
	if text := query.Get(name); text != "" && into.UnmarshalText([]byte(text)) != nil {
		return badParameter(name, "must be a time such as 2026-12-01T10:00:00Z")
	}
	return nil
}

// placeOfQuery keeps only what selects a list, so that links stay short.
func placeOfQuery(query url.Values) ui.Place {
	kept := url.Values{}
	for _, name := range listParameters {
		if value := query.Get(name); value != "" {
			kept.Set(name, value)
		}
	}
	return ui.Place(kept.Encode())
}

// place is where in the queue the person came from, as their link or form says.
func place(c echo.Context) ui.Place { return ui.Place(c.FormValue("list")) }
