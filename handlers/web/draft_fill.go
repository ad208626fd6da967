package web

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/labstack/echo/v4"

	"recovery-inbox/auth"
	"recovery-inbox/views/ui"
)

// typedMark has the script of a live page leave a field in place, as it does one that is being edited.
const typedMark = "data-draft"

var (
	// seenFields belong to one loading of a form, and say how things stood then. A draft never brings them back: the page shows how they stand now.
	seenFields = []string{"version", "seen", "loading"}
	// contextFields are neither typed nor part of what a form is about.
	contextFields = append([]string{stampField, placeField}, seenFields...)
)

// withDrafts fills the viewer's drafts into a finished page, so that no form needs code of its own for it.
// A failure only leaves them for the next page.
func (s *Site) withDrafts(c echo.Context, status int, page []byte) []byte {
	if !Actor(c).IsPerson() || c.Request().Method != http.MethodGet || IsLiveRefresh(c) || status >= http.StatusInternalServerError {
		return page
	}
	drafts, err := s.Sessions.Drafts(c.Request(), Actor(c).ID)
	if err == nil && len(drafts) > 0 {
		var filled string
		if filled, err = s.fillIn(c, page, drafts); err == nil {
			return []byte(filled)
		}
	}
	if err != nil {
		s.Logger.Warn("a draft could not be shown", "id", RequestID(c), "error", err)
	}
	return page
}

// fillIn uses up each draft whose form is on the page, or was.
func (s *Site) fillIn(c echo.Context, page []byte, drafts []auth.Draft) (string, error) {
	document, err := goquery.NewDocumentFromReader(bytes.NewReader(page))
	if err != nil {
		return "", err
	}
	for _, draft := range drafts {
		form := document.Find("form[method=post]").FilterFunction(func(_ int, form *goquery.Selection) bool { return isFormOf(form, draft) }).First()
		if form.Length() == 0 && draft.Page != c.Request().URL.Path {
			continue
		}
		var notice strings.Builder
		if err := ui.DraftNotice(fill(form, draft.Values)).Render(c.Request().Context(), &notice); err != nil {
			return "", err
		}
		document.Find("main").PrependHtml(notice.String())
		if err := s.Sessions.DropDraft(c.Request(), draft.Action); err != nil {
			return "", err
		}
	}
	return document.Html()
}

// isFormOf goes by hidden fields too, since the rows of a list can share an action.
func isFormOf(form *goquery.Selection, draft auth.Draft) bool {
	action, err := url.Parse(form.AttrOr("action", ""))
	if err != nil || actionOf(action) != draft.Action {
		return false
	}
	for _, hidden := range form.Find("input[type=hidden]").EachIter() {
		if !slices.Contains(contextFields, hidden.AttrOr("name", "")) && !isPosted(hidden, hidden.AttrOr("name", ""), draft.Values) {
			return false
		}
	}
	return true
}

func isPosted(control *goquery.Selection, name string, posted url.Values) bool {
	return slices.Contains(posted[name], control.AttrOr("value", ""))
}

// fill sets the controls of a form, which may be none, to what was posted.
func fill(form *goquery.Selection, posted url.Values) ui.RestoredDraft {
	restored := ui.RestoredDraft{HasForm: form.Length() > 0, Unplaced: without(posted, contextFields...)}
	for _, control := range form.Find("[name]").EachIter() {
		name := control.AttrOr("name", "")
		switch typed := ui.Printable(posted.Get(name)); {
		case slices.Contains(seenFields, name):
			restored.Changed = restored.Changed || !isPosted(control, name, posted)
		case control.Is("[type=checkbox], [type=radio]"):
			mark(control, "checked", isPosted(control, name, posted))
		case !posted.Has(name), control.Is("button, [readonly], [type=hidden], [type=password], [type=file]"):
		case control.Is("select"):
			for _, option := range control.Find("option").EachIter() {
				mark(option, "selected", isPosted(option, name, posted))
			}
		case control.Is("textarea"):
			mark(control.SetText(typed), typedMark, typed != "")
		default:
			mark(control.SetAttr("value", typed), typedMark, typed != "")
		}
		delete(restored.Unplaced, name)
	}
	form.ParentsFiltered("details").SetAttr("open", "")
	return restored
}

func mark(control *goquery.Selection, attribute string, on bool) {
	if control.RemoveAttr(attribute); on {
		control.SetAttr(attribute, "")
	}
}
