package handlers_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// person is a customer as a workflow names them.
type person struct{ id, name, email string }

// refundTo is a refund on a payment of its own.
func refundTo(app *apptest.App, who person, key string, amount int64) inbox.Submission {
	refund := apptest.Refund(key, amount)
	refund.Payload = []byte(strings.Replace(string(refund.Payload), apptest.Charge, app.Provider.AddCharge(sandbox.Charge{Amount: amount}).ID, 1))
	refund.Customer.ID, refund.Customer.Name, refund.Customer.Email = who.id, who.name, who.email
	return refund
}

// keysIn returns the keys of the rows in a part of the page, in order.
func keysIn(t *testing.T, app *apptest.App, page apptest.Page, selector string) string {
	return strings.Join(page.Find(selector+" tr[id]").Map(func(_ int, row *goquery.Selection) string {
		operation, err := models.One[models.Operation](app.DB.Where("id = ?", strings.TrimPrefix(row.AttrOr("id", ""), "operation-")))
		require.NoError(t, err)
		return operation.Key
	}), " ")
}

func TestSearchFindsWhatPeopleTypeInOpenAndClosedWork(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for index, each := range []struct {
		key, name string
		amount    int64
	}{
		{"request-1042:refund", "Anna Müller", 4990}, {"request-10420:refund", "Seán O’Brien", 14990}, {"a", "Mary Ann Smith", 184000},
		{"b", "王伟", 700}, {"c", "Li Wei-Chen", 1}, {"d", "Lisa Groß", 2}, {"e", "ЁЛКИНА Ольга", 3}, {"f", "김민수", 4},
		{"g", "Jörg Schroeder", 5}, {"h", "Tom Jones", 6}, {"i", "Łukasz Søndergaard", 8}, {"j", "Ana Nguye\u0302\u0303n", 9},
		{"k", "Aoife O Neill", 10}, {"l", "Anne-Marie Berg-Holm", 11}, {"m", "Juergen Kuehn", 12}, {"n", "Dan Adams van der Poel", 13},
	} {
		if refund := refundTo(app, person{name: each.name}, each.key, each.amount); index%2 == 0 {
			require.NotNil(t, app.Send(refund).Row().ClosedAt)
		} else {
			app.Report(refund)
		}
	}
	support := app.As(app.Support)

	for want, searches := range map[string][]string{
		"request-1042:refund":  {"Muller", "müller anna", "MUELLER", "Müller, Anna", "#1042", "ticket 1042", "Ticket #1042 anna", "49.90", "49,90", "€49.90", "49,9 €", "EUR 49.90", "anna 49,90"},
		"request-10420:refund": {"O'Brien", "O’Brien", "obrien", "sean o brien"},
		"a":                    {"Mary Smith", "smith mary", "Mary A. Smith", "1.840,00", "1,840", "1840"},
		"b":                    {"王伟", "伟 王", "王"},
		"c":                    {"Li", "chen wei li", "Li-Wei"},
		"d":                    {"gross"},
		"e":                    {"ольга елкина"},
		"f":                    {"민수"},
		"g":                    {"Schröder", "joerg"},
		"h":                    {"Tom Henry Jones"},
		"i":                    {"lukasz sondergaard"},
		"j":                    {"Nguyễn", "nguyen"},
		"k":                    {"O'Neill", "oneill"},
		"l":                    {"Annemarie Berg"},
		"m":                    {"Jurgen Kuhn", "Jürgen Kühn"},
		"n":                    {"Vanderpoel"},
		"":                     {"Dana", "ticket 104", "Mary Jones", "£49.90", "49.91", "#104", "王芳", "m%r", "m_ller", `\`, "?", "@text"},
	} {
		for _, search := range searches {
			page := support.Get("/?q=" + url.QueryEscape(search))
			assert.Equal(t, 1, page.Find("#queue").Length(), search)
			assert.Equal(t, want, keysIn(t, app, page, "#queue"), search)
			assert.Equal(t, want == "h", page.Find("#shorter-search").Length() == 1, search)
		}
	}
}

func TestOneOperationsIdentifierHidesNoOtherThatIsNamedSo(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Report(refundTo(app, person{id: "anna7@example.com"}, "as-id", 100))
	app.Send(refundTo(app, person{id: "cus_1", email: "Anna7@Example.com"}, "as-email", 100))
	app.Report(refundTo(app, person{email: "joanna7@example.com"}, "another", 100))
	app.Report(refundTo(app, person{id: "1042"}, "numbered", 100))
	app.Report(refundTo(app, person{id: "cus_10"}, "request-1042:refund", 100))
	support := app.As(app.Support)

	for search, want := range map[string]string{
		"anna7@example.com": "as-id as-email", "ANNA7@example.com": "as-id as-email", "1042": "numbered request-1042:refund", "cus_1": "as-email",
	} {
		assert.Equal(t, want, keysIn(t, app, support.Get("/?q="+url.QueryEscape(search)), "#queue"), search)
	}
}

func TestAMatchOfAWholeNameHidesNoneThatLacksTheMiddleName(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for key, name := range map[string]string{"none": "Peter Parker", "whole": "Peter Benjamin Parker", "initial": "Peter B. Parker", "aunt": "May Parker"} {
		app.Report(refundTo(app, person{name: name}, key, 100))
	}
	support := app.As(app.Support)

	for _, search := range []string{"Peter Benjamin Parker", "Peter B. Parker", "Peter Xavier Parker", "Parker, Peter Benjamin", "P. Benjamin Parker"} {
		page := support.Get("/?q=" + url.QueryEscape(search))
		assert.Subset(t, strings.Fields(keysIn(t, app, page, "#queue")), []string{"none", "whole", "initial"}, search)
		assert.Equal(t, 1, page.Find("#shorter-search").Length(), search)
	}
	assert.NotContains(t, keysIn(t, app, support.Get("/?q=Peter+Benjamin+Parker"), "#queue"), "aunt")
}

func TestASearchListsWhatNeedsAPersonFirstAcrossItsPages(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	anna := person{name: "Anna"}
	for _, key := range []string{"1", "2"} {
		app.Report(refundTo(app, anna, "open"+key, 100))
		app.Send(refundTo(app, anna, "closed"+key, 100))
		app.Skip(time.Minute)
	}

	var keys []string
	var after models.Cursor
	for range 4 {
		rows, next, err := models.ListOperations(app.DB, "id, key", models.Filter{Search: "anna"}, after, 1)
		require.NoError(t, err)
		keys, after = append(keys, rows[0].Key), next
	}

	require.Equal(t, []string{"open1", "open2", "closed2", "closed1"}, keys)
	require.Zero(t, after)
}
