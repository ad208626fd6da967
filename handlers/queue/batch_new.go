package queue

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/models"
	views "recovery-inbox/views/queue"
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
		return batch.Request{}, web.BadParameter("list", "must be the query of a list in the queue")
	}
	list.Del("after")
	request := batch.Request{
		List: string(placeOfQuery(list)), Reason: values.Get("reason"), Category: rules.Category(values.Get("category")),
		Assignee: web.Number[rules.UserID](values.Get("owner")), TakeOver: values.Get("take_over") == "yes",
	}
	if err := web.ReadChoice(values, "action", &request.Action, batch.Actions()...); err != nil || request.Action == "" {
		return request, web.BadParameter("action", "must be check, retry, exclude or assign")
	}
	if !batch.MayRun(web.Actor(c), request.Action) {
		return request, web.Refuse(http.StatusForbidden, "You do not have permission",
			"This needs the support or approver role, which an admin can give you. "+web.NotCalled)
	}
	if request.Original, err = uuid.Parse(cmp.Or(values.Get("original"), uuid.Nil.String())); err != nil {
		return request, web.BadParameter("original", "must be the id of an operation")
	}
	request.Selection, err = parseSelection(values, list, web.Actor(c))
	return request, err
}

// parseSelection takes the whole list unless rows are named. The queue's own form says "ticked",
// so that ticking nothing there never stands for everything.
func parseSelection(values, list url.Values, viewer rules.Actor) (selection models.Selection, err error) {
	if selection.Filter, err = parseFilter(list, viewer); err != nil || values.Get("all") == "yes" {
		return selection, err
	}
	if selection.Batch, err = uuid.Parse(cmp.Or(values.Get("batch"), uuid.Nil.String())); err != nil {
		return selection, web.BadParameter("batch", "must be the id of a batch")
	}
	if len(values["op"]) > mostTicked {
		return selection, web.BadParameter("op", "can name at most 1,000 operations")
	}
	for _, text := range values["op"] {
		id, err := uuid.Parse(text)
		if err != nil {
			return selection, web.BadParameter("op", "must be the id of an operation")
		}
		selection.IDs = append(selection.IDs, id)
	}
	if values.Has("ticked") && len(selection.IDs) == 0 {
		return selection, web.Refuse(http.StatusBadRequest, "Nothing is selected", "Go back and tick at least one operation.")
	}
	return selection, nil
}

func (h *Batches) NewPage(c echo.Context, form ui.Form) error {
	request, err := batchRequest(c)
	if err != nil {
		return err
	}
	page := views.NewBatch{Request: request, Form: form}
	if page.Count, err = h.Read.Count(c.Request().Context(), request.Selection, batch.MostOperations+1); err != nil {
		return err
	}
	if page.Owners, err = h.Read.PossibleOwners(c.Request().Context()); err != nil {
		return err
	}
	return h.Render(c, web.FormStatus(form), ui.Page{Title: page.Title(), Section: ui.SectionBatches}, views.NewBatchPage(page))
}

func (h *Batches) Preview(c echo.Context) error {
	request, err := batchRequest(c)
	if err != nil {
		return err
	}
	preview, err := h.Batches.Preview(c.Request().Context(), web.Actor(c), request)
	if err != nil {
		return web.Again(c, explainBatchRefusal(err, "/?"+request.List), h.NewPage)
	}
	return c.Redirect(http.StatusSeeOther, preview.Path())
}
