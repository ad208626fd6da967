package inbox_test

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// longWait only ends a test that has failed.
const longWait = time.Minute

func (d desk) count(query string, values ...any) (count int) {
	d.t.Helper()
	assert.NoError(d.t, d.DB.Raw(query, values...).Scan(&count).Error)
	return count
}

func (d desk) until(holds func() bool) {
	d.t.Helper()
	require.Eventually(d.t, holds, longWait, 10*time.Millisecond)
}

// backlog is reported timeouts whose checks are due, at a provider that answers only when told to.
// River runs the jobs, and the inbox's clock stands still, so no wait for room runs out.
type backlog struct {
	desk
	calls chan heldCall
	// answerAll ends every call, now and later.
	answerAll context.CancelFunc
}

type heldCall struct {
	sandbox.Request
	*sandbox.Hang
}

func openBacklog(t *testing.T, size int, settings string) backlog {
	t.Helper()
	b := backlog{desk: open(t, apptest.Jobs("timeout: 10m, lookup: {automatic: true}"), apptest.Jobs(settings)), calls: make(chan heldCall, 10*size)}
	b.Skip(time.Since(b.Now()) - time.Hour)
	for n := range size {
		// A reference without letters is sought in one form, so a check is one request.
		b.Report(apptest.Job(fmt.Sprint(1000+n)), timedOut)
	}
	b.Skip(15 * time.Minute)
	var answering context.Context
	answering, b.answerAll = context.WithCancel(t.Context())
	b.Provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
		hang := sandbox.NewHang()
		context.AfterFunc(answering, hang.Release)
		b.calls <- heldCall{request, hang}
		return sandbox.HangBeforeApplying(hang)
	})
	return b
}

func (b backlog) start() {
	queue := b.Queue
	queue.SleepBySkipping(nil)
	require.NoError(b.t, queue.Start(b.t.Context()))
	b.t.Cleanup(func() { require.NoError(b.t, queue.Stop(context.Background())) })
}

func (b backlog) nextCall() heldCall {
	b.t.Helper()
	b.until(func() bool { return len(b.calls) > 0 })
	return <-b.calls
}

func (b backlog) jobsIn(state string) int {
	return b.count("SELECT count(*) FROM river_job WHERE kind = 'advance' AND CAST(state AS text) = ?", state)
}

// shares are what the replicas have told each other.
func (b backlog) shares() (shares map[string]models.Share) {
	encoded := "{}"
	assert.NoError(b.t, b.DB.Raw("SELECT shares FROM usages").Scan(&encoded).Error)
	assert.NoError(b.t, json.Unmarshal([]byte(encoded), &shares))
	return shares
}

func (b backlog) waiting() (count int) {
	for _, share := range b.shares() {
		count += share.Waiting
	}
	return count
}

func (b backlog) checked() int {
	return b.count("SELECT count(DISTINCT operation_id) FROM events WHERE kind = ?", models.EventCheck)
}

func TestABacklogIsAsWideAsItsLimitsAndNoWider(t *testing.T) {
	const size = 70
	for name, test := range map[string]struct {
		settings               string
		replicas, calls, ready int
	}{
		"no limits":    {"", 1, 16, 0},
		"concurrency":  {"limits: {concurrency: 50}", 1, 50, 5},
		"two replicas": {"limits: {concurrency: 30}", 2, 30, 36},
		"rate":         {"limits: {rate: 12}", 1, 12, 48},
		"rate on two":  {"limits: {rate: 12}", 2, 12, 58},
	} {
		t.Run(name, func(t *testing.T) {
			b := openBacklog(t, size, test.settings)
			for range test.replicas {
				b.Restart()
				b.start()
			}

			b.until(func() bool {
				return len(b.calls) >= test.calls && b.jobsIn("running") >= test.calls+test.ready && b.waiting() >= test.ready
			})

			require.Contains(t, b.As(b.Support).Get("/").Text("main"), "Field service", "no call or wait holds a connection")
			require.Len(t, b.calls, test.calls)
			require.Equal(t, test.calls+test.ready, b.jobsIn("running"))
		})
	}
}

func TestWaitingInLineCostsNoJob(t *testing.T) {
	const size = 30
	b := openBacklog(t, size, "limits: {concurrency: 3}")
	b.answerAll()
	b.start()
	b.Restart()
	b.start()

	b.until(func() bool { return b.checked() == size })

	require.Len(t, b.calls, size)
	require.LessOrEqual(t, b.count("SELECT count(*) FROM river_job WHERE kind = 'advance' AND scheduled_at < ?", b.Now().Add(2*time.Second)), size)
}

func TestWhatSomebodyWaitsForTakesTheNextPlace(t *testing.T) {
	const size, backlogsRank = 12, 3
	asks := map[string]func(backlog) error{
		"a send in the background": func(b backlog) error {
			_, err := b.Inbox.Send(b.t.Context(), b.Token.Token, apptest.Job("wanted"), true)
			return err
		},
		"a send": func(b backlog) error {
			_, err := b.send(apptest.Job("wanted"))
			return err
		},
		"a claim": func(b backlog) error {
			_, err := b.Inbox.Claim(b.t.Context(), b.Token.Token, apptest.Job("wanted"))
			return err
		},
		"a person's check": func(b backlog) error {
			_, err := b.Inbox.Check(b.t.Context(), b.Report(apptest.Job("wanted"), timedOut).By(b.Support))
			return err
		},
	}
	for name, ask := range asks {
		for where, elsewhere := range map[string]bool{"here": false, "on another replica": true} {
			t.Run(name+" "+where, func(t *testing.T) {
				b := openBacklog(t, size, "limits: {concurrency: 2}")
				b.start()
				first, _ := b.nextCall(), b.nextCall()
				if elsewhere {
					b.Restart()
					b.Queue.SleepBySkipping(nil)
				}
				var asking sync.WaitGroup
				defer asking.Wait()
				defer b.answerAll()

				asking.Go(func() { assert.NoError(t, ask(b)) })
				b.until(func() bool {
					for _, share := range b.shares() {
						if share.Waiting > 0 && share.Rank < backlogsRank {
							return true
						}
					}
					return false
				})
				first.Release()

				require.Equal(t, "reference=wanted", b.nextCall().RawQuery)
			})
		}
	}
}

func TestAQueuedSendNeedsNoWorkerOfABacklog(t *testing.T) {
	b := openBacklog(t, 20, "")
	b.start()
	for range 16 {
		b.nextCall()
	}

	b.must(b.Inbox.Send(t.Context(), b.Token.Token, apptest.Job("wanted"), true))

	require.Equal(t, "reference=wanted", b.nextCall().RawQuery)
}

func TestARetryAfterStopsThoseWhoWaitInLine(t *testing.T) {
	const size = 20
	b := openBacklog(t, size, "limits: {concurrency: 1}")
	hang := sandbox.NewHang()
	b.Provider.FailNextLookups(sandbox.RateLimited(time.Minute).And(sandbox.HangBeforeApplying(hang)))
	b.start()
	b.until(func() bool { return b.waiting() == 1 })

	hang.Release()
	b.until(func() bool { return b.jobsIn("completed") >= 2 && b.jobsIn("running") == 2 })

	require.Len(t, b.Provider.Requests(), 1)
	require.Equal(t, 2, b.jobsIn("completed"), "the rest keep their jobs and their order")
}

func TestAPageSaysWhenItsTurnWillCome(t *testing.T) {
	b := openBacklog(t, 25, "")
	plan := func(key string) string { return b.As(b.Support).Open(b.Operation(key)).Text("#plan") }
	require.Contains(t, plan("1000"), "by itself now.")
	require.Contains(t, plan("1024"), "by itself when its turn comes. It is number 25 in line.")
	require.NotContains(t, plan("1024"), "pace", "nothing shows yet how fast the line moves")

	require.NoError(t, b.DB.Exec(`UPDATE river_job SET state = 'completed', finalized_at = ?
		WHERE id IN (SELECT id FROM river_job ORDER BY scheduled_at, id LIMIT 4)`, b.Now()).Error)

	require.Contains(t, plan("1024"), "It is number 21 in line. At the present pace, that is in 5 min")
}

func TestAPageCountsTheSendsThatGoAheadAndTheJobsThatWaitForRoom(t *testing.T) {
	b := openBacklog(t, 5, "limits: {rate: 20}")
	plan := func(key string) string { return b.As(b.Support).Open(b.Operation(key)).Text("#plan") }
	require.NoError(t, b.DB.Exec("UPDATE river_job SET state = 'running' WHERE id IN (SELECT id FROM river_job ORDER BY scheduled_at, id LIMIT 3)").Error)
	require.Contains(t, plan("1002"), "by itself now.")
	require.Contains(t, plan("1004"), "It is number 5 in line.")

	for _, job := range someJobs(10) {
		_, err := b.Inbox.Send(t.Context(), b.Token.Token, job, true)
		require.NoError(t, err)
	}

	require.Contains(t, plan("1002"), "It is number 13 in line.")
	require.Contains(t, plan("1004"), "It is number 15 in line.")
	require.Contains(t, plan("job-3"), "It is number 4 in line.")
}

func TestTheSweepAddsNoJobToALaneThatIsBehind(t *testing.T) {
	const size = 5
	b := openBacklog(t, size, "")
	b.answerAll()
	require.NoError(t, b.DB.Exec("UPDATE river_job SET state = 'running' WHERE id = (SELECT min(id) FROM river_job)").Error)

	require.NoError(t, b.Queue.RunNow(t.Context(), jobs.Sweep{}))

	require.Equal(t, size, b.count("SELECT count(*) FROM river_job"))
	b.Operation("1000").Is(rules.Checking, rules.Unknown)
}
