package ui

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"recovery-inbox/models"
)

// Place is where in the queue a person came from: the query of its address, with the row's
// cursor as "at". Links and forms pass it on as "list", so that filters survive an action.
type Place string

// Link returns the path with the place attached.
func (p Place) Link(path string) string {
	if p == "" {
		return path
	}
	return path + "?list=" + url.QueryEscape(string(p))
}

// Query is empty for a place that no page gave out.
func (p Place) Query() url.Values {
	query, _ := url.ParseQuery(string(p))
	return query
}

// OfRow is the place of a row in the same list.
func (p Place) OfRow(row models.Row) Place {
	if !strings.Contains(string(p), "at=") {
		return Place(JoinedBy("&", "at="+row.Cursor().String(), string(p)))
	}
	query := p.Query()
	query.Set("at", row.Cursor().String())
	return Place(query.Encode())
}

// QueueURL is the list with some parameters changed, given as names and values. An empty value removes one.
func (p Place) QueueURL(changes ...string) string {
	query := p.Query()
	query.Del("at")
	for i := 0; i < len(changes); i += 2 {
		query.Set(changes[i], changes[i+1])
	}
	return Address("/", query)
}

// Address is the path with those parameters that have a value.
func Address(path string, query url.Values) string {
	return (&url.URL{Path: path, RawQuery: filled(query).Encode()}).String()
}

func filled(query url.Values) url.Values {
	query = maps.Clone(query)
	maps.DeleteFunc(query, func(name string, _ []string) bool { return query.Get(name) == "" })
	return query
}

// NonZero is a number as a parameter's value, which for zero is none.
func NonZero[Number ~int | ~int64](number Number) string {
	return OnlyIf(number != 0, fmt.Sprint(number))
}

func PlaceOf(ctx context.Context) Place { return PageOf(ctx).Place }
