package handlers_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestACustomerIsKnownByIDOrEmailAndNeverByName(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for _, each := range []struct {
		key string
		who person
	}{
		{"both", person{"42", "Anna Müller", "anna@example.com"}},
		{"id", person{id: "42"}},
		{"email", person{name: "A. Muller", email: "ANNA@example.com"}},
		{"email-as-id", person{id: "anna@example.com"}},
		{"new-email", person{"42", "Anna Müller", "anna@example.org"}},
		{"namesake", person{name: "Anna Müller"}},
		{"namesake-2", person{name: "Anna Müller"}},
		{"longer-email", person{email: "jo.anna@example.com"}},
		{"other-42", person{"42", "Ben Okafor", "ben@example.com"}},
		{"desk-1", person{"c1", "Cleo Park", "desk@example.com"}},
		{"desk-2", person{"c2", "Dan Park", "desk@example.com"}},
		{"desk-3", person{email: "desk@example.com"}},
		{"tom", person{id: "guest", name: "Tom One"}},
		{"tom-2", person{id: "guest", name: "One, T."}},
		{"una", person{id: "guest", name: "Una Two"}},
		{"vic", person{id: "guest", name: "Vic One"}},
		{"kim", person{"K1", "Kim Park", "kim@example.com"}},
		{"kim-married", person{"K1", "Kim Married", "new@example.com"}},
		{"kim-id", person{id: "K1"}},
		{"lea", person{"L1", "Lea Roth", "lea@example.com"}},
		{"lea-married", person{"L1", "Lea Stein", "lea@example.com"}},
		{"lea-id", person{id: "L1"}},
		{"wes", person{name: "Wes Four", email: "shop@example.com"}},
		{"xia", person{name: "Xia Five", email: "shop@example.com"}},
		{"shop", person{email: "shop@example.com"}},
	} {
		app.Report(refundTo(app, each.who, each.key, 100))
	}
	support := app.As(app.Support)

	for key, want := range map[string][2]string{
		"both":        {"new-email email-as-id email both", "other-42 id"},
		"tom":         {"tom-2 tom", "vic una"},
		"kim":         {"kim", "kim-id kim-married"},
		"kim-married": {"kim-married", "kim-id kim"},
		"lea":         {"lea-id lea-married lea", ""},
		"wes":         {"wes", "shop xia"},
		"shop":        {"shop", "xia wes"},
		"namesake":    {"namesake", ""},
		"desk-1":      {"desk-1", "desk-3 desk-2"},
		"desk-3":      {"desk-3", "desk-2 desk-1"},
		// The id alone cannot say which of the two this is.
		"id": {"id", "other-42 new-email email-as-id email both"},
	} {
		address := linkIn(support.Open(app.Operation(key)), "#customer-link")
		require.Equal(t, app.Operation(key).Path()+"/customer", address)
		page := support.Get(address)
		assert.Equal(t, want, [2]string{keysIn(t, app, page, "#customer-operations"), keysIn(t, app, page, "#doubtful")}, key)
	}
}

func TestACustomersMoneyIsWhatTheProviderPaid(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	anna, support := person{id: "42"}, app.As(app.Support)
	paid := app.Send(refundTo(app, anna, "first", 3000))
	app.Send(refundTo(app, anna, "second", 1990))
	app.Provider.FailNext(sandbox.DropRequest())
	app.Send(refundTo(app, anna, "unknown", 500))
	dollars := refundTo(app, anna, "dollars", 1900)
	dollars.Currency = "USD"
	app.Report(dollars)
	app.Provider.FailNext(sandbox.Unauthorized())
	duplicate := app.Send(refundTo(app, anna, "duplicate", 3000))
	support.Do(duplicate, rules.ActionExclude, url.Values{"category": {string(rules.DuplicateRequest)}, "reason": {"Asked twice."}})
	_, err := app.Inbox.Compensate(t.Context(), paid.By(app.Support), "apologise", "", "It was late")
	require.NoError(t, err)
	app.As(app.Approver).Approve(paid.Proposal())

	page := support.Get(paid.Path() + "/customer")

	require.Len(t, app.Provider.Refunds(), 2)
	require.Equal(t, []string{
		"Refunded", "€49.90", "2 operations", "Unknown", "€5.00", "$19.00", "2 operations",
	}, textsOf(page, "#customer-money li > *"))
	require.Contains(t, page.Text("#not-added"), "1 compensation and 1 duplicate")
	require.Len(t, rowNames(page), 6)
}
