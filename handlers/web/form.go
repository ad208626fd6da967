package web

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"recovery-inbox/auth"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/attachment"
	"recovery-inbox/internal/platform/input"
	"recovery-inbox/views/ui"
)

// ParseForm reads a posted form once and for all, since FormValue would take a
// body that is cut off or garbled for one with empty fields.
func ParseForm(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if c.Request().Method != http.MethodPost || isUpload(c) {
			return next(c)
		}
		if mayAttach(c) {
			return withAttachment(c, next)
		}
		_, err := c.FormParams()
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return echo.ErrStatusRequestEntityTooLarge
		}
		if err != nil {
			return echo.ErrBadRequest
		}
		return next(c)
	}
}

// FileNotKept is for a form that is shown again after it was posted with a file.
var FileNotKept = input.FieldError{Field: attachment.Field, Problem: "Your file was not kept. Attach it again."}

// PostedForm returns what was posted, to show it again with these errors.
// No page can fill in a file again, so it asks for one that was posted.
func PostedForm(c echo.Context, problems ...input.FieldError) ui.Form {
	aboutFile := func(problem input.FieldError) bool { return problem.Field == attachment.Field }
	if len(problems) > 0 && Attachment(c) != nil && !slices.ContainsFunc(problems, aboutFile) {
		problems = append(problems, FileNotKept)
	}
	return ui.Form{Values: c.Request().PostForm, Errors: problems}
}

// fieldNames holds the fields that people do not know by their own names.
var fieldNames = map[string]string{"present": "What you saw", "provider_id": "The id", "provider_word": "The provider's word", "lookalike": "The refund"}

// choicePrompts are the errors of radio buttons of which none was pressed.
var choicePrompts = map[string]string{
	"present": "Choose what you saw.", "provider_id": "Choose the one that is this operation's.",
	"compensation": "Choose what should be done.", "category": "Choose why it is set aside.",
}

// emptyPrompts are the errors of fields that were left empty, and of lists left on their empty first entry.
var emptyPrompts = map[string]string{
	"owner": "Choose a person.", "provider": "Choose a provider.",
	"provider_word": "Ask the provider's support whether the request is over, and quote their answer.",
}

// RefusedForm returns the posted form with its errors, if err is about bad input.
func RefusedForm(c echo.Context, err error) (ui.Form, bool) {
	if errors.Is(err, auth.ErrLastAdmin) {
		return PostedForm(c, input.FieldError{Problem: "This is the only enabled admin. Make someone else an admin first."}), true
	}
	if problem, ok := errors.AsType[*inbox.FieldError](err); ok {
		message := cmp.Or(fieldNames[problem.Field], "The "+problem.Field) + " " + problem.Problem + "."
		if prompt, isChoice := choicePrompts[problem.Field]; isChoice && !c.Request().PostForm.Has(problem.Field) {
			message = prompt
		}
		if prompt, has := emptyPrompts[problem.Field]; has && slices.Contains(c.Request().PostForm[problem.Field], "") {
			message = prompt
		}
		return PostedForm(c, input.FieldError{Field: problem.Field, Problem: message}), true
	}
	problems, ok := errors.AsType[auth.FieldErrors](err)
	return PostedForm(c, problems...), ok
}

// FormPage is a page with a form, which it shows with the given input and errors.
type FormPage func(echo.Context, ui.Form) error

// Blank serves the page before anything is typed.
func Blank(page FormPage) echo.HandlerFunc {
	return func(c echo.Context) error { return page(c, ui.Form{}) }
}

// Again shows the page with what was posted, if err is about bad input. Any other error it returns.
func Again(c echo.Context, err error, page FormPage) error {
	if form, refused := RefusedForm(c, err); refused {
		return page(c, form)
	}
	return err
}

// FormStatus is the status of a page that shows the form.
func FormStatus(form ui.Form) int {
	if len(form.Errors) > 0 {
		return http.StatusUnprocessableEntity
	}
	return http.StatusOK
}

// PathID returns the route's numeric :id. What is no id becomes zero, which names no record.
func PathID(c echo.Context) int64 { return Number[int64](c.Param("id")) }

// Number reads the id of a record. What is no number names none, and is refused as such.
func Number[ID ~int64](text string) ID {
	number, _ := strconv.ParseInt(text, 10, 64)
	return ID(number)
}

// PathUUID is PathID for an opaque id.
func PathUUID(c echo.Context, name string) uuid.UUID {
	if id, err := uuid.Parse(c.Param(name)); err == nil {
		return id
	}
	return uuid.Nil
}
