package handlers_test

import (
	"bytes"
	"context"
	"maps"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// loadedForm is a form as one loading of its page gave it, filled in.
type loadedForm struct {
	browser *apptest.Browser
	action  string
	fields  url.Values
}

func loadForm(t *testing.T, browser *apptest.Browser, path, action string, typed url.Values) loadedForm {
	t.Helper()
	return formOn(t, browser, browser.Get(path), action, typed)
}

func formOn(t *testing.T, browser *apptest.Browser, page apptest.Page, action string, typed url.Values) loadedForm {
	t.Helper()
	found := page.Find("form[method=post][action$='" + action + "']").First()
	require.Equal(t, 1, found.Length(), "no form for %s", action)
	form := loadedForm{browser, found.AttrOr("action", ""), url.Values{}}
	found.Find("input[type=hidden]").Each(func(_ int, input *goquery.Selection) {
		form.fields.Add(input.AttrOr("name", ""), input.AttrOr("value", ""))
	})
	maps.Copy(form.fields, typed)
	return form
}

func (f loadedForm) post() apptest.Page { return f.browser.Post(f.action, f.fields) }

// postAndDrop posts the form, and hangs up once the provider has the request.
func (f loadedForm) postAndDrop(t *testing.T, app *apptest.App, hang *sandbox.Hang) {
	t.Helper()
	ctx, drop := context.WithCancel(t.Context())
	go func() {
		<-hang.Arrived()
		drop()
	}()
	_, err := f.send(ctx, app, "application/x-www-form-urlencoded", f.fields.Encode())
	require.ErrorIs(t, err, context.Canceled)
}

// send returns where the answer leads.
func (f loadedForm) send(ctx context.Context, app *apptest.App, contentType, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, app.URL+f.action, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", contentType)
	request.AddCookie(f.browser.Cookies[0])
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	return response.Header.Get("Location"), response.Body.Close()
}

func countOf(t *testing.T, app *apptest.App, table, condition string) (count int64) {
	t.Helper()
	require.NoError(t, app.DB.Table(table).Where(condition).Count(&count).Error)
	return count
}

func lostRefund(app *apptest.App) apptest.Operation {
	app.Provider.DropNextRequest()
	return app.SendRefund("refund", 3000)
}

func TestASecondClickOnRetryWaitsForTheFirstAndShowsItsResult(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund := lostRefund(app)
	retry := loadForm(t, app.As(app.Support), refund.Path()+"/retry", "/retry", nil)
	// The check that precedes the send is the part that a dropped request would cut short.
	hang := sandbox.NewHang()
	app.Provider.FailNextLookups(sandbox.HangBeforeApplying(hang))
	retry.postAndDrop(t, app, hang)
	app.Restart()

	second := make(chan apptest.Page)
	go func() { second <- retry.post() }()
	require.Eventually(t, func() bool {
		return countOf(t, app, "pg_stat_activity", "datname = current_database() AND query LIKE 'SELECT *, alive_at%'") > 0
	}, time.Minute, time.Millisecond)
	hang.Release()
	page := <-second

	require.Equal(t, http.StatusOK, page.Status)
	require.Contains(t, page.Flash(), "Tried once")
	refund.Is(rules.Resolved, rules.Applied)
	require.Len(t, app.Provider.Refunds(), 1)
	require.Len(t, app.Provider.Writes(), 2)
}

func TestApprovingTwiceShowsTheApproval(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	job, support := app.Send(apptest.Job("job")), app.As(app.Support)
	choice := support.Get(job.Path()+"/compensate").Find("input[name=compensation]").AttrOr("value", "")
	support.Do(job, rules.ActionCompensate, compensation(choice))
	approve := loadForm(t, app.As(app.Approver), job.Proposal().Path(), "/approve", nil)

	first, second := approve.post(), approve.post()

	require.Contains(t, first.Flash(), "Approved, and done")
	require.Equal(t, first.Flash(), second.Flash())
	require.Len(t, app.Provider.Writes(), 2)
}

func TestANoteIsAddedOnceForEachLoadingOfItsPage(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support, words := lostRefund(app), app.As(app.Support), url.Values{"note": {"Rang the customer"}}
	note := loadForm(t, support, refund.Path(), "/note", words)

	note.post()
	require.Equal(t, "Your note was added.", note.post().Flash())
	app.Skip(time.Hour)
	require.Regexp(t, "already sent on 1 Dec 2026, 10:00 UTC.*Your note was added", note.post().Flash())
	require.EqualValues(t, 1, countOf(t, app, "events", "kind = 'note'"))

	loadForm(t, support, refund.Path(), "/note", words).post()
	require.EqualValues(t, 2, countOf(t, app, "events", "kind = 'note'"))
	note.browser = app.As(app.Support2)
	note.post()
	require.EqualValues(t, 3, countOf(t, app, "events", "kind = 'note'"), "another person's post is their own")
}

func TestARefusedFormCanBeCorrectedAndARefusalClears(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support, manager := lostRefund(app), app.As(app.Support), app.As(app.Manager)
	note := loadForm(t, support, refund.Path(), "/note", nil)
	require.Equal(t, http.StatusUnprocessableEntity, note.post().Status)
	require.Equal(t, http.StatusUnprocessableEntity, note.post().Status)
	note.fields.Set("note", "Rang the customer")
	require.Equal(t, "Your note was added.", note.post().Flash())

	retry := loadForm(t, support, refund.Path()+"/retry", "/retry", nil)
	stripe := url.Values{"scope": {"destination"}, "name": {"stripe"}, "reason": {"An outage"}}
	for range 2 {
		for _, action := range []string{"/pauses", "/pauses/resume"} {
			form := loadForm(t, manager, "/pauses", action, stripe)
			require.Equal(t, form.post().Flash(), form.post().Flash())
			require.Equal(t, http.StatusConflict, retry.post().Status, "the first post's refusal stands for that form")
		}
	}
	require.EqualValues(t, 2, countOf(t, app, "pauses", "resumed_at IS NOT NULL"))
	require.Empty(t, app.Provider.Refunds())

	loadForm(t, support, refund.Path()+"/retry", "/retry", nil).post()
	require.Len(t, app.Provider.Refunds(), 1)
}

func TestAnUploadThatIsPostedTwiceIsKeptOnce(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	form := loadForm(t, app.As(app.Support), "/imports", "/upload", nil)
	upload := func(content string) string {
		var body bytes.Buffer
		parts := multipart.NewWriter(&body)
		file, err := parts.CreateFormFile("file", "refunds.csv")
		require.NoError(t, err)
		_, err = file.Write([]byte(content))
		require.NoError(t, err)
		require.NoError(t, parts.WriteField("stamp", form.fields.Get("stamp")))
		require.NoError(t, parts.Close())
		next, err := form.send(t.Context(), app, parts.FormDataContentType(), body.String())
		require.NoError(t, err)
		return next
	}

	first := upload("key,amount\na,1\n")

	require.Contains(t, first, "/columns")
	require.Equal(t, first, upload("key,amount\na,1\n"))
	require.NotEqual(t, first, upload("key,amount\nb,2\n"))
	require.EqualValues(t, 2, countOf(t, app, "imports", "true"))
}

func TestANewTokenIsShownAgainOnlyToTheAdminWhoMadeIt(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	admin := app.As(app.Admin)
	form := loadForm(t, admin, "/admin/tokens", "/admin/tokens", url.Values{"name": {"billing"}})

	first, second := form.post(), form.post()

	secret := first.Text(first.Find("[data-copy]").AttrOr("data-copy", ""))
	_, err := app.Auth.Authenticate(t.Context(), secret)
	require.NoError(t, err)
	require.Contains(t, second.Body, secret)
	require.Empty(t, app.Dump().Holding(secret))
	require.Empty(t, app.Dump().Holding(form.fields.Get("stamp")))
	require.NotEqual(t, formOn(t, admin, first, "/admin/tokens", nil).fields, formOn(t, admin, second, "/admin/tokens", nil).fields)
	require.Len(t, formOn(t, admin, second, "/admin/tokens", nil).fields["stamp"], 1)

	require.NoError(t, app.DB.Exec(`UPDATE users SET roles = '["support"]' WHERE id = ?`, app.Admin.ID).Error)
	require.NotContains(t, form.post().Body, secret)
	form.browser = app.Visitor()
	require.NotContains(t, form.post().Body, secret)
}

func TestReloadingThePageOfALinkLeavesTheLinkAlive(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	admin := app.As(app.Admin)
	for _, form := range []loadedForm{
		loadForm(t, admin, "/admin/users", "/admin/users", url.Values{"name": {"Sample"}, "email": {"new@example.com"}, "roles": {"support"}}),
		loadForm(t, admin, userPath(app.Support), "/link", nil),
	} {
		copied := form.post().Text("#password-link")

		require.Equal(t, copied, form.post().Text("#password-link"))
		require.NoError(t, app.DB.Exec("UPDATE form_posts SET answer = NULL").Error)
		require.Equal(t, "This form was already sent", form.post().Text("h1"))
		require.Equal(t, "Choose a password", app.Visitor().Get(strings.TrimPrefix(copied, app.URL)).Text("h1"))
	}
}

func TestChangingAPasswordTwiceLeavesThePersonSignedIn(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	link, err := app.Auth.NewPasswordLink(t.Context(), app.Admin.Actor(), app.Support.ID)
	require.NoError(t, err)
	user, err := app.Auth.UsePasswordLink(t.Context(), link.Secret, "the first long password")
	require.NoError(t, err)
	form := loadForm(t, app.As(user), ui.OwnPasswordPath, ui.OwnPasswordPath,
		url.Values{"current": {"the first long password"}, "password": {"the second long password"}})
	// The browser never sees the first answer, nor its cookie.
	_, err = form.send(t.Context(), app, "application/x-www-form-urlencoded", form.fields.Encode())
	require.NoError(t, err)

	require.Contains(t, form.post().Flash(), "Your password is saved")
}

func TestErasureDropsWhatARepeatedRevealWouldShow(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	job := app.Send(apptest.Job("job"))
	reveal := loadForm(t, app.As(app.Approver), job.Path(), "/reveal", nil)
	require.Contains(t, reveal.post().Body, "contact@example.com")
	require.Contains(t, reveal.post().Body, "contact@example.com")
	require.EqualValues(t, 1, countOf(t, app, "events", "kind = 'reveal'"))
	require.Empty(t, app.Dump().Holding("contact@example.com"))

	require.NoError(t, app.Inbox.Erase(t.Context(), job.ID, app.Admin.Actor(), "The customer asked"))

	page := reveal.post()
	require.Equal(t, "This form was already sent", page.Text("h1"))
	require.Equal(t, job.Path(), page.Find("#refusal a").AttrOr("href", ""))
	require.Zero(t, countOf(t, app, "form_posts", "answer IS NOT NULL"))
}

func TestARepeatOfAPostWhoseProcessDiedClaimsNothing(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	retry := loadForm(t, app.As(app.Support), lostRefund(app).Path()+"/retry", "/retry", nil)
	retry.post()
	require.NoError(t, app.DB.Exec("UPDATE form_posts SET answer = NULL, alive_at = now() - interval '1 minute'").Error)

	page := retry.post()

	require.Contains(t, page.Text("#refusal"), "may have been carried out, including a call to the provider")
	require.Len(t, app.Provider.Writes(), 2)
}

func TestAnswersAndThenPostsArePruned(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	note := loadForm(t, app.As(app.Support), lostRefund(app).Path(), "/note", url.Values{"note": {"Rang"}})
	note.post()

	app.Advance(13 * time.Hour)
	note.browser = app.As(app.Support)
	require.Equal(t, "This form was already sent", note.post().Text("h1"))
	require.EqualValues(t, 1, countOf(t, app, "events", "kind = 'note'"))

	app.Advance(30 * 24 * time.Hour)
	require.Zero(t, countOf(t, app, "form_posts", "true"))
}

func TestPeopleWhoShareANameCanBeToldApart(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	require.NoError(t, app.DB.Model(&models.User{}).Where("id = ?", app.Support2.ID).Update("name", app.Support.Name).Error)
	refund, approver := lostRefund(app), app.As(app.Approver)

	for _, path := range []string{refund.Path() + "/" + string(rules.ActionHandOver), "/", "/away"} {
		text := approver.Get(path).Text("main")
		require.Contains(t, text, "Sample support (support@example.com)", path)
		require.Contains(t, text, "Sample support (support2@example.com)", path)
		require.NotContains(t, text, "(approver@example.com)", path)
	}
}
