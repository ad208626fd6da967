package queue

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/dossier/fields"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/platform/payload"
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

// editor lays out drafts of one operation's payload for the destination that they are meant for.
type editor struct {
	target destination.Destination
	saved  mask.Draft
}

// editorFor takes the destination that a description names.
func (h *Operations) editorFor(dossier *inbox.Dossier, named string) (editor, error) {
	saved, err := dossier.Draft()
	if dossier.Verdict.Describes {
		return editor{h.Inbox.DestinationNamed(named), saved}, err
	}
	return editor{dossier.Target, saved}, err
}

func (e editor) form(draft, currency string) (fields.Form, bool) {
	return fields.For(e.target, currency).Form(draft, e.saved)
}

// read returns the draft that any of the forms stands for.
func (e editor) read(c echo.Context) (draft string, problems []input.FieldError) {
	switch posted, edit := c.Request().PostForm, postedEdit(c); {
	case posted.Has(views.DraftField):
		if form, ok := e.form(posted.Get(views.DraftField), posted.Get(views.DraftCurrencyField)); ok {
			return form.Apply(posted)
		}
		return "", []input.FieldError{{Problem: "The form is damaged. Open it again."}}
	case edit.Payment == nil:
		if _, err := payload.Digest([]byte(edit.Payload)); err != nil {
			return "", []input.FieldError{{Field: "payload", Problem: "The payload " + err.Error() + "."}}
		}
		return edit.Payload, nil
	case *edit.Payment == decide.PaymentForm{}:
		return decide.NoPayload, nil
	default:
		written, err := edit.Payment.Payload(e.target, currencyCode(edit.Currency))
		refused, _ := web.RefusedForm(c, err)
		return string(written), refused.Errors
	}
}

func currencyCode(typed string) string { return strings.ToUpper(strings.TrimSpace(typed)) }

// layOut returns the values of a form that shows the draft, which is valid JSON. If that is too large for fields, it is shown as JSON.
func (e editor) layOut(draft, currency, layout string) (values url.Values, err error) {
	var compact, indented bytes.Buffer
	if err := json.Compact(&compact, []byte(draft)); err != nil {
		return nil, err
	}
	form, ok := e.form(compact.String(), currency)
	if ok && layout == views.AsFields {
		values = form.Values()
		values.Set(views.DraftField, compact.String())
		values.Set(views.DraftCurrencyField, currency)
	} else {
		err = json.Indent(&indented, compact.Bytes(), "", "  ")
		values = url.Values{"payload": {indented.String()}}
	}
	values.Set(fields.Currency, currency)
	return values, err
}

// withFields turns a form of labelled fields into the JSON that a repair takes, and serves the buttons that only lay the form out anew.
func (h *Operations) withFields(propose echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		posted := c.Request().PostForm
		layout := posted.Get(views.EditAsField)
		if !posted.Has(views.DraftField) && layout == "" {
			return propose(c)
		}
		dossier, err := h.inPath(c)
		if err != nil {
			return err
		}
		editor, err := h.editorFor(dossier, posted.Get("destination"))
		if err != nil {
			return err
		}
		draft, problems := editor.read(c)
		if len(problems) > 0 {
			return h.renderActionForm(c, http.StatusUnprocessableEntity, rules.ActionRevise, web.PostedForm(c, problems...))
		}
		if layout == "" {
			// PostForm stays as it was typed, for a refusal to show.
			c.Request().Form.Set("payload", draft)
			return propose(c)
		}
		form := ui.Form{}
		if form.Values, err = editor.layOut(draft, cmp.Or(currencyCode(posted.Get(fields.Currency)), dossier.Currency), layout); err != nil {
			return err
		}
		for _, name := range []string{"version", "destination", "reason", "send"} {
			form.Values[name] = posted[name]
		}
		if layout == views.AsFields && !form.Values.Has(views.DraftField) {
			form.Errors = []input.FieldError{{Field: "payload", Problem: "This payload cannot be shown as fields: it is too large, or has none."}}
		}
		if web.Attachment(c) != nil {
			form.Errors = append(form.Errors, web.FileNotKept)
		}
		return h.renderActionForm(c, web.FormStatus(form), rules.ActionRevise, form)
	}
}

// prepareEditor starts a form that edits the payload from the saved one, unless it holds a person's own edit.
func (h *Operations) prepareEditor(c echo.Context, page *views.Confirmation) error {
	if page.Verdict.Describes {
		page.Candidates = h.Inbox.Candidates(page.Case)
	}
	isNew := page.Form.Values == nil
	if isNew {
		page.Form.Values = url.Values{"destination": {c.QueryParam("destination")}}
	}
	candidate, _ := page.Candidate()
	editor, err := h.editorFor(page.Dossier, candidate.Name)
	switch {
	case err != nil:
		return err
	case isNew && page.AsksForPayment():
		page.Form.Values = url.Values{"destination": {candidate.Name}, "payment": {""}, fields.Currency: {page.Currency}}
	case isNew:
		if page.Form.Values, err = editor.layOut(editor.saved.Text, page.Currency, views.AsFields); err != nil {
			return err
		}
		page.Form.Values.Set("destination", candidate.Name)
	}
	values := page.Form.Values
	page.Fields, _ = editor.form(cmp.Or(values.Get(views.DraftField), values.Get("payload")), values.Get(views.DraftCurrencyField))
	for i, problem := range page.Form.Errors {
		if problem.Field == "payload" && values.Has(views.DraftField) {
			page.Form.Errors[i] = page.Fields.Blame(problem)
		}
	}
	return nil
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
