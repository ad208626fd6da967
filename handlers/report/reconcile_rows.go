package report

import (
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/report/reconcile"
	"recovery-inbox/internal/rules"
	views "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

const countsElsewhere = "It also counts in later runs and other lists."

// currentResult refuses a reconciliation that is at work, whose rows are not a result.
func (h *Reconciliations) currentResult(c echo.Context, found reconcile.Reconciliation) (reconcile.Reconciliation, reconcile.RowFilter, error) {
	filter := reconcile.RowFilter{
		Standing: reconcile.Standing(c.QueryParam("standing")), Result: reconcile.RowResult(c.QueryParam("result")), Doubt: reconcile.Doubt(c.QueryParam("doubt")),
	}
	// An earlier release linked to all of the list's requests by this name.
	if filter.Result == "received" {
		filter.Result = ""
	}
	if !filter.Known() {
		return found, filter, echo.ErrNotFound
	}
	current, err := h.Reconciler.Current(c.Request().Context(), found)
	if err == nil && current.Stage != reconcile.StageFinished {
		err = jobs.ErrChanged
	}
	return current, filter, err
}

func (h *Reconciliations) Rows(c echo.Context, found reconcile.Reconciliation) error {
	return h.renderRows(c, found, ui.Form{})
}

func (h *Reconciliations) renderRows(c echo.Context, found reconcile.Reconciliation, form ui.Form) error {
	current, filter, err := h.currentResult(c, found)
	if err != nil {
		return err
	}
	page := views.Reconciled{Form: form, Money: func(amount rules.Amount) string { return h.Reconciler.Money(found, &amount.Minor, amount.Currency) }}
	if page.Reconciled, err = h.Read.Reconciled(c.Request().Context(), current, filter, web.Number[int64](c.QueryParam("after"))); err != nil {
		return err
	}
	return h.Render(c, web.FormStatus(form), reconciliationFrame(views.ReconciliationTitle(found)), views.ReconciledPage(page, h.Providers()))
}

func (h *Reconciliations) Export(c echo.Context, found reconcile.Reconciliation) error {
	_, filter, err := h.currentResult(c, found)
	if err != nil {
		return err
	}
	return web.SendCSV(c, "reconciliation", func(file io.Writer) error {
		return h.Reconciler.Export(c.Request().Context(), found, web.Actor(c), filter, file)
	})
}

func sameRows(c echo.Context, found reconcile.Reconciliation) string {
	return found.Path() + "/rows?" + c.QueryParams().Encode()
}

func (h *Reconciliations) AddUnexplained(c echo.Context, found reconcile.Reconciliation) error {
	if c.FormValue("row") == "all" {
		if err := h.Reconciler.AddAll(c.Request().Context(), found, web.Actor(c)); err != nil {
			return err
		}
		return c.Redirect(http.StatusSeeOther, found.Path())
	}
	row, err := strconv.ParseInt(c.FormValue("row"), 10, 64)
	if err != nil {
		return echo.ErrBadRequest
	}
	err = h.Reconciler.Add(c.Request().Context(), found, web.Actor(c), row, c.FormValue("seen"))
	return h.afterDecision(c, found, "", "It is in the queue, and under “Still open” here. Nothing has been sent.", err)
}

// ConfirmLookalikes takes one row and its lookalike, or several of each in the same order.
func (h *Reconciliations) ConfirmLookalikes(c echo.Context, found reconcile.Reconciliation) error {
	posted, err := c.FormParams()
	if err != nil || len(posted["row"]) == 0 || len(posted["row"]) != len(posted["lookalike"]) {
		return echo.ErrBadRequest
	}
	lookalikes := map[int64]string{}
	var row int64
	for index, text := range posted["row"] {
		if row, err = strconv.ParseInt(text, 10, 64); err != nil {
			return echo.ErrBadRequest
		}
		lookalikes[row] = posted["lookalike"][index]
	}
	if len(lookalikes) > 1 {
		row = 0
	}
	err = h.Reconciler.Confirm(c.Request().Context(), found, postedWord(c), lookalikes)
	return h.afterDecision(c, found, views.RowFormID("confirm", row), "Confirmed. "+countsElsewhere, err)
}

func (h *Reconciliations) Explain(c echo.Context, found reconcile.Reconciliation) error {
	row, err := strconv.ParseInt(c.FormValue("row"), 10, 64)
	if err != nil {
		return echo.ErrBadRequest
	}
	err = h.Reconciler.Explain(c.Request().Context(), found, postedWord(c), row, c.FormValue("seen"))
	return h.afterDecision(c, found, views.RowFormID("explain", row), "Explained. "+countsElsewhere, err)
}

func postedWord(c echo.Context) reconcile.Word {
	return reconcile.Word{By: web.Actor(c), Reason: c.FormValue("reason")}
}

func (h *Reconciliations) afterDecision(c echo.Context, found reconcile.Reconciliation, formID, done string, err error) error {
	if form, refused := web.RefusedForm(c, err); refused {
		form.ID = formID
		return h.renderRows(c, found, form)
	} else if err != nil {
		return err
	}
	return h.Redirect(c, sameRows(c, found), done)
}

func (h *Reconciliations) UndoInRows(c echo.Context, found reconcile.Reconciliation) error {
	return h.undo(c, sameRows(c, found))
}

func (h *Reconciliations) Undo(c echo.Context) error { return h.undo(c, "/reconciliations/decisions") }

func (h *Reconciliations) undo(c echo.Context, back string) error {
	id, err := strconv.ParseInt(c.FormValue("decision"), 10, 64)
	if err != nil {
		return echo.ErrBadRequest
	}
	if err := h.Reconciler.Undo(c.Request().Context(), web.Actor(c), id); err != nil {
		return err
	}
	return h.Redirect(c, back, "Undone. It no longer counts in any reconciliation.")
}

func (h *Reconciliations) Decisions(c echo.Context) error {
	about := strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(c.QueryParam("about"), "\x00", ""), ""))
	found, err := h.Read.Decisions(c.Request().Context(), about, web.Number[int64](c.QueryParam("before")))
	if err != nil {
		return err
	}
	search := ui.Form{Values: url.Values{"about": {about}}}
	return h.Render(c, http.StatusOK, reconciliationFrame("Decisions"), views.ReconciliationDecisions(found, search))
}
