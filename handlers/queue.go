package handlers

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/models"
	queueview "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

const (
	rowsPerPage = 50
	// mostCounted keeps a list that has to be counted row by row from costing more as it grows.
	// Closed work has no end, and is seldom selected whole.
	mostCounted, mostCountedOfClosed = 10_000, 1000
)

func (s *server) queuePage(c echo.Context) error {
	filter, err := parseFilter(c.QueryParams(), actor(c))
	if err != nil {
		return err
	}
	after, err := models.ParseCursor(c.QueryParam("after"))
	if err != nil {
		return badParameter("after", err.Error())
	}
	queue := queueview.Queue{Filter: filter}
	if queue.Rows, queue.Next, err = models.ListOperations(s.db(c), filter, after, rowsPerPage); err != nil {
		return err
	}
	counts, err := models.CountOpen(s.db(c))
	if err != nil {
		return err
	}
	if queue.Owed, err = models.CountOwed(s.db(c)); err != nil {
		return err
	}
	if err := s.fillQueueChoices(c, &queue, counts); err != nil {
		return err
	}
	if queue.Matching = len(queue.Rows); queue.Next != (models.Cursor{}) || after != (models.Cursor{}) {
		if queue.Matching, queue.MatchesMore, err = s.countMatching(c, filter, counts); err != nil {
			return err
		}
	}
	if len(queue.Rows) == 0 && filter.Search == "" {
		used, err := models.AnyOperation(s.db(c))
		if err != nil {
			return err
		}
		if !used {
			queue.FirstUse = strings.TrimSuffix(s.BaseURL.String(), "/")
		}
	}
	page := ui.Page{Title: "Queue", Section: ui.SectionQueue, Search: filter.Search, Place: placeOfQuery(c.QueryParams())}
	return s.render(c, http.StatusOK, page, queueview.Page(queue))
}

func (s *server) countMatching(c echo.Context, filter models.Filter, counts models.OpenCounts) (count int, more bool, err error) {
	if exact, known := counts.Matching(filter); known {
		return int(exact), false, nil
	}
	most := mostCounted
	if filter.Effective() == models.TabClosed {
		most = mostCountedOfClosed
	}
	count, err = models.Selection{Filter: filter}.Count(s.db(c), most+1)
	return min(count, most), count > most, err
}

// fillQueueChoices offers what is configured, and whatever else has open work.
func (s *server) fillQueueChoices(c echo.Context, queue *queueview.Queue, counts models.OpenCounts) error {
	queue.Counts, queue.Providers = counts.ByTab(actor(c).ID), s.providers()
	workflows := slices.Collect(maps.Keys(s.Config.Workflows))
	for _, group := range counts {
		if group.Destination != "" {
			queue.Providers[group.Destination] = queue.Providers.Title(group.Destination)
		}
		if group.Workflow != "" {
			workflows = append(workflows, group.Workflow)
		}
	}
	slices.Sort(workflows)
	queue.Workflows = slices.Compact(workflows)
	users, err := models.Users(s.db(c))
	queue.Owners = slices.DeleteFunc(users, func(user models.User) bool { return !inbox.CanOwn(user) && !counts.AnyOwnedBy(user.ID) })
	return err
}

func (s *server) possibleOwners(c echo.Context) ([]models.User, error) {
	users, err := models.Users(s.db(c))
	return slices.DeleteFunc(users, func(user models.User) bool { return !inbox.CanOwn(user) }), err
}

// nextInList returns the row after the one that the person opened, or nil at the end of the list.
func (s *server) nextInList(c echo.Context, current models.Operation) (*models.Row, error) {
	query := place(c).Query()
	filter, filterErr := parseFilter(query, actor(c))
	at, cursorErr := models.ParseCursor(query.Get("at"))
	if filterErr != nil || cursorErr != nil {
		return nil, nil //nolint:nilnil // A damaged link loses only the way onward.
	}
	// The operation itself may have moved down the list since it was opened.
	rows, _, err := models.ListOperations(s.db(c), filter, at, 2)
	for _, row := range rows {
		if row.ID != current.ID {
			return &row, err
		}
	}
	return nil, err
}
