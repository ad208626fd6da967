package handlers

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/report/reconcile"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	reportview "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

const reconciledRowsShown = 50

// currentResult refuses a reconciliation that is at work, whose rows are not a result.
func (s *server) currentResult(c echo.Context, found models.Reconciliation) (page reportview.Reconciled, err error) {
	page.Filter = models.RowFilter{
		Standing: models.Standing(c.QueryParam("standing")), Result: models.RowResult(c.QueryParam("result")), Doubt: models.Doubt(c.QueryParam("doubt")),
	}
	// An earlier release linked to all of the list's requests by this name.
	if page.Filter.Result == "received" {
		page.Filter.Result = ""
	}
	if !page.Filter.Known() {
		return page, echo.ErrNotFound
	}
	if page.Reconciliation, err = s.Reconciler.Current(c.Request().Context(), found); err == nil && page.Stage != models.StageFinished {
		err = reconcile.ErrChanged
	}
	return page, err
}

func (s *server) reconciliationRows(c echo.Context, found models.Reconciliation) error {
	return s.renderReconciled(c, found, ui.Form{})
}

func (s *server) renderReconciled(c echo.Context, found models.Reconciliation, form ui.Form) error {
	page, err := s.currentResult(c, found)
	if err != nil {
		return err
	}
	page.Form, page.Money = form, func(amount rules.Amount) string { return s.Reconciler.Money(found, &amount.Minor, amount.Currency) }
	if next, err := models.RunAfter(s.db(c), found.ID); err == nil {
		page.Next = &next
	} else if !errors.Is(err, models.ErrNotFound) {
		return err
	}
	if page.Tally, err = models.TallyRows(s.db(c), found.ID); err != nil {
		return err
	}
	page.After, _ = strconv.ParseInt(c.QueryParam("after"), 10, 64)
	if tabs := page.Tabs(); len(tabs) > 0 && (page.Filter == models.RowFilter{} || page.Tally.Count(page.Filter) == 0) {
		page.Filter, page.After = tabs[0], 0
	}
	if page.Rows, err = models.RowsAfter(models.RowsOf(s.db(c), found.ID, page.Filter), page.After, reconciledRowsShown+1); err != nil {
		return err
	}
	if len(page.Rows) > reconciledRowsShown {
		page.Rows = page.Rows[:reconciledRowsShown]
		page.NextAfter = page.Rows[reconciledRowsShown-1].ID
	}
	if page.Decisions, err = models.DecisionsOfRows(s.db(c), page.Rows); err != nil {
		return err
	}
	return s.render(c, formStatus(form), reconciliationFrame(reportview.ReconciliationTitle(found)), reportview.ReconciledPage(page, s.providers()))
}

func (s *server) exportReconciliation(c echo.Context, found models.Reconciliation) error {
	page, err := s.currentResult(c, found)
	if err != nil {
		return err
	}
	return sendCSV(c, "reconciliation", func(file io.Writer) error {
		return s.Reconciler.Export(c.Request().Context(), found, actor(c), page.Filter, file)
	})
}

func sameRows(c echo.Context, found models.Reconciliation) string {
	return found.Path() + "/rows?" + c.QueryParams().Encode()
}

func (s *server) addUnexplained(c echo.Context, found models.Reconciliation) error {
	if c.FormValue("row") == "all" {
		if err := s.Reconciler.AddAll(c.Request().Context(), found, actor(c)); err != nil {
			return err
		}
		return c.Redirect(http.StatusSeeOther, found.Path())
	}
	row, err := strconv.ParseInt(c.FormValue("row"), 10, 64)
	if err != nil {
		return echo.ErrBadRequest
	}
	err = s.Reconciler.Add(c.Request().Context(), found, actor(c), row, c.FormValue("seen"))
	if form, refused := refusedForm(c, err); refused {
		return s.renderReconciled(c, found, form)
	} else if err != nil {
		return err
	}
	return s.redirect(c, sameRows(c, found), "It is in the queue, and under “Still open” here. Nothing has been sent.")
}

// confirmLookalikes takes one row and its lookalike, or several of each in the same order.
func (s *server) confirmLookalikes(c echo.Context, found models.Reconciliation) error {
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
	err = s.Reconciler.Confirm(c.Request().Context(), found, postedWord(c), lookalikes)
	return s.afterDecision(c, found, reportview.RowFormID("confirm", row), "Confirmed.", err)
}

func (s *server) explainRow(c echo.Context, found models.Reconciliation) error {
	row, err := strconv.ParseInt(c.FormValue("row"), 10, 64)
	if err != nil {
		return echo.ErrBadRequest
	}
	err = s.Reconciler.Explain(c.Request().Context(), found, postedWord(c), row, c.FormValue("seen"))
	return s.afterDecision(c, found, reportview.RowFormID("explain", row), "Explained.", err)
}

func postedWord(c echo.Context) reconcile.Word {
	return reconcile.Word{By: actor(c), Reason: c.FormValue("reason")}
}

func (s *server) afterDecision(c echo.Context, found models.Reconciliation, formID, done string, err error) error {
	if form, refused := refusedForm(c, err); refused {
		form.ID = formID
		return s.renderReconciled(c, found, form)
	} else if err != nil {
		return err
	}
	return s.redirect(c, sameRows(c, found), done+" It also counts in later runs and other lists.")
}

func (s *server) undoDecision(c echo.Context, back string) error {
	id, err := strconv.ParseInt(c.FormValue("decision"), 10, 64)
	if err != nil {
		return echo.ErrBadRequest
	}
	if err := s.Reconciler.Undo(c.Request().Context(), actor(c), id); err != nil {
		return err
	}
	return s.redirect(c, back, "Undone. It no longer counts in any reconciliation.")
}

func (s *server) reconciliationDecisions(c echo.Context) error {
	before, _ := strconv.ParseInt(c.QueryParam("before"), 10, 64)
	about := strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(c.QueryParam("about"), "\x00", ""), ""))
	found, err := models.DecisionsBefore(s.db(c), about, before, reconciledRowsShown+1)
	if err != nil {
		return err
	}
	var older int64
	if len(found) > reconciledRowsShown {
		found, older = found[:reconciledRowsShown], found[reconciledRowsShown-1].ID
	}
	search := ui.Form{Values: url.Values{"about": {about}}}
	return s.render(c, http.StatusOK, reconciliationFrame("Decisions"), reportview.ReconciliationDecisions(found, search, older))
}
