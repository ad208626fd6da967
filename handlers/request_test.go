package handlers_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm/logger"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestStepsThatArriveBackwardsWaitVisiblyAndGoOutInOrder(t *testing.T) {
	t.Parallel()
	lead := newLeadIntake(t)
	lead.email()
	lead.task()
	lead.Advance(23 * time.Hour)

	require.Empty(t, lead.Provider.Writes())
	require.Equal(t, "contacttaskemail", lead.page().Text("#steps .step-name"))
	require.Contains(t, lead.page().Text("#restart"), "“contact” has not reached the inbox")
	require.Contains(t, lead.As(lead.Support).Open(lead.Operation("email")).Text("#request-steps"), "contact (not arrived)")
	require.Equal(t, "after", lead.post("send", stepBody("lead-7", "contact", "contacts", "email")).Field("field"))

	lead.contact()
	lead.Advance(time.Hour)
	var paths []string
	for _, write := range lead.Provider.Writes() {
		paths = append(paths, write.Path)
	}
	require.Equal(t, []string{"/v1/contacts", "/v1/tasks", "/v1/emails"}, paths)
}

func TestAStepWhoseEarlierStepNeverArrivesGoesToAPersonAtItsDeadline(t *testing.T) {
	t.Parallel()
	lead := newLeadIntake(t)
	lead.task()
	task := lead.Operation("task")
	lead.Advance(24*time.Hour - time.Second)
	task.Is(rules.Queued, rules.NotSent)

	lead.Advance(time.Second)
	task.Is(rules.InReview, rules.NotSent)
	require.Contains(t, lead.As(lead.Support).Open(task).Text("#question"), "contact has not arrived")

	lead.contact()
	lead.Advance(time.Hour)
	require.Empty(t, lead.Provider.Records(sandbox.Tasks), "a person was asked, so a person sends it")
	lead.As(lead.Support).Do(task, rules.ActionRetry, nil)
	require.Len(t, lead.Provider.Records(sandbox.Tasks), 1)
}

func TestAReportedSuccessIsNotAVerifiedStep(t *testing.T) {
	t.Parallel()
	lead := newLeadIntake(t, apptest.Config("destinations: {tasks: {lookup: null}}"))
	lead.contact()
	report := stepBody("lead-7", "task", "tasks", "contact")
	report["complete"], report["attempts"] = true, []map[string]any{{"status": 201, "body": `{"id": "task_9"}`}}
	require.Equal(t, "resolved", lead.post("report", report).Field("state"))

	require.Equal(t, "Last verified step: contact", lead.page().Text("#last-verified"))
	require.Contains(t, lead.page().Text("#restart"), "“task” rests on the workflow's word alone")
}

func TestAStoppedRequestOffersCompensationsLatestFirstAndUndoesNothingByItself(t *testing.T) {
	t.Parallel()
	lead := newLeadIntake(t)
	lead.contact()
	lead.task()
	lead.Provider.FailNext(sandbox.Invalid("No such mailbox"))
	lead.email()
	require.Contains(t, lead.page().Text("#restart"), "At “email”")
	require.Zero(t, lead.page().Find("#compensations").Length())
	support := lead.As(lead.Support)
	support.Do(lead.Operation("email"), rules.ActionExclude, excludeAs(rules.Withdrawn))
	lead.Advance(time.Hour)
	require.Equal(t, "taskcontact", lead.page().Text("#compensations h3"))

	confirmation := support.Get(linkIn(lead.page(), "#compensations a:contains('Remove from tasks')"))
	form := url.Values{"version": {confirmation.Version()}, "reason": {"Withdrawn"}}
	form.Set("compensation", confirmation.Find("input[name=compensation][checked]").AttrOr("value", ""))
	support.Post(confirmation.Find("main form").AttrOr("action", ""), form)
	proposal := lead.Operation("task").Proposal()
	require.Equal(t, proposal.Path(), linkIn(lead.page(), "#compensations a:contains('Remove from tasks')"))
	require.False(t, lead.Provider.Records(sandbox.Tasks)[0].Deleted)

	lead.As(lead.Approver).Approve(proposal)
	lead.Advance(time.Hour)
	require.True(t, lead.Provider.Records(sandbox.Tasks)[0].Deleted)
	require.False(t, lead.Provider.Records(sandbox.Contacts)[0].Deleted)
	require.Contains(t, lead.page().Text("#compensations li:contains('Remove from tasks')"), "Done")
	require.Equal(t, "✓✕✕", lead.page().Text("#steps .step-mark"))
}

func TestAStepGoesToReviewWhenTheOneBeforeItIsDeclined(t *testing.T) {
	t.Parallel()
	lead := newLeadIntake(t)
	lead.task()
	declined := stepBody("lead-7", "contact", "contacts")
	declined["decision"] = map[string]bool{"eligible": false}
	lead.post("send", declined)
	lead.Advance(time.Hour)

	lead.Operation("task").Is(rules.InReview, rules.NotSent)
	require.Empty(t, lead.Provider.Writes())
	require.Contains(t, lead.page().Text("#restart"), "was declined")
}

func TestAnyRequestIDHasAPageAndWorkflowsThatShareOneAreToldApart(t *testing.T) {
	t.Parallel()
	lead := newLeadIntake(t)
	support := lead.As(lead.Support)
	for i, id := range []string{"..", "a/b?c=d&e#f;g", "100% +<b>é"} {
		other := stepBody(id, fmt.Sprint("other", i), "tasks")
		other["workflow"] = map[string]string{"name": "billing & more"}
		lead.post("send", stepBody(id, fmt.Sprint("own", i), "contacts"))
		lead.post("send", other)

		page := support.Get(linkIn(support.Open(lead.Operation(fmt.Sprint("own", i))), "#request-steps .card-header a"))
		require.Equal(t, "Request "+id, page.Text("h1"))
		narrowed := support.Get(linkIn(page, "#workflows a:contains('billing')"))
		require.Equal(t, fmt.Sprint("other", i), narrowed.Text("#steps .step-name"))
		require.Contains(t, support.Get(linkIn(narrowed, "#record-link")).Text(".page-header"), id)
	}
	for _, query := range []string{"", "?id=none", "?id=%00", "?id=%ff", "?id=7402"} {
		require.Equal(t, http.StatusNotFound, support.Get("/requests"+query).Status, query)
	}
}

type queryCounter struct {
	logger.Interface
	count atomic.Int64
}

func (q *queryCounter) Trace(context.Context, time.Time, func() (string, int64), error) {
	q.count.Add(1)
}

func TestARequestOfAHundredStepsTakesNoMoreQueriesThanOneOfTwo(t *testing.T) {
	t.Parallel()
	lead := newLeadIntake(t)
	counter, support := &queryCounter{Interface: logger.Discard}, lead.As(lead.Support)
	lead.DB.Logger = counter
	queries := func(request string, steps int) (counts []int64) {
		var after []string
		for i := range steps {
			key := fmt.Sprint(request, i)
			require.Equal(t, http.StatusOK, lead.post("send", stepBody(request, key, "tasks", after...)).Status)
			after = []string{key}
		}
		require.Equal(t, steps, support.Get("/requests?id="+request).Find("#steps li").Length())
		last := lead.Operation(after[0])
		require.Equal(t, min(steps, 7), support.Open(last).Find("#request-steps li").Length())
		for _, path := range []string{"/requests?id=" + request, "/requests/record?id=" + request, last.Path()} {
			counter.count.Store(0)
			support.Get(path)
			counts = append(counts, counter.count.Load())
		}
		return counts
	}

	few := queries("short", 2)
	require.Positive(t, few[0])
	require.Equal(t, few, queries("long", 100))
}

func TestAReopenedStepWaitsUntilItsNewDeadline(t *testing.T) {
	t.Parallel()
	lead := newLeadIntake(t)
	lead.task()
	task := lead.Operation("task")
	lead.Advance(25 * time.Hour)
	_, err := lead.Inbox.Exclude(t.Context(), task.By(lead.Support), rules.Withdrawn, "Not wanted")
	require.NoError(t, err)

	reopened, err := lead.Inbox.Reopen(t.Context(), task.By(lead.Support), "Wanted after all")
	require.NoError(t, err)
	require.Equal(t, rules.Queued, reopened.State, "the queue shows what the page will")
	task.Is(rules.Queued, rules.NotSent)

	lead.Advance(24 * time.Hour)
	task.Is(rules.InReview, rules.NotSent)
}

func TestTheQueueShowsAStepAsWaitingOnceItsLateEarlierStepArrives(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	job := apptest.Job("job")
	job.After = []string{"refund"}
	later := app.Send(job)
	app.Advance(25 * time.Hour)
	later.Is(rules.InReview, rules.NotSent)

	app.Report(apptest.Refund("refund", 3000), inbox.ReportedAttempt{Error: "timeout"})
	app.Work()

	later.Is(rules.Queued, rules.NotSent)
}
