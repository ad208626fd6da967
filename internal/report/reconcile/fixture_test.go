package reconcile_test

import (
	"encoding/csv"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/report/reconcile"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

// desk is an approver at an inbox whose clock starts on 1 December 2026 at 10:00 UTC.
type desk struct {
	*apptest.App
	t       *testing.T
	browser *apptest.Browser
}

func open(t *testing.T, options ...apptest.Option) desk {
	t.Helper()
	app := apptest.New(t, options...)
	return desk{app, t, app.As(app.Approver)}
}

// refundOf is a refund of EUR 30.00 of a new payment, ch_NAME.
func (d desk) refundOf(name string) inbox.Submission {
	d.Provider.AddCharge(sandbox.Charge{ID: "ch_" + name})
	refund := apptest.Refund(name+":refund", 3000)
	refund.Payload = []byte(`{"charge":"ch_` + name + `","amount":3000}`)
	refund.Request.ID = name
	return refund
}

// behindOurBack refunds ch_NAME without the inbox, with the key if there is one.
func (d desk) behindOurBack(name, key string, amount int64) string {
	refund, err := d.Provider.RefundByHand("ch_"+name, amount)
	require.NoError(d.t, err)
	if key != "" {
		require.NoError(d.t, d.Provider.SetRefundMetadata(refund.ID, map[string]string{"operation_key": key}))
	}
	return refund.ID
}

// start accepts the guessed columns, and asks for 1 December at Stripe unless the changes say otherwise.
func (d desk) start(list string, changes url.Values) apptest.Page {
	d.t.Helper()
	uploaded, err := d.Reconciler.Upload(d.t.Context(), d.Approver.Actor(), "list.csv", []byte(list))
	require.NoError(d.t, err)
	values := url.Values{
		"start": {"2026-12-01T00:00"}, "end": {"2026-12-02T00:00"}, "time_zone": {"UTC"}, "provider": {"stripe"}, "default_currency": {"EUR"},
	}
	d.browser = d.As(d.Approver)
	d.browser.Get(uploaded.Path()).Find("option[selected]").Each(func(_ int, option *goquery.Selection) {
		values.Set(option.Parent().AttrOr("name", ""), option.AttrOr("value", ""))
	})
	maps.Copy(values, changes)
	return d.browser.Post(uploaded.Path()+"/start", values)
}

func (d desk) reconcile(list string, changes url.Values) string {
	d.t.Helper()
	page := d.start(list, changes)
	require.Equal(d.t, http.StatusOK, page.Status, page.Text(".error-summary"))
	d.Work()
	return page.Path
}

func (d desk) export(path string) [][]string {
	d.t.Helper()
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(d.As(d.Manager).Get(path+"/rows.csv").Body, "\ufeff"))).ReadAll()
	require.NoError(d.t, err)
	return rows[1:]
}

// results names the exported rows by result: a finding of the sweep by its refund, any other by its key or request id.
func (d desk) results(path string) map[string][]string {
	d.t.Helper()
	results := map[string][]string{}
	for _, row := range d.export(path) {
		result, name := strings.TrimSpace(row[1]+" "+row[2]), row[3]+row[4]
		switch {
		case result == "duplicate" || result == "made_by_hand" || result == "now_failed":
			name = row[11]
		case row[3] != "":
			name = row[3]
		}
		results[result] = append(results[result], name)
	}
	return results
}

func (d desk) rowID(key string) string {
	var row reconcile.ReconciliationRow
	require.NoError(d.t, d.DB.Where("? IN (key, request_id) AND line > 0", key).Last(&row).Error)
	return strconv.FormatInt(row.ID, 10)
}

// press sends a row's form as the page has it, from whichever tab shows the row. Of rows with one name, the last is meant.
func (d desk) press(path, name, action string, values url.Values) apptest.Page {
	d.t.Helper()
	form := d.row(path, name).Find("form[action*='/" + action + "']").First()
	require.Equal(d.t, 1, form.Length(), "%s is not offered for %s", action, name)
	posted := url.Values{"reason": {"The ticket says so."}}
	form.Find("input, button").Each(func(_ int, field *goquery.Selection) { posted.Set(field.AttrOr("name", ""), field.AttrOr("value", "")) })
	maps.Copy(posted, values)
	return d.As(d.Approver).Post(form.AttrOr("action", ""), posted)
}

func (d desk) row(path, name string) *goquery.Selection {
	d.t.Helper()
	for _, standing := range reconcile.Standings {
		if row := d.As(d.Approver).Get(path + "/rows?standing=" + string(standing)).Find("li[data-name='" + name + "']"); row.Length() > 0 {
			return row.Last()
		}
	}
	require.Fail(d.t, "no row is called "+name)
	return nil
}

func (d desk) again(path string) string {
	d.t.Helper()
	d.browser = d.As(d.Approver)
	page := d.browser.Post(path+"/again", nil)
	d.Work()
	require.NotEqual(d.t, path, page.Path)
	return page.Path
}

func (d desk) verdict(path string) string {
	return d.As(d.Manager).Get(path).Text("#reconciliation .callout h2")
}

func (d desk) isGreen(path string) bool {
	return d.As(d.Manager).Get(path).Find("#reconciliation .callout.tone-success").Length() > 0
}

// money is what was asked, paid, explained and unexplained.
func (d desk) money(path, currency string) string {
	return strings.Join(d.As(d.Manager).Get(path).Find("#money-"+currency+" .figure").Map(func(_ int, figure *goquery.Selection) string {
		return figure.Text()
	}), " ")
}
