package stats_test

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/report/stats"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func period(t testing.TB, app *apptest.App, query string) stats.Period {
	values, err := url.ParseQuery(query)
	require.NoError(t, err)
	p, err := app.Stats.Period(values, time.UTC)
	require.NoError(t, err)
	return p
}

// expect works out from the test's own books what a selection should hold.
func (h *history) expect(selection stats.Selection) (keys []string, lengths []time.Duration) {
	deeds := slices.DeleteFunc(slices.Clone(h.deeds), func(d deed) bool {
		return d.kind != selection.Kind || d.at.Before(selection.From) || !d.at.Before(selection.Before)
	})
	if selection.Kind == stats.Backlog {
		for _, o := range h.openBefore(selection.Before) {
			deeds = append(deeds, deed{key: o.Key, facets: standing(o, selection.Before), took: selection.Before.Sub(o.ReceivedAt)})
		}
	}
	for _, d := range deeds {
		if !slices.ContainsFunc(selection.Conditions, func(c stats.Condition) bool { return d.facets[c.Facet] != c.Value }) {
			keys, lengths = append(keys, d.key), append(lengths, d.took)
		}
	}
	slices.Sort(lengths)
	return keys, lengths
}

func (h *history) openBefore(moment time.Time) (open []models.Operation) {
	for _, s := range h.snapshots {
		if s.at.Before(moment) {
			open = s.open
		}
	}
	return open
}

func standing(o models.Operation, moment time.Time) map[stats.Facet]string {
	facets := map[stats.Facet]string{
		"owner": "0", "age": "0", "deadline": "in_time", "workflow": o.Workflow, "destination": o.Destination,
		"cause": string(o.Cause), "outcome": string(o.Outcome), "currency": o.Currency, "money": stats.Priced,
	}
	if o.Currency == "" {
		facets["money"] = stats.Unpriced
	}
	if o.OwnerID != nil {
		facets["owner"] = fmt.Sprint(*o.OwnerID)
	}
	hours := moment.Sub(o.ReceivedAt).Hours()
	for i, limit := range []float64{1, 24, 72, 168} {
		if hours >= limit {
			facets["age"] = strconv.Itoa(i + 1)
		}
	}
	if moment.After(o.DueAt) {
		facets["deadline"] = "overdue"
	} else if moment.After(rules.EscalationTime(o.DueAt, 24*time.Hour)) {
		facets["deadline"] = "nearly_overdue"
	}
	return facets
}

func rank(sorted []time.Duration, part float64) time.Duration {
	return sorted[int(math.Ceil(part*float64(len(sorted))))-1]
}

// checkTally also checks each part, and that the parts add up.
func (h *history) checkTally(tally stats.Tally, facets ...stats.Facet) {
	keys, lengths := h.expect(tally.Selection)
	require.Len(h.t, keys, int(tally.N), tally.Query().Encode())
	spread := tally.Spread()
	switch {
	case len(keys) == 0:
	case tally.Kind == stats.Backlog:
		require.Equal(h.t, stats.Spread{Measured: tally.N, Median: rank(lengths, 0.5), P90: rank(lengths, 0.9), Longest: rank(lengths, 1)}, spread)
	case tally.Kind == stats.Closed || tally.Kind == stats.Approved:
		require.InDelta(h.t, rank(lengths, 0.5), spread.Median, float64(rank(lengths, 0.5))/5)
		require.InDelta(h.t, rank(lengths, 0.9), spread.P90, float64(rank(lengths, 0.9))/5)
	}
	for i, facet := range facets {
		var sum int64
		for _, part := range tally.By(facet) {
			h.checkTally(part, facets[i+1:min(i+2, len(facets))]...)
			sum += part.N
		}
		require.Equal(h.t, tally.N, sum)
	}
}

func (h *history) checkPeriod(p stats.Period) {
	age, err := h.Stats.Age(h.t.Context(), p)
	require.NoError(h.t, err)
	h.checkTally(age.Backlog, "owner", "age", "workflow", "deadline", "destination", "outcome", "cause", "currency")
	sums, reported := map[string]int64{}, map[string]int64{}
	for _, o := range h.openBefore(age.Backlog.Before) {
		if o.Currency != "" {
			sums[o.Currency] += *o.Amount
		}
	}
	for _, stake := range age.Backlog.Stakes() {
		reported[stake.Sum.Currency], err = strconv.ParseInt(stake.Sum.Minor, 10, 64)
		require.NoError(h.t, err)
	}
	require.Equal(h.t, sums, reported)

	r, err := h.Stats.Resolution(h.t.Context(), p)
	require.NoError(h.t, err)
	h.checkTally(r.Closed, "result", "by", "ending", "state", "category", "outcome", "currency", "money")
	h.checkTally(r.Failed, "cause", "destination")
	for _, tally := range []stats.Tally{r.Opened, r.Reopened, r.Approved, r.Spared} {
		h.checkTally(tally)
	}
	for _, day := range r.Days {
		midnight := time.Date(day.Date.Year(), day.Date.Month(), day.Date.Day(), 0, 0, 0, 0, p.Zone)
		require.True(h.t, day.Opened.From.Equal(midnight))
		require.True(h.t, day.Backlog.Before.Equal(midnight.AddDate(0, 0, 1)) || p.Running() && day.Date.Equal(p.Last))
		for _, count := range []stats.Count{day.Opened, day.Reopened, day.Closed, day.FirstTime, day.Recovered, day.Otherwise, day.Backlog} {
			keys, _ := h.expect(count.Selection)
			require.Len(h.t, keys, int(count.N), count.Query().Encode())
		}
	}
}

func TestEveryCountEqualsAnIndependentOne(t *testing.T) {
	t.Parallel()
	for name, afterStep := range map[string]func(*history){
		"folded only at the end": func(*history) {},
		"folded after each step": func(h *history) { require.NoError(h.t, h.Stats.Fold(h.t.Context())) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := seedHistory(t, afterStep)
			require.True(t, h.Now().After(time.Date(2027, time.March, 16, 12, 0, 0, 0, time.UTC)))
			// Each past day is read after all the reopenings, hand-overs and late reports that followed it.
			for _, zone := range []string{"America/New_York", "Asia/Kathmandu", "Pacific/Auckland"} {
				for _, days := range []string{"", "to=2027-03-12", "from=2027-03-14&to=2027-03-14", "from=2027-03-13&to=2027-03-15"} {
					h.checkPeriod(period(t, h.App, days+"&zone="+zone))
				}
			}
		})
	}
}

func TestEveryLinkListsExactlyWhatItCounts(t *testing.T) {
	t.Parallel()
	h := seedHistory(t, func(*history) {})
	manager := h.As(h.Manager)
	for _, path := range []string{"/reports/age?to=2027-03-14&show=owner&", "/reports/age?", "/reports/resolution?", "/reports/resolution?show=cause&"} {
		links := manager.Get(path + "zone=America/New_York").Find(`a[href^="/reports/operations?"]`)
		require.Greater(t, links.Length(), 15)
		for _, link := range links.EachIter() {
			address, count := link.AttrOr("href", ""), strings.Fields(link.Text())[0]
			parsed, err := url.Parse(address)
			require.NoError(t, err)
			selection, err := stats.ParseSelection(parsed.Query())
			require.NoError(t, err)
			expected, _ := h.expect(selection)
			var listed []string
			for _, row := range manager.Get(address).Find("[data-row]").EachIter() {
				listed = append(listed, row.AttrOr("href", ""))
			}
			for i, key := range expected {
				expected[i] = h.Operation(key).Path()
			}
			require.Equal(t, count, strconv.Itoa(len(listed)), address)
			require.ElementsMatch(t, expected, listed, address)
		}
	}
}

func TestADayStartsWhenItsDateDoes(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for query, want := range map[string][2]string{
		"zone=America/New_York&from=2026-11-01&to=2026-11-01": {"2026-11-01T04:00:00Z", "2026-11-02T05:00:00Z"},
		// Havana has no midnight in March, and two in November.
		"zone=America/Havana&from=2026-03-08&to=2026-03-08": {"2026-03-08T05:00:00Z", "2026-03-09T04:00:00Z"},
		"zone=America/Havana&from=2026-11-01&to=2026-11-01": {"2026-11-01T04:00:00Z", "2026-11-02T05:00:00Z"},
	} {
		report, err := app.Stats.Resolution(t.Context(), period(t, app, query))
		require.NoError(t, err)
		require.Equal(t, want, [2]string{report.Closed.Query().Get("from"), report.Closed.Query().Get("before")}, query)
	}
}

func closings(t *testing.T, app *apptest.App) map[string][]string {
	report, err := app.Stats.Resolution(t.Context(), period(t, app, ""))
	require.NoError(t, err)
	page, err := app.Stats.List(t.Context(), report.Closed.Selection, "")
	require.NoError(t, err)
	endings := map[string][]string{}
	for _, entry := range page.Entries {
		endings[entry.Key] = append(endings[entry.Key], strings.TrimSpace(entry.Ending+" "+entry.Agent+" "+entry.Strategy))
	}
	return endings
}

func TestWhatTheInboxRecoversAloneIsByItself(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Config(`destinations: {jobs: {lookup: {automatic: true}, retry: {automatic: true}}}`))
	app.Provider.DropNextReply()
	app.Send(apptest.Job("lost-reply"))
	app.Provider.DropNextRequest()
	app.Send(apptest.Job("lost-request"))
	app.Advance(10 * time.Minute)

	require.Equal(t, map[string][]string{"lost-reply": {"found itself"}, "lost-request": {"retried itself"}}, closings(t, app))
}

func TestRepairsLinksCompensationsAndWrongResultsHaveTheirOwnEndings(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	must := func(_ *inbox.Case, err error) { t.Helper(); require.NoError(t, err) }
	approve := func(o apptest.Operation) {
		must(app.Inbox.Approve(t.Context(), o.Proposal().ID, app.Approver.Actor()))
		app.Advance(time.Minute)
	}
	broken := apptest.Job("broken")
	whole := string(broken.Payload)
	broken.Payload = []byte(`{"reference": "broken"}`)
	repaired := app.Send(broken)
	must(app.Inbox.Revise(t.Context(), repaired.By(app.Support), decide.Edit{Payload: whole, Send: true}, "The site was missing."))
	approve(repaired)

	undone := app.Send(apptest.Job("undone"))
	must(app.Inbox.Compensate(t.Context(), undone.By(app.Support), "cancel", "", "Not wanted."))
	approve(undone)

	wrong := app.Send(apptest.Job("wrong"))
	must(app.Inbox.Reopen(t.Context(), wrong.By(app.Approver), "The wrong site."))
	must(app.Inbox.Exclude(t.Context(), wrong.By(app.Approver), rules.Accepted, "It will do."))

	app.Provider.DropNextRequest()
	linked := app.SendRefund("linked", 3000)
	byHand, err := app.Provider.RefundByHand(apptest.Charge, 3000)
	require.NoError(t, err)
	must(app.Inbox.Check(t.Context(), linked.By(app.Support)))
	must(app.Inbox.Link(t.Context(), linked.By(app.Support), byHand.ID))
	app.Skip(5 * time.Minute)
	must(app.Inbox.Check(t.Context(), linked.By(app.Support)))
	linked.Is(rules.Resolved, rules.Applied)

	require.Subset(t, closings(t, app), map[string][]string{
		"broken": {"repaired person"}, "linked": {"by_hand person"},
		"undone": {"compensated person"}, "wrong": {"excluded person accept"},
	})
}

func TestPagesAndTheExportHoldEachEntryOnce(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	fill(t, app, 3000)
	age, err := app.Stats.Age(t.Context(), period(t, app, ""))
	require.NoError(t, err)
	resolution, err := app.Stats.Resolution(t.Context(), period(t, app, "from=2026-11-25"))
	require.NoError(t, err)

	for _, count := range []stats.Count{age.Backlog.Count, resolution.Closed.Count} {
		require.Greater(t, count.N, int64(stats.PageSize))
		seen := map[string]bool{}
		for page := (stats.Page{}); len(seen) == 0 || page.Next != ""; {
			page, err = app.Stats.List(t.Context(), count.Selection, page.Next)
			require.NoError(t, err)
			require.NotEmpty(t, page.Entries)
			for _, entry := range page.Entries {
				require.False(t, seen[entry.Key])
				seen[entry.Key] = true
			}
		}
		require.Len(t, seen, int(count.N))
		var file strings.Builder
		require.NoError(t, app.Stats.Export(t.Context(), app.Manager.Actor(), count.Selection, time.UTC, &file))
		require.Equal(t, int(count.N)+1, strings.Count(file.String(), "\n"))
	}
}

func TestAReportedSuccessIsNoRecovery(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	job := apptest.Job("reported")
	made, err := app.Provider.RecordByHand(sandbox.Jobs, string(job.Payload))
	require.NoError(t, err)
	reported := app.Report(job, inbox.ReportedAttempt{Status: 201, Body: fmt.Appendf(nil, `{"id": %q, "state": "scheduled"}`, made.ID)})
	app.Skip(5 * time.Minute)
	_, err = app.Inbox.Check(t.Context(), reported.By(app.Support))
	require.NoError(t, err)

	report, err := app.Stats.Resolution(t.Context(), period(t, app, ""))
	require.NoError(t, err)
	require.Equal(t, []int64{0, 0}, []int64{report.Failed.N, report.Spared.N})
	require.Equal(t, map[string][]string{"reported": {"first_time itself"}}, closings(t, app))
}
