package browsertest_test

import (
	_ "embed" // For the audit's script.
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/testing/browsertest"
)

const axePath = "../../../.tools/npm/axe-core@4.14.1/node_modules/axe-core/axe.min.js"

//go:embed testdata/audit.js
var auditScript string

// notPages are the routes whose answer is a file, data or a redirect.
var notPages = regexp.MustCompile(
	`^/(api|v[12]|static|healthz|metrics|mcp|colleagues)|\.(csv|md|json)$|^/operations/:id/(take|note|check|reveal|stop-waiting|contents/.*|attachments/.*)$`)

// auditor walks through the site, and keeps each page for axe-core.
type auditor struct {
	visit
	site *echo.Echo
	// routes holds those that were seen, and pages each page's HTML by its name.
	routes map[string]bool
	pages  map[string]string
}

func everyPageIsAccessible(v visit) {
	axe, err := os.ReadFile(axePath)
	browsertest.Need(v.t, "axe-core, which `make axe` installs", err)
	app := apptest.New(v.t)
	a := auditor{visit: v, site: app.Site, routes: map[string]bool{}, pages: map[string]string{}}

	a.queuePages()
	a.actionPages()
	a.batchPages()
	a.importPages()
	a.approverPages()
	a.reconciliationPages()
	a.adminPages()
	a.Browser = v.Anew(v.t, app.URL)
	a.pagesOfANewInbox(app)
	a.pagesOfHolds(app)
	a.pagesOfTrouble(app)

	for _, route := range app.Site.Routes() {
		if route.Method == http.MethodGet && !notPages.MatchString(route.Path) {
			assert.True(v.t, a.routes[route.Path], "no audit has seen %s: add it to pages_test.go", route.Path)
		}
	}
	a.checkWords()
	a.runAxe(string(axe))
}

// runAxe shows the kept pages one after another in one document, since loading axe-core costs more than running it.
// Every rule runs in light at a desk. In dark on a phone, those run that colour or width can change.
func (a auditor) runAxe(axe string) {
	a.ForgetCookies()
	a.Open("/login")
	browsertest.Evaluate[bool](a.Browser, axe+";"+auditScript+"; true")
	faults := func(function, page string) string {
		quoted, err := json.Marshal(page)
		require.NoError(a.t, err)
		return strings.Join(browsertest.Evaluate[[]string](a.Browser, function+"("+string(quoted)+")"), "\n")
	}
	// Finding nothing means something only if these are found.
	faulty := strings.Replace(a.pages["sign-in"], "</h1>", `</h1><button></button><font color="#222">Dark</font><hr width="600">`, 1)

	assert.Contains(a.t, faults("auditAll", faulty), "button-name")
	for name, page := range a.pages {
		assert.Empty(a.t, faults("auditAll", page), name)
	}
	a.Phone()
	a.DarkMode(true)
	assert.Regexp(a.t, "(?s)color-contrast.*wider than the window", faults("auditLooks", faulty))
	for name, page := range a.pages {
		assert.Empty(a.t, faults("auditLooks", page), "%s, dark on a phone", name)
	}
}

func (a auditor) keep(name string) {
	a.t.Helper()
	require.NotContains(a.t, a.pages, name)
	a.pages[name] = browsertest.Evaluate[string](a.Browser, "document.documentElement.outerHTML")
	a.Screenshot(name)
}

// audit keeps the page that is open, which must be no refusal.
func (a auditor) audit(name string) {
	a.t.Helper()
	if !assert.False(a.t, a.Has("#refusal"), "%s is refused", name) {
		return
	}
	path, _, _ := strings.Cut(a.Path(), "?")
	path, _, _ = strings.Cut(path, "#")
	match := a.site.NewContext(nil, nil)
	a.site.Router().Find(http.MethodGet, path, match)
	a.routes[match.Path()] = true
	a.keep(name)
}

func (a auditor) page(name, path string) {
	a.t.Helper()
	a.Open(path)
	a.audit(name)
}

func (a auditor) after(name, control string) {
	a.t.Helper()
	a.Follow(control)
	a.audit(name)
}

// formError submits a form that is not filled in, and audits it with its errors.
func (a auditor) formError(name, button string) {
	a.t.Helper()
	a.Follow(button)
	assert.True(a.t, a.Has(".error-summary"), "%s shows no error", name)
	a.audit(name)
}

func (a auditor) refusal(name, title string) {
	a.t.Helper()
	assert.Contains(a.t, a.Text("#refusal h1"), title)
	a.keep(name)
}
