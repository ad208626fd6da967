package browsertest_test

import (
	"regexp"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/sheet/sheettest"
	"recovery-inbox/internal/testing/browsertest"
	"recovery-inbox/views/ui"
)

var labelled = browsertest.Labelled

// slips are the configuration's word for a provider, and a date that runs into its time without a comma.
var slips = regexp.MustCompile(`.{0,30}(\b[Dd]estinations?\b|\b\d\d? [A-Z][a-z]{2}( \d{4})?( at)? \d\d:\d\d).{0,30}`)

// jargon is the engine's words, for each of which staff have their own.
var jargon = regexp.MustCompile(`(?i).{0,40}\b(lookalike|twin|effect|finding|applied|mismatch|idempotency|revision|lookup|claim|fresh key|` +
	`protection end|minor unit|in review|in flight|awaiting repair|ready to retry)(s|es|ed)?\b.{0,40}`)

// checkWords reads the pages that were kept, without what they quote as code.
func (a auditor) checkWords() {
	for name, html := range a.pages {
		page, err := goquery.NewDocumentFromReader(strings.NewReader(strings.ReplaceAll(html, "<", " <")))
		require.NoError(a.t, err)
		for _, field := range page.Find("input[type=password]").EachIter() {
			assert.Contains(a.t, ui.PasswordFields, field.AttrOr("name", ""), "a draft of %s would keep a password", name)
		}
		page.Find("pre, code, textarea, #technical, .raw, .audit-detail").Remove()
		assert.Empty(a.t, slips.FindAllString(page.Text(), -1), name)
		// An import's columns keep the names that they have in the workflow's export.
		page.Find(".column-choices").Remove()
		assert.Empty(a.t, jargon.FindAllString(page.Text(), -1), name)
	}
}

func (a auditor) queuePages() {
	a.page("sign-in", "/login")
	a.after("queue", labelled("Support"))
	a.page("queue-filter-error", "/?tab=all&outcome=applied&min=1,234")
	a.page("customer", a.operation("request-1042:refund")+"/customer")
	a.page("search-without-result", "/?q=nobody")
	a.Press("?")
	a.audit("shortcuts")
	a.page("mentions", "/mentions")
	a.page("operation-attachment", a.operation("request-1033:refund"))
	a.Type("[name=note]", "@s")
	a.Text("[role=option]")
	a.audit("operation-suggestions")
	a.page("operation", a.operation("request-1042:refund"))
	a.formError("operation-note-error", labelled("Add note"))
	a.after("request", labelled("All 2 steps"))
	a.after("request-record", "#record-link")
	a.page("operation-wrong", a.operation("request-1035:refund"))
	a.page("operation-policy", a.operation("request-1082:refund"))
	a.page("operation-lookalike", a.operation("request-1049:refund"))
	a.Click("#technical summary")
	a.Click("#owner-menu summary")
	a.audit("operation-unfolded")
	assert.NotContains(a.t, a.Text("#evidence"), "found nothing", "the check found a lookalike")
	a.page("operation-waiting", a.operation("request-2252:create-job"))
	a.page("operation-resolved", a.operation("request-1045:refund"))
	a.Click("#more summary")
	a.Follow("#record-link")
	a.formError("operation-record", labelled("Add to the record"))
	a.page("request-ended", "/requests?id=request-6002")
	a.after("compensation", labelled("Delete the contact"))
	a.newRefundPages()
	a.page("away", "/away")
	a.page("outages", "/outages")
	a.after("outage", "[data-row]")
	a.after("outage-record", "#record-link")
	a.page("providers", "/destinations")
	a.after("provider", labelled("Stripe"))
	a.page("pauses", "/pauses")
	assert.Contains(a.t, a.Text("[data-target=stripe]"), "Not paused", "it has an outage, so the page must not call it well")
	a.page("quarantine", "/quarantine")
	a.after("quarantined", "[data-row]")
	a.Follow(labelled("Reveal"))
	a.formError("quarantined-error", labelled("Resubmit"))
	a.page("ledger", "/demo/ledger")
	a.Open("/nowhere")
	a.refusal("not-found", "Nothing is at this address")
	a.Open("/reports")
	a.refusal("no-permission", "permission")
}

// actionPages audits each confirmation. One with fields is audited with its errors, which only add to it.
func (a auditor) actionPages() {
	a.page("retry", a.operation("request-1039:refund")+"/retry")
	a.Open(a.operation("request-2207:create-job") + "/revise")
	a.after("revise-as-json", labelled("Edit as JSON"))
	a.page("tell-and-wait", a.operation("request-1056:refund")+"/wait")
	a.page("describe-provider", a.operation("request-1071:refund")+"/revise")
	for _, form := range []struct{ action, key, query string }{
		{"hand-over", "request-1039:refund", ""},
		{"wait", "request-1039:refund", ""},
		{"exclude", "request-1039:refund", ""},
		{"finding", "request-1031:refund", ""},
		{"retry", "request-1047:refund", ""},
		{"revise", "request-2207:create-job", ""},
		{"revise", "request-1071:refund", "?destination=stripe"},
		{"retry", "request-1049:refund", ""},
		{"compensate", "request-1072:refund", ""},
		{"resolve", "request-1072:refund", ""},
		{"reopen", "request-1003:refund", ""},
	} {
		a.Open(a.operation(form.key) + "/" + form.action + form.query)
		a.formError(form.action+"-"+strings.TrimPrefix(strings.Split(form.key, ":")[0], "request-"), "main .button-primary")
	}
	a.Open(a.operation("request-1049:refund") + "/link")
	browsertest.Evaluate[bool](a.Browser, `document.querySelector("[name=provider_id]").checked = false`)
	a.formError("link", "#confirm")
	a.Open(a.operation("request-1045:refund") + "/retry")
	a.refusal("blocked", "cannot be done now")
	a.Open(a.operation("request-1045:refund") + "/reopen")
	a.Type("[name=reason]", "It came late.")
	browsertest.Evaluate[string](a.Browser, `document.querySelector("[name=version]").value = "1"`)
	a.Follow("#confirm")
	a.refusal("stale-form", "has changed since you saw it")
}

func (a auditor) batchPages() {
	a.page("batch-new", "/batches/new?action=exclude&list=q%3Drequest-1021:email")
	a.formError("batch-new-error", "#preview")
	a.Click("[name=category]")
	a.Type("[name=reason]", "Sent by post.")
	a.after("batch-preview", "#preview")
	a.Follow("#confirm")
	a.after("batch-proposals", labelled("See its proposals"))
	a.page("batches", "/batches")
}

func (a auditor) importPages() {
	a.page("imports", "/imports")
	a.Attach("[name=file]", "failed-runs.csv",
		"key,provider,payment,amount,currency\nrequest-1:refund,stripe,ch_1,30.00,EUR\nrequest-2:refund,,ch_2,1,EUR\nrequest-3:refund,nowhere,ch_3,1,EUR\n")
	a.after("import-columns", labelled("Upload"))
	a.Follow("#preview")
	a.Text("#confirm")
	assert.Contains(a.t, a.Text("#import-examples"), "Stripe")
	a.audit("import-preview")
	a.Open("/imports")
	a.Attach("[name=file]", "from-excel.csv", "key;payment;amount;customer\r\nt-1:refund;ch_a;30,00 \x80;J\xf6rg Beispiel\r\n")
	a.after("import-encoding", labelled("Upload"))
	a.Follow(labelled("Continue"))
	assert.Contains(a.t, a.Text("#samples"), "Jörg Beispiel")
	a.workbookPages()
}

func (a auditor) workbookPages() {
	texts := sheettest.Texts
	header := texts("key", "provider", "payment", "amount")
	refund := func(key, amount, format string) []sheettest.Cell {
		return append(texts(key, "stripe", "ch_1"), sheettest.Number(amount, format))
	}
	a.Open("/imports")
	a.Attach("[name=file]", "autumn.xlsx", sheettest.Workbook{Sheets: []sheettest.Sheet{
		{Name: "November", Rows: [][]sheettest.Cell{header, refund("t-1:refund", "1250", "0.00 €"), refund("t-2:refund", "12.5", "0 €"), refund("t-3:refund", "412.125", "[$¥-411]0")}},
		{Name: "December", Rows: [][]sheettest.Cell{header, refund("t-4:refund", "45", "[$$-409]0.00")}},
		{Name: "Transfers", Rows: [][]sheettest.Cell{texts("key", "amount", "IBAN"), texts("t-5", "5", "DE02")}},
	}}.File(a.t))
	a.after("import-sheets", labelled("Upload"))
	a.after("import-workbook-columns", labelled("Continue"))
	a.Follow("#preview")
	assert.Contains(a.t, a.Text("#import-totals"), "€1,262.50")
	a.audit("import-workbook-preview")
}

func (a auditor) approverPages() {
	a.signIn("Approver", "/approvals")
	assert.Contains(a.t, a.Text("#mine tbody tr:last-child"), "A batch", "the newest comes last")
	a.audit("approvals")
	a.after("proposal", `//tr[contains(., "conference ticket")]//a`)
	assert.Contains(a.t, a.Text("h1"), "Cancel the refund: ¥33,000", "nothing is taken back of a refund that was never paid")
	a.Open("/approvals")
	a.Follow(`//tr[contains(., "door lock")]//a`)
	a.formError("proposal-repair", labelled("Reject"))
	a.page("reports", "/reports")
	a.after("report-list", "#recovered .rows-link a")
	a.page("queue-age", "/reports/age")
	a.page("resolution", "/reports/resolution")
	a.page("reports-error", "/reports?zone=Nowhere")
}

func (a auditor) reconciliationPages() {
	a.page("reconciliations", "/reconciliations")
	a.Attach("[name=file]", "requests.csv", "key,payment,amount,currency\nrequest-1:refund,ch_sample1049,10.00,EUR\nrequest-2:refund,ch_sample1039,10.00,EUR\n")
	a.Follow(labelled("Upload"))
	a.formError("reconciliation-period", "#reconcile")
	assert.Contains(a.t, a.Text(".error-summary"), "Choose a provider.")
	a.Type("[name=provider]", "Stripe")
	a.Follow("#reconcile")
	a.Text("#money")
	assert.Contains(a.t, a.Text("main"), "Stripe · ")
	a.audit("reconciliation")
	a.Click("details.explain summary")
	a.Type("details.explain textarea", "Withdrawn.")
	a.after("reconciliation-rows", "details.explain button")
	a.after("reconciliation-replace", "#replace")
	a.page("reconciliation-decisions", "/reconciliations/decisions")
	a.Follow(labelled("Undo"))
	a.Open("/reconciliations/compare")
	a.formError("reconciliation-compare", "#compare")
}

func (a auditor) adminPages() {
	a.signIn("Admin", "/admin/users")
	a.formError("users", labelled("Add user"))
	a.after("user", "[data-row]")
	a.after("password-link", labelled("Make a reset link"))
	link := browsertest.Evaluate[string](a.Browser, `(link => link.pathname + link.search)(new URL(document.querySelector("#password-link").textContent))`)
	a.Open(link)
	a.formError("choose-password", labelled("Save"))
	a.Open("/account/password")
	a.formError("own-password", labelled("Change password"))
	a.Open("/admin/tokens")
	a.Type("[name=name]", "sample-token")
	a.after("tokens", labelled("Add token"))
	a.after("revoke-token", labelled("Revoke"))
	a.page("audit-log", "/admin/audit")
	a.page("erase", a.operation("request-1045:refund")+"/erase")
	a.customerPages()
}

func (a auditor) customerPages() {
	a.Open("/admin/customers")
	a.formError("customer-search", "#find")
	a.Type("[name=search]", "storage-inc@example.com")
	a.after("customer-found", "#find")
	a.Follow("#confirm")
	assert.Contains(a.t, a.Text(".error-summary"), "The reason must not be empty")
	a.keep("customer-error")
}
