package queue

import (
	"errors"
	"net/url"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/rules"
	views "recovery-inbox/views/operation"
	"recovery-inbox/views/ui"
)

func postedEdit(c echo.Context) decide.Edit {
	edit := decide.Edit{
		Payload: c.FormValue("payload"), Currency: c.FormValue("currency"), Send: c.FormValue("send") != "", Destination: c.FormValue("destination"),
	}
	if c.Request().PostForm.Has("payment") {
		edit.Payment = &decide.PaymentForm{ID: c.FormValue("payment"), Amount: c.FormValue("amount")}
	}
	return edit
}

// prepareEditor starts a form that edits the payload from the saved one, unless it holds a person's own edit.
func (h *Operations) prepareEditor(c echo.Context, page *views.Confirmation) error {
	if page.Verdict.Describes {
		page.Candidates = h.Inbox.Candidates(page.Case)
	}
	if page.Form.Values != nil {
		return nil
	}
	draft, err := page.Draft()
	page.Form.Values = url.Values{"payload": {draft}, "destination": {c.QueryParam("destination")}, "currency": {page.Currency}}
	return err
}

// overtakenEdit gives back an edit whose form was stale, with what happened meanwhile, if it can still be proposed.
func overtakenEdit(c echo.Context, action rules.Action, err error) (ui.Form, bool) {
	stale, ok := errors.AsType[*inbox.StaleError](err)
	if !ok || action != rules.ActionRevise || !stale.Permission.Possible() {
		return ui.Form{}, false
	}
	form := web.PostedForm(c, input.FieldError{Problem: "The operation changed while you were editing, so nothing was proposed. Check your edit, then ask again."})
	for _, event := range stale.Meanwhile {
		if event.Text() != "" {
			form.Errors = append(form.Errors, input.FieldError{Problem: "Meanwhile: " + event.Text()})
		}
	}
	form.Values.Set("version", stale.Case.Version())
	return form, true
}
