package models_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/models"
)

// listedKeys follows the cursors, as text, through pages of two.
func listedKeys(t *testing.T, app *apptest.App, filter models.Filter) []string {
	t.Helper()
	var keys []string
	for place := ""; ; {
		after, err := models.ParseCursor(place)
		require.NoError(t, err)
		rows, next, err := models.ListOperations(app.DB, "*", filter, after, 2)
		require.NoError(t, err)
		for _, row := range rows {
			keys = append(keys, row.Key)
		}
		if place = next.String(); place == "" {
			return keys
		}
	}
}

func TestPagesHoldEachOperationOnceEvenWhereTimesAreEqual(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	var keys []string
	for index := range 7 {
		keys = append(keys, app.Report(apptest.Job(fmt.Sprint("job-", index))).Key)
		if index == 2 {
			app.Skip(time.Minute)
		}
	}

	assert.Equal(t, keys, listedKeys(t, app, models.Filter{}))
	assert.Equal(t, keys, listedKeys(t, app, models.Filter{Sort: models.OldestFirst}))
	slices.Reverse(keys)
	assert.Equal(t, keys, listedKeys(t, app, models.Filter{Sort: models.NewestFirst}))
	assert.Equal(t, keys, listedKeys(t, app, models.Filter{Tab: models.TabAll}))
}

// The list's SQL and the counts each spell out which states wait.
func TestEveryOpenStateIsListedOnTheTabThatCountsIt(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	want := map[bool][]string{}
	for _, state := range slices.DeleteFunc(rules.States(), rules.State.Closed) {
		id := app.Report(apptest.Job(string(state))).ID
		require.NoError(t, app.DB.Table("operations").Where("id = ?", id).Update("state", state).Error)
		want[state.NeedsPerson()] = append(want[state.NeedsPerson()], string(state))
	}
	open, err := models.CountOpen(app.DB)
	require.NoError(t, err)

	for tab, keys := range map[models.Tab][]string{models.TabPerson: want[true], models.TabWaiting: want[false]} {
		assert.Equal(t, keys, listedKeys(t, app, models.Filter{Tab: tab}))
		assert.EqualValues(t, len(keys), open.ByTab(app.Support.ID)[tab])
	}
}

func TestFiltersSearchAndCountsAgreeWithWhatHappened(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Jobs("lookup: {automatic: true}"))
	done := app.SendRefund("done", 3000)
	titled := apptest.Refund("mine", 500)
	titled.Title, titled.Customer.ID, titled.Workflow.Name = "50% off the Annual plan", "c7", "support-refunds"
	app.Report(titled)
	app.Report(apptest.Job("waiting"))
	_, err := app.Inbox.HandOver(t.Context(), app.Report(apptest.Job("taken")).By(app.Support2), app.Support2.ID, "")
	require.NoError(t, err)
	open, err := models.CountOpen(app.DB)
	require.NoError(t, err)

	countedWithoutRows := 0
	for filter, want := range map[models.Filter][]string{
		{}: {"mine", "waiting", "taken"},
		{Tab: models.TabMine, Viewer: app.Support.ID}: {"mine"},
		{Tab: models.TabUnowned}:                      {"waiting"},
		{Tab: models.TabPerson}:                       {"mine"},
		{Tab: models.TabWaiting}:                      {"waiting", "taken"},
		{Tab: models.TabClosed}:                       {"done"},
		{State: rules.Resolved}:                       {"done"},
		{Outcome: rules.Unknown, Destination: "jobs"}: {"waiting", "taken"},
		{Workflow: "support-refunds"}:                 {"mine"},
		{Owner: app.Support2.ID}:                      {"taken"},
		{Tab: models.TabAll, Key: "done"}:             {"done"},
		{ReceivedBefore: app.Now()}:                   nil,
		{Currency: models.NoCurrency}:                 {"waiting", "taken"},
		{Search: "annual PLAN"}:                       {"mine"},
		{Search: "c7"}:                                {"mine"},
		{Search: "50%"}:                               {"mine"},
		{Search: "%%%"}:                               nil,
		{Search: apptest.Charge}:                      {"mine", "done"},
		{Search: done.Row().ProviderID}:               {"done"},
		{Search: done.ID.String()}:                    {"done"},
	} {
		assert.Equal(t, want, listedKeys(t, app, filter), "%+v", filter)
		if total, known := open.Matching(filter); known {
			assert.EqualValues(t, len(want), total.Count, "%+v", filter)
			countedWithoutRows++
		}
	}
	assert.Equal(t, 8, countedWithoutRows)

	want := map[models.Tab]int64{models.TabOpen: 3, models.TabMine: 1, models.TabUnowned: 1, models.TabPerson: 1, models.TabWaiting: 2}
	for range 2 {
		counts, err := models.CountOpen(app.DB)
		require.NoError(t, err)
		assert.Equal(t, want, counts.ByTab(app.Support.ID))
		require.NoError(t, models.FoldCounts(app.DB))
	}
}

func TestAnIdentifierFindsItsOwnOperationsAndNotThoseThatBeginAlike(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	named := apptest.Job("first-step")
	named.Request.ID = "request-77"
	app.Report(named)
	app.Report(apptest.Job("request-77:second-step"))
	app.Report(apptest.Job("request-770:other"))

	require.ElementsMatch(t, []string{"first-step", "request-77:second-step"}, listedKeys(t, app, models.Filter{Search: "request-77"}))
	require.ElementsMatch(t, []string{"first-step", "request-77:second-step", "request-770:other"}, listedKeys(t, app, models.Filter{Search: "quest-77"}))
}
