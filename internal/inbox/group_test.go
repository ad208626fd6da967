package inbox_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// Without a first check, a send's first change is the one that commits its attempt.
var withoutFirstChecks = apptest.Config("destinations: {jobs: {lookup: false}, stripe: {lookup: false}}")

// gathering is sends that have been decided, and wait to be one group behind a commit that is held.
type gathering struct {
	app      *apptest.App
	release  func()
	callers  sync.WaitGroup
	answered atomic.Int32
	failures sync.Map
}

func gatherCrowd(t *testing.T, app *apptest.App, submissions ...inbox.Submission) *gathering {
	t.Helper()
	c := &gathering{app: app, release: app.HoldCommits()}
	c.callers.Go(func() {
		_, _, _ = app.Inbox.Report(t.Context(), app.Token.Token, inbox.Report{Submission: apptest.Job("ahead")})
	})
	app.Await(func() bool { return app.Blocked() == 1 })
	for index, submission := range submissions {
		c.callers.Go(func() {
			defer c.answered.Add(1)
			if _, err := app.Inbox.Send(t.Context(), app.Token.Token, submission, false); err != nil {
				c.failures.Store(submission.Key, err)
			}
		})
		app.Await(func() bool { return app.Inbox.AwaitingGroup() == index+1 })
	}
	return c
}

// finish returns the keys of the sends that failed.
func (c *gathering) finish() (failed []string) {
	c.release()
	c.callers.Wait()
	for key := range c.failures.Range {
		failed = append(failed, key.(string))
	}
	return failed
}

func someJobs(count int) (submissions []inbox.Submission) {
	for number := range count {
		submissions = append(submissions, apptest.Job(fmt.Sprint("job-", number)))
	}
	return submissions
}

// transactionsOfAttempts counts those that committed an attempt of the inbox's.
func transactionsOfAttempts(t *testing.T, app *apptest.App) (count int) {
	t.Helper()
	require.NoError(t, app.DB.Raw("SELECT count(DISTINCT xmin::text) FROM events WHERE sentence::text LIKE '%attempt:sent%'").Scan(&count).Error)
	return count
}

func TestSendsThatWaitTogetherAreCommittedTogether(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, withoutFirstChecks)

	require.Empty(t, gatherCrowd(t, app, someJobs(8)...).finish())

	assert.Equal(t, 1, transactionsOfAttempts(t, app))
	assert.Len(t, app.Provider.Records(sandbox.Jobs), 8)
	for _, job := range someJobs(8) {
		app.Operation(job.Key).Is(rules.Resolved, rules.Applied)
	}
}

func TestOneBadOperationInAGroupFailsAlone(t *testing.T) {
	t.Parallel()
	for when, refusal := range map[string]string{
		"as it is written": "ALTER TABLE operations ADD CHECK (key <> 'job-3')",
		"at the commit": `CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON operations DEFERRABLE INITIALLY DEFERRED
			FOR EACH ROW WHEN (NEW.key = 'job-3') EXECUTE FUNCTION refuse_change()`,
	} {
		t.Run(when, func(t *testing.T) {
			t.Parallel()
			app := apptest.New(t, withoutFirstChecks)
			require.NoError(t, app.DB.Exec(refusal).Error)

			require.Equal(t, []string{"job-3"}, gatherCrowd(t, app, someJobs(8)...).finish())

			assert.Len(t, app.Provider.Writes(), 7)
			assert.Len(t, app.Provider.Records(sandbox.Jobs), 7)
			for _, job := range someJobs(8) {
				if job.Key != "job-3" {
					app.Operation(job.Key).Is(rules.Resolved, rules.Applied)
				}
			}
			_, err := models.OperationByKey(app.DB, "job-3")
			assert.ErrorIs(t, err, models.ErrNotFound)
		})
	}
}

func TestNoCallIsMadeAndNoCallerAnsweredBeforeItsOwnCommit(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, withoutFirstChecks)
	require.NoError(t, app.DB.Exec(`
		CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0 AS $$ BEGIN
			PERFORM pg_advisory_xact_lock_shared(8, CASE NEW.kind WHEN 'attempt' THEN 1 ELSE 2 END);
			RETURN NULL;
		END $$;
		CREATE CONSTRAINT TRIGGER hold AFTER INSERT ON events DEFERRABLE INITIALLY DEFERRED
			FOR EACH ROW WHEN (NEW.kind IN ('attempt', 'reply') AND NEW.actor_id IS NULL AND NEW.state_after <> 'in_review') EXECUTE FUNCTION hold()`).Error)
	holder, err := app.DB.DB()
	require.NoError(t, err)
	conn, err := holder.Conn(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	run := func(statement string) {
		_, err := conn.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
	awaitHeld := func(lock int) {
		app.Await(func() (held bool) {
			assert.NoError(t, app.DB.Raw(`SELECT EXISTS (SELECT FROM pg_locks JOIN pg_database ON oid = database
				WHERE datname = current_database() AND classid = 8 AND objid = ? AND NOT granted)`, lock).Scan(&held).Error)
			return held
		})
	}
	run("SELECT pg_advisory_lock(8, 1), pg_advisory_lock(8, 2)")
	sends := gatherCrowd(t, app, someJobs(8)...)

	sends.release()
	awaitHeld(1)
	assert.Empty(t, app.Provider.Requests(), "the attempts are written, and not committed")
	assert.Zero(t, sends.answered.Load())

	run("SELECT pg_advisory_unlock(8, 1)")
	awaitHeld(2)
	app.Await(func() bool { return len(app.Provider.Records(sandbox.Jobs)) == 8 })
	assert.Zero(t, sends.answered.Load(), "the replies are written, and not committed")

	run("SELECT pg_advisory_unlock(8, 2)")
	assert.Empty(t, sends.finish())
	assert.Len(t, app.Provider.Writes(), 8)
}

func TestNoCallFollowsAGroupWhoseCommitIsInDoubt(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, withoutFirstChecks)
	require.NoError(t, app.DB.Exec(`
		CREATE FUNCTION vanish() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60);
			RETURN NULL;
		END $$;
		CREATE CONSTRAINT TRIGGER vanish AFTER INSERT ON operations DEFERRABLE INITIALLY DEFERRED
			FOR EACH ROW WHEN (NEW.key = 'job-2') EXECUTE FUNCTION vanish()`).Error)

	assert.Len(t, gatherCrowd(t, app, someJobs(4)...).finish(), 4)

	assert.Empty(t, app.Provider.Requests())
	app.Send(apptest.Job("job-0")).Is(rules.Resolved, rules.Applied)
}

func TestSendsThatShareAKeyOrAPaymentSeeEachOther(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, withoutFirstChecks)
	first, rerun := apptest.Refund("refund", 3000), apptest.Refund("rerun", 3000)
	first.Request.ID, rerun.Request.ID = "request-1", "request-1"

	require.Empty(t, gatherCrowd(t, app, first, rerun, apptest.Job("job"), apptest.Job("job")).finish())

	assert.Len(t, app.Provider.Refunds(), 1)
	assert.True(t, app.Operation("rerun").Row().Held)
	assert.Len(t, app.Provider.Writes(), 2)
}

// Each of these happens after the send was decided, and before its group has its locks.
func TestWhatHasHappenedSinceAGuessCounts(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		meanwhile string
		check     func(*testing.T, *apptest.App, models.Operation)
	}{
		"a pause": {
			`INSERT INTO pauses (scope, name, paused_at, paused_by, reason, resumed_by, resume_reason) VALUES ('destination', 'jobs', '2026-01-01', '', 'An outage', '', '')`,
			func(t *testing.T, app *apptest.App, job models.Operation) {
				assert.Equal(t, rules.Queued, job.State)
				assert.Empty(t, app.Provider.Writes())
			},
		},
		"an owner's absence": {
			`UPDATE users SET away_until = '2100-01-01' WHERE email = 'support@example.com'`,
			func(t *testing.T, app *apptest.App, job models.Operation) {
				assert.Equal(t, &app.Support2.ID, job.OwnerID)
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app, job := apptest.New(t, withoutFirstChecks), apptest.Job("job")
			job.Workflow.Name = "support-refunds"
			sends := gatherCrowd(t, app, job)

			require.NoError(t, app.DB.Exec(test.meanwhile).Error)

			require.Empty(t, sends.finish())
			test.check(t, app, app.Operation("job").Row())
		})
	}
}

func TestAWaitForAGroupDoesNotUseUpAnAttemptsTime(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, withoutFirstChecks)
	sends := gatherCrowd(t, app, apptest.Job("job"))

	app.Skip(time.Hour)

	require.Empty(t, sends.finish())
	app.Operation("job").Is(rules.Resolved, rules.Applied)
}

func TestAChangeDuringACallIsNotOverwrittenByItsResult(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, withoutFirstChecks)
	// Unlike a note, this adds no event.
	app.Provider.OnApplied(func(sandbox.Request, string) {
		assert.NoError(t, app.DB.Exec("UPDATE operations SET escalated_to = 'lead@example.com'").Error)
	})

	assert.Equal(t, "lead@example.com", app.Send(apptest.Job("job")).Row().EscalatedTo)
}

func TestRepeatsOfAKeyMakeNoOwnerMissATurn(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	owned := map[rules.UserID]int{}
	for _, job := range someJobs(6) {
		job.Workflow.Name = "support-refunds"
		app.Report(job)
		owned[*app.Report(job).Row().OwnerID]++
	}

	assert.Equal(t, map[rules.UserID]int{app.Support.ID: 3, app.Support2.ID: 3}, owned)
}

func TestTimesAndTextAreSavedAsTheyCame(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for index, at := range []time.Time{time.Date(4, 2, 29, 1, 2, 3, 4000, time.UTC), time.Date(2026, 1, 2, 3, 4, 5, 999999000, time.FixedZone("", 3600))} {
		job := apptest.Job(fmt.Sprint("job-", index))
		job.Title, job.Request.ReceivedAt = `"null" \u0041 \x41 {a,b} </script> 王伟 😀`, at

		row := app.Report(job).Row()

		assert.Equal(t, job.Title, row.Title)
		assert.Equal(t, at.UTC(), row.ReceivedAt)
	}
}
