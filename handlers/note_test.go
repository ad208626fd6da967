package handlers_test

import (
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/attachment"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func saying(note string) url.Values { return url.Values{"note": {note}} }

func rowsIn(t *testing.T, app *apptest.App, from string) (rows int) {
	t.Helper()
	require.NoError(t, app.DB.Raw("SELECT count(*) FROM "+from).Scan(&rows).Error)
	return rows
}

func TestChipsCountAndNarrowTheWholeHistory(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := unanswered(app, sandbox.DropRequest()), app.As(app.Support)
	support.Do(refund, rules.ActionRetry, nil)
	for range 51 {
		_, err := app.Inbox.Note(t.Context(), inbox.Command{Operation: refund.ID, Actor: app.Support.Actor()}, "Chased")
		require.NoError(t, err)
	}
	page := support.Get(refund.Path() + "?list=tab%3Dmine")
	follow := func(chip string) apptest.Page {
		return support.Get(page.Find("#history-parts a:contains('"+chip+"')").AttrOr("href", ""))
	}
	const titles = "#history .entry > div > p > strong"

	require.Equal(t, []string{"All", "Attempts 2", "Evidence 3", "Notes 51"}, textsOf(page, "#history-parts a"))
	attempts, notes := follow("Attempts"), follow("Notes")
	require.Equal(t, []string{"Attempt 2: went through", "Attempt 1: no answer"}, textsOf(attempts, titles))
	require.Equal(t, "Attempts 2", attempts.Text("#history-parts [aria-current]"))
	require.Contains(t, attempts.Path, "list=tab%3Dmine")
	require.Zero(t, attempts.Find("#history > a").Length())
	require.Equal(t, []string{"Checked Stripe before sending", "Checked Stripe before sending", "Read the payment at Stripe"}, textsOf(follow("Evidence"), titles))
	require.Len(t, textsOf(notes, titles), 50)
	require.Equal(t, []string{"Sample support"}, textsOf(support.Get(notes.Find("#history > a").AttrOr("href", "")), titles))
}

func TestAnAttachmentIsServedAsWhatItIsAndNeverAsAPage(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, other, support := app.SendRefund("refund", 3000), app.Send(apptest.Job("job")), app.As(app.Support)
	for _, file := range []struct{ name, content, kind, disposition, savedAs string }{
		{"Zoë <b>.html", apptest.PNG + "<script>alert(1)</script>", "image/png", "inline", "Zoë _b_.html.png"},
		{"photo.png", apptest.JPEG + strings.Repeat("0123456", attachment.MostBytes)[:attachment.MostBytes-len(apptest.JPEG)], "image/jpeg", "inline", "photo.png.jpg"},
		{"DE89370400440532013000.pdf", apptest.PDF, "application/pdf", "attachment", "[hidden].pdf"},
	} {
		link := support.PostFile(refund.Path()+"/note", nil, file.name, file.content).Find("#history .attached").First()
		path := link.AttrOr("href", "")
		require.Contains(t, link.Text(), file.savedAs)
		require.Equal(t, file.disposition == "inline", link.Find("img").Length() == 1)

		served := app.As(app.Manager).Get(path)
		require.True(t, file.content == served.Body, "%s came back changed", file.name)
		require.Equal(t, file.kind, served.Header.Get("Content-Type"))
		require.Equal(t, "nosniff", served.Header.Get("X-Content-Type-Options"))
		require.Contains(t, served.Header.Get("Content-Security-Policy"), "sandbox; default-src 'none'")
		disposition, parameters, err := mime.ParseMediaType(served.Header.Get("Content-Disposition"))
		require.NoError(t, err)
		require.Equal(t, []string{file.disposition, file.savedAs}, []string{disposition, parameters["filename"]})
		require.Contains(t, app.Visitor().Get(path).Path, "/login")
		require.Equal(t, http.StatusNotFound, support.Get(strings.Replace(path, refund.Path(), other.Path(), 1)).Status)
	}
	require.Equal(t, 3, rowsIn(t, app, "audit_events WHERE action = 'content_downloaded' AND subject = 'refund' AND actor = 'manager@example.com'"))
	require.Contains(t, support.Get(refund.Path()+"/record").Text("main"), "photo.png.jpg")
}

func TestARefusedFileSavesNothingAndKeepsTheText(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := unanswered(app, sandbox.DropRequest()), app.As(app.Support)
	before := refund.Row().Seq
	for content, problem := range map[string]string{
		`<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>`: "is not a PNG, JPEG or PDF",
		"<html>" + apptest.PDF: "is not a PNG, JPEG or PDF",
		"GIF89a":               "is not a PNG, JPEG or PDF",
		"":                     "is empty",
		apptest.PNG + strings.Repeat("x", attachment.MostBytes+1-len(apptest.PNG)): "is larger than 5 MB",
		apptest.PDF + strings.Repeat("x", 4*attachment.MostBytes):                  "is larger than 5 MB",
	} {
		note := support.PostFile(refund.Path()+"/note", saying("@Sample approver <look>"), "shot.png", content)
		proposal := support.PostFile(refund.Path()+"/exclude",
			url.Values{"version": {note.Version()}, "category": {string(rules.Withdrawn)}, "reason": {"@Sample approver <look>"}}, "shot.png", content)
		for _, page := range []apptest.Page{note, proposal} {
			require.Equal(t, http.StatusUnprocessableEntity, page.Status)
			require.Contains(t, page.Text("#field-attachment-error"), problem)
			require.Equal(t, "@Sample approver <look>", page.Text("form[enctype='multipart/form-data']:has([name=attachment]) textarea"))
		}
	}
	unexplained := support.PostFile(refund.Path()+"/exclude", url.Values{"version": {support.Open(refund).Version()}, "category": {string(rules.Withdrawn)}}, "shot.png", apptest.PNG)
	require.Contains(t, unexplained.Text(".error-summary"), "Attach it again")
	require.Equal(t, http.StatusRequestEntityTooLarge, support.PostFile(refund.Path()+"/note", saying(strings.Repeat("x", 1<<20)), "shot.png", apptest.PNG).Status)
	require.Equal(t, http.StatusForbidden, app.Visitor().PostFile(refund.Path()+"/note", saying("Look"), "shot.png", apptest.PNG).Status)

	require.Equal(t, before, refund.Row().Seq)
	require.Zero(t, rowsIn(t, app, "attachments")+rowsIn(t, app, "mentions")+rowsIn(t, app, "proposals"))
}

func TestANoteIsNotSavedWithoutItsFile(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund := app.SendRefund("refund", 3000)
	require.NoError(t, app.DB.Exec("ALTER TABLE attachment_parts ADD CONSTRAINT disk_is_full CHECK (start = 0)").Error)
	defer app.DB.Exec("ALTER TABLE attachment_parts DROP CONSTRAINT disk_is_full")

	page := app.As(app.Support).PostFile(refund.Path()+"/note", saying("Look"), "shot.png", apptest.PNG+strings.Repeat("x", 1<<20))

	require.Equal(t, http.StatusInternalServerError, page.Status)
	require.Zero(t, rowsIn(t, app, "events WHERE kind = 'note'")+rowsIn(t, app, "attachments"))
}

func TestAFileThatIsPostedTwiceIsAttachedOnce(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := app.SendRefund("refund", 3000), app.As(app.Support)
	form := url.Values{"note": {"Look"}, "stamp": {support.Open(refund).Find("[name=stamp]").AttrOr("value", "")}}

	support.PostFile(refund.Path()+"/note", form, "shot.png", apptest.PNG+"one")
	require.Equal(t, 1, support.PostFile(refund.Path()+"/note", form, "shot.png", apptest.PNG+"one").Find(".attached").Length())
	require.Equal(t, 2, support.PostFile(refund.Path()+"/note", form, "shot.png", apptest.PNG+"two").Find(".attached").Length())
}

func TestAnApproverSeesWhatWasAttachedToEachKindOfProposal(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	support := app.As(app.Support)
	app.Provider.FailNext(sandbox.Invalid("no such site"), sandbox.DropRequest())
	refused, lost := app.Send(apptest.Job("refused")), app.Send(inbox.Submission{Key: "lost", Destination: "tags", Payload: []byte(`{"reference": "lost"}`)})
	app.Advance(time.Hour)
	for _, asked := range []struct {
		on     apptest.Operation
		action rules.Action
		form   url.Values
	}{
		{refused, rules.ActionRevise, url.Values{"payload": {`{"reference": "refused", "site_id": "site-2"}`}, "reason": {"They moved."}}},
		{lost, rules.ActionFinding, url.Values{"present": {"no"}, "reason": {"Nothing is there."}}},
		{app.Send(apptest.Job("done")), rules.ActionCompensate, compensation("cancel")},
	} {
		path, name := asked.on.Path()+"/"+string(asked.action), string(asked.action)+".pdf"
		page := support.Get(path)
		require.Equal(t, 1, page.Find("form[enctype='multipart/form-data'] [name=attachment]").Length(), path)
		asked.form.Set("version", page.Version())
		support.PostFile(path, asked.form, name, apptest.PDF)

		require.Regexp(t, name+".*With this proposal", app.As(app.Approver).Get(asked.on.Proposal().Path()).Text("#attachments"))
	}
}

func TestAMentionedColleagueIsToldUntilTheyReadIt(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support, colleague := app.SendRefund("refund", 3000), app.As(app.Support), app.As(app.Support2)
	const link = "#site-nav [href='/mentions']"
	require.Empty(t, colleague.Get("/").Text(link))

	noted := support.Do(refund, rules.ActionNote, saying("@sample SUPPORT2, <b>@support2@example.com</b>: ask approver@example.com about 4242 4242 4242 4242"))

	require.Equal(t, "Your note was added. Sample support2 was told.", noted.Flash())
	require.Equal(t, []string{"@sample SUPPORT2", "@support2@example.com"}, textsOf(noted, "#history mark"))
	require.Equal(t, "@sample SUPPORT2, <b>@support2@example.com</b>: ask approver@example.com about [hidden]", noted.Text("#history .prose"))
	require.Empty(t, noted.Text(link)+app.As(app.Approver).Get("/").Text(link)+support.Get("/mentions").Text("#mentions"))
	colleague.Header.Set("X-Live-Refresh", "1")
	colleague.Open(refund)
	colleague.Header.Del("X-Live-Refresh")
	require.Equal(t, "Mentions 1", colleague.Get("/").Text(link))

	list := colleague.Get("/mentions")
	require.Equal(t, "New", list.Text("#mentions .badge"))
	require.Empty(t, colleague.Get(list.Find("#mentions a").AttrOr("href", "")).Text(link))
	require.Empty(t, colleague.Get("/mentions").Text("#mentions .badge"))
}

func TestTheNoteOfAHandOverIsANote(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := unanswered(app, sandbox.DropRequest()), app.As(app.Support)

	page := support.Do(refund, rules.ActionHandOver, url.Values{"owner": {fmt.Sprint(app.Support2.ID)}, "note": {"@Sample manager knows"}})

	require.Contains(t, page.Flash(), "Sample manager was told.")
	require.Contains(t, page.Text("#history-parts"), "Notes 1")
	require.Equal(t, "@Sample manager", support.Get(refund.Path()+"?show=notes").Text("#history mark"))
	require.Contains(t, app.As(app.Manager).Get("/mentions").Text("#mentions"), "knows")
}

func TestAFormThatIsCutOffAttachesNothing(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, session := app.SendRefund("refund", 3000), app.As(app.Support).Cookies[0]
	const body = "--b\r\nContent-Disposition: form-data; name=note\r\n\r\nLook\r\n" +
		"--b\r\nContent-Disposition: form-data; name=attachment; filename=a.png\r\n\r\n" + apptest.PNG + "picture\r\n--b--\r\n"
	post := func(body string) int {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, app.URL+refund.Path()+"/note", strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Content-Type", "multipart/form-data; boundary=b")
		request.AddCookie(session)
		response, err := http.DefaultTransport.RoundTrip(request)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}

	for _, end := range []string{"ok", "ture", "--\r\n"} {
		require.Equal(t, http.StatusBadRequest, post(body[:strings.LastIndex(body, end)]), "cut before %q", end)
	}
	require.Zero(t, rowsIn(t, app, "events WHERE kind = 'note'"))
	require.Equal(t, http.StatusSeeOther, post(body))
}

func TestEveryNameInANoteIsAccountedFor(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := app.SendRefund("refund", 3000), app.As(app.Support)
	for i, name := range []string{"Zoë Müller", "Kim Park", "Kim Park", "Lee Gone"} {
		user := app.AddUser(fmt.Sprint("user", i), rules.Support)
		require.NoError(t, app.DB.Model(&user).Update("name", name).Error)
	}
	require.NoError(t, app.DB.Model(&models.User{}).Where("name = 'Lee Gone'").Update("disabled_at", app.Now()).Error)
	require.NoError(t, app.Auth.SetAway(t.Context(), app.Approver.Actor(), app.Approver.ID, app.Now().Add(48*time.Hour)))

	for note, problem := range map[string]string{
		"@zoe and @Kim Park": "Kim Park (user1@example.com) or Kim Park (user2@example.com)",
		"@Zoe Smith, look":   "Zoë Müller or somebody else",
	} {
		refused := support.Do(refund, rules.ActionNote, saying(note))
		require.Contains(t, refused.Text("#field-note-error"), problem)
		require.Equal(t, note, refused.Text("[name=note]"))
	}
	require.Zero(t, rowsIn(t, app, "mentions")+rowsIn(t, app, "notices"))

	require.Equal(t, "Your note was added. Zoë Müller was told. Sample approver was told, but is away until 3 Dec 2026, 10:00 UTC. "+
		"Lee Gone can no longer sign in, and was not told. Nobody was told for @Nemo: no colleague has that name.",
		support.Do(refund, rules.ActionNote, saying("@zoe @Sample Approver @Lee @Nemo @Sample support")).Flash())
	require.Equal(t, 2, rowsIn(t, app, "mentions WHERE unread"))
	suggested := support.Get("/colleagues").Body
	require.Contains(t, suggested, `"handle":"user2@example.com"`)
	require.Contains(t, suggested, `"handle":"Sample approver","away":true`)
	require.NotContains(t, suggested, "Lee Gone")
}
