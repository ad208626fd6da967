package queue

import (
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/report/audit"
	"recovery-inbox/internal/report/stats"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

func FuzzAListsAddressIsFitForAQueryOrRefused(f *testing.F) {
	f.Add("tab=mine&q=a%00&owner=7&from=2026-12-01T10:00:00Z&after=1796119200000000_0193a1b2-0000-7000-8000-000000000001")
	f.Add("q=signed+in&person=nobody&from=2026-12-01&to=2026-12-02&before=2026-12-01T10:00:00Z_0193a1b2-0000-7000-8000-000000000001_4")
	f.Add("of=backlog&before=2026-12-01T10:00:00Z&workflow=%ff")
	f.Fuzz(func(t *testing.T, text string) {
		query, _ := url.ParseQuery(text)
		requireText := func(value string) {
			require.True(t, utf8.ValidString(value) && !strings.Contains(value, "\x00"), "%q", value)
		}
		if filter, err := parseFilter(query, rules.Actor{}); err == nil {
			requireText(filter.Search + " " + filter.Destination + " " + filter.Workflow)
		} else {
			require.ErrorAs(t, err, new(*web.RefusalError))
		}
		if filter, err := audit.ParseFilter(query, time.UTC); err == nil {
			requireText(filter.Values.Get("q"))
		} else {
			require.ErrorAs(t, err, new(*inbox.FieldError))
		}
		if selection, err := stats.ParseSelection(query); err == nil {
			for _, condition := range selection.Conditions {
				requireText(condition.Value)
			}
		} else {
			require.ErrorAs(t, err, new(*input.FieldError))
		}
		if cursor, err := models.ParseCursor(query.Get("after")); err == nil {
			again, err := models.ParseCursor(cursor.String())
			require.NoError(t, err)
			require.Equal(t, cursor.String(), again.String())
		}
	})
}
