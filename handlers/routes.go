package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/admin"
	"recovery-inbox/handlers/outage"
	"recovery-inbox/handlers/queue"
	"recovery-inbox/handlers/report"
	"recovery-inbox/handlers/signin"
	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/intake"
	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/notify/callback"
	"recovery-inbox/internal/report/reconcile"
	"recovery-inbox/internal/report/record"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/static"
	"recovery-inbox/views/ui"
)

const healthPath = "/healthz"

// Each route names its own guard, since a guarded Echo group answers a wrong method with 404 instead of 405.
var (
	anyUser   = web.RequireUser
	admins    = web.RequireRole(rules.Admin)
	approvers = web.RequireRole(rules.Approver)
	takers    = web.RequireRole(rules.ActionHandOver.Roles()...)
)

func (s *server) routes(e *echo.Echo) {
	getOrHead := []string{http.MethodGet, http.MethodHead}
	e.Match(getOrHead, healthPath, s.health)
	for _, asset := range static.Assets() {
		e.Match(getOrHead, asset.URL, serveAsset(asset))
	}
	s.queueRoutes(e)
	s.outageRoutes(e)
	s.reportRoutes(e)
	s.adminRoutes(e)
	s.signInRoutes(e)
}

func (s *server) queueRoutes(e *echo.Echo) {
	list := &queue.List{Site: s.site}
	e.GET("/", list.Page, anyUser)
	e.GET("/operations/:id/customer", list.CustomerPage, anyUser)

	operations := &queue.Operations{Site: s.site, Inbox: s.Inbox, Audit: s.Audit}
	e.GET("/operations/:id", operations.Page, anyUser)
	e.GET("/operations/:id/contents/:content", operations.Content, anyUser)
	e.GET(queue.AttachmentRoute, operations.Attachment, anyUser)
	e.GET(string(ui.SectionMentions), operations.Mentions, anyUser)
	e.GET(ui.ColleaguesPath, operations.Colleagues, web.RequireRole(rules.ActionNote.Roles()...))
	for _, action := range rules.Actions() {
		e.GET("/operations/:id/"+string(action), operations.Confirm(action), anyUser)
		e.POST("/operations/:id/"+string(action), operations.Act(action), anyUser)
	}
	e.GET("/operations/:id/compensation", operations.ConfirmChosenCompensation, anyUser)
	e.GET("/operations/:id/wait", operations.WaitPage, anyUser)
	e.POST("/operations/:id/wait", operations.Wait, anyUser)
	e.GET("/operations/:id/stop-waiting", queue.BackToOperation, anyUser)
	e.POST("/operations/:id/stop-waiting", operations.StopWaiting, anyUser)
	e.GET("/operations/:id/erase", web.Blank(operations.ErasePage), admins)
	e.POST("/operations/:id/erase", operations.Erase, admins)
	e.GET("/requests", operations.RequestPage, anyUser)

	refunds, askers := &queue.Refunds{Site: s.site, Inbox: s.Inbox}, web.RequireRole(rules.ActionRetry.Roles()...)
	e.GET("/refunds/new", refunds.Page, askers)
	e.POST("/refunds/new", refunds.Ask, askers)

	proposals := &queue.Proposals{Site: s.site, Inbox: s.Inbox}
	e.GET("/approvals", proposals.List, anyUser)
	e.GET("/proposals/:id", web.Blank(proposals.Page), anyUser)
	e.POST("/proposals/:id/approve", proposals.Approve, anyUser)
	e.POST("/proposals/:id/reject", proposals.Reject, anyUser)
	e.POST("/proposals/:id/reveal", proposals.Reveal, anyUser)
	e.POST("/proposals/:id/withdraw", proposals.Withdraw, anyUser)

	batches := &queue.Batches{Site: s.site, Batches: s.Batches}
	e.GET("/batches", batches.List, anyUser)
	e.GET("/batches/new", web.Blank(batches.NewPage), takers)
	e.POST("/batches", batches.Preview, takers)
	e.GET("/batches/:id", batches.Page, anyUser)
	e.POST("/batches/:id/confirm", batches.Confirm, takers)
	e.POST("/batches/:id/resume", batches.Resume, takers)
	e.POST("/batches/:id/cancel", batches.Cancel, takers)
	e.GET("/batches/:id/proposals", web.Blank(batches.ProposalsPage), anyUser)
	e.POST("/batches/:id/approve", batches.Decide(models.BatchApprove), approvers)
	e.POST("/batches/:id/reject", batches.Decide(models.BatchReject), approvers)
	e.POST("/batches/:id/withdraw", batches.Decide(models.BatchWithdraw), web.RequireRole(rules.Support, rules.Approver))

	imports, importers := &queue.Imports{Site: s.site, Importer: s.Importer, Audit: s.Audit}, web.RequireRole(importer.Roles...)
	e.GET("/imports", web.Blank(imports.List), importers)
	e.POST("/imports/upload", imports.Upload, importers)
	e.GET("/imports/:id", imports.With(imports.Page), importers)
	e.GET("/imports/:id/columns", imports.With(imports.ColumnsPage), importers)
	e.POST("/imports/:id/columns", imports.With(imports.Preview), importers)
	e.POST("/imports/:id/start", imports.With(imports.Start), importers)
	e.POST("/imports/:id/cancel", imports.With(imports.Cancel), importers)
	e.GET("/imports/:id/errors.csv", imports.With(imports.DownloadErrors), importers)

	quarantine, correctors := &queue.Quarantine{Site: s.site, Quarantine: s.Quarantine}, web.RequireRole(intake.Roles...)
	e.GET("/quarantine", quarantine.List, anyUser)
	e.GET("/quarantine/:id", quarantine.With(quarantine.Page), anyUser)
	e.POST("/quarantine/:id/reveal", quarantine.With(quarantine.Reveal), correctors)
	e.POST("/quarantine/:id/resubmit", quarantine.With(quarantine.Resubmit), correctors)
	e.POST("/quarantine/:id/exclude", quarantine.With(quarantine.Exclude), correctors)

	away := &queue.Away{Site: s.site, Auth: s.Auth}
	e.GET("/away", away.Page, anyUser)
	e.POST("/away", away.Change, anyUser)
}

func (s *server) outageRoutes(e *echo.Echo) {
	outages := &outage.Outages{Site: s.site, Outages: s.Outages}
	e.GET("/outages", outages.List, anyUser)
	e.GET("/outages/:id", web.Blank(outages.Page), anyUser)
	e.POST("/outages/:id/take", outages.Take, takers)
	e.POST("/outages/:id/hand-over", outages.HandOver, takers)
	e.POST("/outages/:id/note", outages.Note, web.RequireRole(rules.ActionNote.Roles()...))

	pauses := &outage.Pauses{Site: s.site, Inbox: s.Inbox}
	e.GET("/pauses", web.Blank(pauses.Page), anyUser)
	e.POST("/pauses", pauses.Pause, anyUser)
	e.POST("/pauses/resume", pauses.Resume, web.RequireRole(rules.Resumers()...))

	destinations := &outage.Destinations{Site: s.site, Inbox: s.Inbox}
	e.GET("/destinations", destinations.List, anyUser)
	e.GET("/destinations/:name", destinations.Page, anyUser)
	e.POST("/destinations/test", destinations.TestConnection, web.RequireRole(inbox.ConnectionTesters...))

	callbacks, resenders := &outage.Callbacks{Site: s.site, Callbacks: s.Callbacks}, web.RequireRole(callback.Roles...)
	e.GET("/callbacks", callbacks.Page, anyUser)
	e.POST("/callbacks/:id/resend", callbacks.Resend, resenders)
	e.POST("/callbacks/:id/stop", callbacks.Stop, resenders)

	restore := &outage.Restore{Site: s.site, Inbox: s.Inbox}
	e.GET("/restore", web.Blank(restore.Page), anyUser)
	e.POST("/restore/end", restore.End, admins)
	e.POST("/restore/lost", restore.ConfirmLoss, admins)
	e.POST("/restore/nothing-lost", restore.ConfirmNothingLost, admins)
}

func (s *server) reportRoutes(e *echo.Echo) {
	reports, readers := &report.Reports{Site: s.site, Stats: s.Stats}, web.RequireRole(rules.Approver, rules.Manager)
	e.GET("/reports", reports.Overview, readers)
	e.GET("/reports/age", reports.Age, readers)
	e.GET("/reports/resolution", reports.Resolution, readers)
	e.GET("/reports/operations", reports.List, readers)
	e.GET("/reports/operations.csv", reports.Export, readers)

	runs := &report.Reconciliations{Site: s.site, Reconciler: s.Reconciler, HasSample: s.Demo.Requests != nil}
	reconcilers, settlers := web.RequireRole(reconcile.Roles...), web.RequireRole(reconcile.SettlingRole)
	e.GET("/reconciliations", web.Blank(runs.List), reconcilers)
	e.POST("/reconciliations/upload", runs.Upload, reconcilers)
	e.GET("/reconciliations/compare", runs.ComparisonPage, reconcilers)
	e.POST("/reconciliations/compare", runs.Compare, reconcilers)
	e.GET("/reconciliations/decisions", runs.Decisions, reconcilers)
	e.POST("/reconciliations/decisions/undo", runs.Undo, settlers)
	e.GET("/reconciliations/:id", runs.With(runs.Page), reconcilers)
	e.POST("/reconciliations/:id/start", runs.With(runs.Start), reconcilers)
	e.POST("/reconciliations/:id/discard", runs.With(runs.Discard), reconcilers)
	e.POST("/reconciliations/:id/again", runs.With(runs.RunAgain), reconcilers)
	e.GET("/reconciliations/:id/replace", runs.With(runs.ReplacementPage), reconcilers)
	e.POST("/reconciliations/:id/upload", runs.With(runs.UploadReplacement), reconcilers)
	e.GET("/reconciliations/:id/rows", runs.With(runs.Rows), reconcilers)
	e.GET("/reconciliations/:id/rows.csv", runs.With(runs.Export), reconcilers)
	e.POST("/reconciliations/:id/add", runs.With(runs.AddUnexplained), settlers)
	e.POST("/reconciliations/:id/confirm", runs.With(runs.ConfirmLookalikes), settlers)
	e.POST("/reconciliations/:id/explain", runs.With(runs.Explain), settlers)
	e.POST("/reconciliations/:id/undo", runs.With(runs.UndoInRows), settlers)

	records := &report.Records{Site: s.site, Records: s.Records, Audit: s.Audit}
	for path, find := range map[string]report.RecordFinder{
		"/operations/:id/record": records.OfOperation, "/requests/record": records.OfRequest, "/outages/:id/record": records.OfOutage,
	} {
		e.GET(path, find.With(records.Page), anyUser)
		e.POST(path, find.With(records.AddPrevention), web.RequireRole(record.Authors()...))
		e.GET(path+".md", find.With(records.Markdown), anyUser)
		e.GET(path+".json", find.With(records.JSON), anyUser)
	}

	if s.Demo.Ledger != nil {
		ledger := &report.Ledger{Site: s.site, Entries: s.Demo.Ledger, Outage: s.Demo.Outage, Requests: s.Demo.Requests}
		e.GET("/demo/ledger", ledger.Page, anyUser)
		e.GET("/demo/requests.csv", ledger.SampleRequests)
		e.POST("/demo/outage/start", ledger.StartOutage, anyUser)
		e.POST("/demo/outage/end", ledger.EndOutage, anyUser)
	}
}

func (s *server) adminRoutes(e *echo.Echo) {
	users, passwordsOn := &admin.Users{Site: s.site, Auth: s.Auth}, s.site.RequirePasswords
	e.GET("/admin/users", web.Blank(users.List), admins)
	e.POST("/admin/users", users.Add, admins)
	e.GET("/admin/users/:id", users.With(users.Page), admins)
	e.POST("/admin/users/:id/details", users.With(users.Correct), admins)
	e.POST("/admin/users/:id/roles", users.With(users.SetRoles), admins)
	e.POST("/admin/users/:id/password", users.With(users.SetPassword), admins, passwordsOn)
	e.POST("/admin/users/:id/link", users.With(users.MakePasswordLink), admins, passwordsOn)
	e.POST("/admin/users/:id/disable", users.With(users.Disable), admins)
	e.POST("/admin/users/:id/enable", users.With(users.Enable), admins)
	e.POST("/admin/users/:id/unlink", users.With(users.Unlink), admins)

	tokens := &admin.Tokens{Site: s.site, Auth: s.Auth}
	e.GET("/admin/tokens", web.Blank(tokens.Page), admins)
	e.POST("/admin/tokens", tokens.Add, admins)
	e.GET("/admin/tokens/:id/revoke", tokens.RevokePage, admins)
	e.POST("/admin/tokens/:id/revoke", tokens.Revoke, admins)

	alerts := &admin.Alerts{Site: s.site, Alerts: s.Alerts, Auth: s.Auth, Audit: s.Audit}
	e.GET("/admin/alerts", alerts.Page, admins)
	e.POST("/admin/alerts/test", alerts.TestRoute, admins)
	e.GET(web.MetricsPath, alerts.Metrics)

	customers := &admin.Customers{Site: s.site, Erasure: s.Erasure}
	e.GET("/admin/customers", web.Blank(customers.Page), admins)
	e.POST("/admin/customers", customers.Find, admins)
	e.POST("/admin/customers/export", customers.Export, admins)
	e.POST("/admin/customers/erase", customers.Erase, admins)

	audit := &admin.Audit{Site: s.site, Log: s.Audit}
	e.GET("/admin/audit", audit.With(audit.Page), admins)
	e.GET("/admin/audit.csv", audit.With(audit.Export), admins)
}

func (s *server) signInRoutes(e *echo.Echo) {
	signIn, passwordsOn := &signin.SignIn{Site: s.site, Auth: s.Auth, DemoButtons: s.Demo.SignIns}, s.site.RequirePasswords
	e.GET("/login", signIn.Page)
	e.POST("/login", signIn.ByPassword, passwordsOn)
	e.POST("/logout", signIn.SignOut)
	if settings := s.Config.SignIn.OIDC; settings != nil {
		const callback = "/login/sso/callback"
		signIn.SSO = s.Auth.SSO(settings, s.BaseURL.JoinPath(callback).String(), isHTTPS(s.BaseURL))
		e.GET("/login/sso", signIn.BeginSSO)
		e.GET(callback, signIn.FinishSSO)
	}
	for action, email := range s.Demo.Accounts {
		e.POST(action, signIn.As(email))
	}

	passwords := &signin.Passwords{Site: s.site, Auth: s.Auth}
	e.GET("/setup", passwords.SetupPage, passwordsOn)
	e.POST("/setup", passwords.SetUp, passwordsOn)
	e.GET("/password", web.Blank(passwords.ChoosePage), passwordsOn)
	e.POST("/password", passwords.Choose, passwordsOn)
	e.GET("/account/password", web.Blank(passwords.OwnPage), anyUser, passwordsOn, web.RequireOwnPassword)
	e.POST("/account/password", passwords.ChangeOwn, anyUser, passwordsOn, web.RequireOwnPassword)
}
