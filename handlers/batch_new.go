package handlers

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/models"
	queueview "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

// mostTicked is far more than a page of the queue offers.
const mostTicked = 1000

// batchRequest reads the same fields from the address of the form and from what it posts.
func batchRequest(c echo.Context) (batch.Request, error) {
	values, err := c.FormParams()
	if err != nil {
		return batch.Request{}, echo.ErrBadRequest
	}
	list, err := url.ParseQuery(values.Get("list"))
	if err != nil {
		return batch.Request{}, badParameter("list", "must be the query of a list in the queue")
	}
	list.Del("after")
	assignee, _ := strconv.ParseInt(values.Get("owner"), 10, 64)
	request := batch.Request{
		List: string(placeOfQuery(list)), Reason: values.Get("reason"), Category: rules.Category(values.Get("category")),
		Assignee: rules.UserID(assignee), TakeOver: values.Get("take_over") == "yes",
	}
	if err := readChoice(values, "action", &request.Action, batch.Actions()...); err != nil || request.Action == "" {
		return request, badParameter("action", "must be check, retry, exclude or assign")
	}
	if !batch.MayRun(actor(c), request.Action) {
		return request, refuse(http.StatusForbidden, "You do not have permission",
			"This needs the support or approver role, which an admin can give you. "+notCalled)
	}
	request.Selection, err = parseSelection(values, list, actor(c))
	return request, err
}

// parseSelection takes the whole list unless rows are named. The queue's own form says "ticked",
// so that ticking nothing there never stands for everything.
func parseSelection(values, list url.Values, viewer rules.Actor) (selection models.Selection, err error) {
	if selection.Filter, err = parseFilter(list, viewer); err != nil || values.Get("all") == "yes" {
		return selection, err
	}
	if selection.Batch, err = uuid.Parse(cmp.Or(values.Get("batch"), uuid.Nil.String())); err != nil {
		return selection, badParameter("batch", "must be the id of a batch")
	}
	if len(values["op"]) > mostTicked {
		return selection, badParameter("op", "can name at most 1,000 operations")
	}
	for _, text := range values["op"] {
		id, err := uuid.Parse(text)
		if err != nil {
			return selection, badParameter("op", "must be the id of an operation")
		}
		selection.IDs = append(selection.IDs, id)
	}
	if values.Has("ticked") && len(selection.IDs) == 0 {
		return selection, refuse(http.StatusBadRequest, "Nothing is selected", "Go back and tick at least one operation.")
	}
	return selection, nil
}

func (s *server) newBatchPage(c echo.Context) error {
	request, err := batchRequest(c)
	if err != nil {
		return err
	}
	return s.renderNewBatch(c, request, ui.Form{})
}

func (s *server) renderNewBatch(c echo.Context, request batch.Request, form ui.Form) (err error) {
	page := queueview.NewBatch{Request: request, Form: form}
	if page.Count, err = request.Selection.Count(s.db(c), batch.MostOperations+1); err != nil {
		return err
	}
	if page.Owners, err = s.possibleOwners(c); err != nil {
		return err
	}
	return s.render(c, formStatus(form), ui.Page{Title: page.Title(), Section: ui.SectionQueue}, queueview.NewBatchPage(page))
}

func (s *server) previewBatch(c echo.Context) error {
	request, err := batchRequest(c)
	if err != nil {
		return err
	}
	preview, err := s.Batches.Preview(c.Request().Context(), actor(c), request)
	if form, refused := refusedForm(c, err); refused {
		return s.renderNewBatch(c, request, form)
	}
	if err != nil {
		return explainBatchRefusal(err, "/?"+request.List)
	}
	return c.Redirect(http.StatusSeeOther, preview.Path())
}
