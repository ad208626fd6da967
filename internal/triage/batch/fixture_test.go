package batch_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// strand leaves refunds of EUR 30.00 behind, each on a payment of its own, whose one call met the fault.
func strand(app *apptest.App, name string, count int, fault sandbox.Fault) []apptest.Operation {
	operations := make([]apptest.Operation, count)
	for i := range operations {
		key := fmt.Sprintf("%s-%d", name, i)
		charge := "ch_" + strings.ReplaceAll(key, "-", "")
		app.Provider.AddCharge(sandbox.Charge{ID: charge})
		refund := apptest.Refund(key, 3000)
		refund.Payload = fmt.Appendf(nil, `{"charge": %q, "amount": 3000}`, charge)
		app.Provider.FailNext(fault)
		operations[i] = app.Send(refund)
	}
	return operations
}

// failSends leaves the lookups working.
func failSends(app *apptest.App, fault sandbox.Fault) {
	app.Provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
		if request.IsWrite() {
			return fault
		}
		return sandbox.Fault{}
	})
}

// run is a batch as one person sees it.
type run struct {
	t       *testing.T
	app     *apptest.App
	browser *apptest.Browser
	path    string
}

// preview posts the form, which without "list" or "op" covers every open operation.
func preview(t *testing.T, app *apptest.App, user models.User, form string) run {
	t.Helper()
	values, err := url.ParseQuery(form)
	require.NoError(t, err)
	browser := app.As(user)
	page := browser.Post("/batches", values)
	require.Equal(t, http.StatusOK, page.Status, page.Text("main"))
	app.Work()
	return run{t, app, browser, page.Path}
}

func (r run) post(verb string, values url.Values) apptest.Page {
	return r.browser.Post(r.path+"/"+verb, values)
}

func (r run) start() run {
	r.t.Helper()
	require.Equal(r.t, http.StatusOK, r.post("confirm", nil).Status)
	return r
}

func (r run) finish() run {
	r.t.Helper()
	r.start().app.Work()
	return r
}

func (r run) page() apptest.Page { return r.browser.Get(r.path) }

func (r run) standing() string { return r.page().Text("#batch-standing") }

func (r run) row() models.Batch {
	r.t.Helper()
	row, err := models.BatchByID(r.app.DB, uuid.MustParse(strings.TrimPrefix(r.path, "/batches/")))
	require.NoError(r.t, err)
	return row
}

// oneRound runs jobs until the batch has gone on to its next round.
func (r run) oneRound() {
	r.t.Helper()
	for round := r.row().Round; r.row().Round == round; {
		ran, err := r.app.Queue.RunNext(r.t.Context())
		require.NoError(r.t, err)
		require.True(r.t, ran)
	}
}

func requireOneRefundEach(t *testing.T, app *apptest.App, operations []apptest.Operation) {
	t.Helper()
	for _, operation := range operations {
		require.Len(t, app.Provider.RefundsOf("ch_"+strings.ReplaceAll(operation.Key, "-", "")), 1, operation.Key)
	}
}
