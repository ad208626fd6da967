package handlers_test

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

var (
	everyRole = rules.Roles()
	workers   = []rules.Role{rules.Support, rules.Approver}
)

// whoMay is the table of roles, written apart from the routes. The first pattern that matches counts.
var whoMay = []struct {
	route string
	roles []rules.Role
}{
	{`GET /(outages|outages/:id|pauses|callbacks|batches|batches/:id|batches/:id/proposals)$`, everyRole},
	{`GET /operations/:id/customer$`, everyRole},
	{`GET /requests$|GET .*/record(\.md|\.json)?$`, everyRole},
	{`POST /outages/:id/|POST .*/record$`, []rules.Role{rules.Support, rules.Approver, rules.Manager}},
	{`. /refunds/new$`, workers},
	{`GET /quarantine`, everyRole},
	{`GET /(mentions|operations/:id/attachments/:attachment)$`, everyRole},
	{`GET /colleagues$`, []rules.Role{rules.Support, rules.Approver, rules.Manager}},
	{`POST /quarantine/|. /imports`, workers},
	{`POST /reconciliations/.*/(add|confirm|explain|undo)$`, []rules.Role{rules.Approver}},
	{`. /(reconciliations|reports)`, []rules.Role{rules.Approver, rules.Manager}},
	{`GET /restore$`, everyRole},
	{`POST /restore/(end|lost|nothing-lost)$`, []rules.Role{rules.Admin}},
	{`GET /destinations(/:name)?$`, everyRole},
	{`POST /destinations/test$`, []rules.Role{rules.Support, rules.Approver, rules.Admin}},
	{`POST /pauses$`, everyRole},
	{`POST /pauses/resume$`, []rules.Role{rules.Approver, rules.Manager, rules.Admin}},
	{`POST /callbacks/`, []rules.Role{rules.Support, rules.Approver, rules.Admin}},
	{`POST /batches/:id/(approve|reject)$`, []rules.Role{rules.Approver}},
	{`POST /batches/:id/withdraw$`, workers},
	{`. /batches`, []rules.Role{rules.Support, rules.Approver, rules.Manager}},
	// Only those who have a password, which nobody here has.
	{`. /account/password$`, nil},
	{`. /admin/`, []rules.Role{rules.Admin}},
	{`. /operations/:id/erase$`, []rules.Role{rules.Admin}},
	{`GET /(approvals|proposals/:id|operations/:id(/contents/:content|/note|/check|/reveal)?)?$`, everyRole},
	{`GET /(away|operations/:id/stop-waiting)$`, everyRole},
	// For someone else. Anyone may mark themselves away.
	{`POST /away$`, []rules.Role{rules.Manager, rules.Admin}},
	{`. /operations/:id/(note|hand-over|wait|stop-waiting)$`, []rules.Role{rules.Support, rules.Approver, rules.Manager}},
	{`. /operations/:id/`, workers},
	{`POST /proposals/:id/reveal$`, workers},
	{`POST /proposals/:id/(approve|reject)$`, []rules.Role{rules.Approver}},
	// Only its author, here with the support role, or the operation's owner.
	{`POST /proposals/:id/withdraw$`, []rules.Role{rules.Support}},
}

var withoutSession = regexp.MustCompile(`^/(healthz|metrics|static/|login|logout|setup|password|api/|v[12]/|webhooks/|mcp)`)

func rolesFor(t *testing.T, route string) []rules.Role {
	t.Helper()
	for _, rule := range whoMay {
		if regexp.MustCompile(rule.route).MatchString(route) {
			return rule.roles
		}
	}
	require.Failf(t, "a route is missing from whoMay", "%s", route)
	return nil
}

func TestEveryRouteAsEveryRoleAndSignedOut(t *testing.T) {
	t.Parallel()
	for _, role := range append(rules.Roles(), "nobody") {
		t.Run(string(role), func(t *testing.T) {
			t.Parallel()
			app := apptest.New(t)
			refund, job := unanswered(app, sandbox.DropRequest()), app.Send(apptest.Job("job"))
			app.As(app.Support).Do(job, rules.ActionCompensate, compensation("cancel"))
			browser := app.Visitor()
			if user, ok := map[rules.Role]models.User{
				rules.Support: app.Support, rules.Approver: app.Approver, rules.Manager: app.Manager, rules.Admin: app.Admin,
			}[role]; ok {
				browser = app.As(user)
			}
			fill := strings.NewReplacer(
				"/operations/:id", refund.Path(), "/proposals/:id", job.Proposal().Path(),
				":content", refund.SeenBy(app.Support).Revision().PayloadID.String(), ":id", "2")

			for _, route := range app.Site.Routes() {
				if withoutSession.MatchString(route.Path) {
					continue
				}
				name := route.Method + " " + route.Path
				allowed, before := slices.Contains(rolesFor(t, name), role), len(app.Provider.Requests())
				var page apptest.Page
				if route.Method == http.MethodGet {
					page = browser.Get(fill.Replace(route.Path))
				} else {
					page = browser.Post(fill.Replace(route.Path), url.Values{"version": {refund.SeenBy(app.Support).Version()}})
				}
				refused := page.Status == http.StatusForbidden || strings.HasPrefix(page.Path, "/login")
				require.Less(t, page.Status, http.StatusInternalServerError, name)
				require.Equal(t, allowed, !refused, "%s answered %d: %s", name, page.Status, page.Text("#refusal"))
				if refused {
					require.Len(t, app.Provider.Requests(), before, name)
				}
			}
		})
	}
}
