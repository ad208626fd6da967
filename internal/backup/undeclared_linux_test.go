package backup_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/platform/postgres"
	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// Tags have no key and no lookup, so nothing but the inbox's memory keeps one from being made twice.
func tags(app *apptest.App) int { return len(app.Provider.Records(sandbox.Tags)) }

func postTag(app *apptest.App, route, key string) apptest.Reply {
	return app.Token.Post("/api/v1/operations/"+route, `{"key": "`+key+`", "destination": "tags", "payload": {"reference": "`+key+`"}}`)
}

func answer(app *apptest.App, choice string) apptest.Page {
	admin := app.As(app.Admin)
	suspicion := admin.Get("/restore").Find("input[name=suspicion]").AttrOr("value", "")
	return admin.Post("/restore/"+choice, url.Values{"suspicion": {suspicion}})
}

func banner(app *apptest.App) string { return app.As(app.Support).Get("/").Text("#suspected") }

func restoreLog(t *testing.T, app *apptest.App) (log []string) {
	require.NoError(t, app.DB.Raw("SELECT actor || ': ' || action FROM audit_events WHERE action LIKE 'restore%' ORDER BY id").Scan(&log).Error)
	return log
}

// reload is pg_dump and pg_restore into a new database of the same server.
func (c *cluster) reload(name string) {
	c.psql("CREATE DATABASE " + name + " OWNER inbox")
	c.run(program(c.t, "pg_dump"), "--format=custom", "--file=dump", "--no-sync", address("inbox", "inbox", c.daemon))
	c.run(program(c.t, "pg_restore"), "--dbname", address("inbox", name, c.daemon), "dump")
}

// pair is a primary and its standby, with a replica that turns to whichever takes writes.
func pair(t *testing.T) (primary, standby *cluster, database *postgres.Database, app *apptest.App) {
	primary = newCluster(t)
	standby = primary.standby()
	database = pgtest.Open(t, address("inbox", "inbox", primary.daemon, standby.daemon)+"&target_session_attrs=read-write")
	app = apptest.NewOn(t, database)
	app.Join()
	return primary, standby, database, app
}

func TestAReloadedDumpSendsNothingUntilAnAdminSaysWhetherDataWasLost(t *testing.T) {
	t.Parallel()
	server := newCluster(t)
	app := apptest.NewOn(t, pgtest.Open(t, address("inbox", "inbox", server.daemon)))
	app.Join()
	app.Leave()
	server.reload("stale")
	app.Restart()
	app.Join()
	app.Send(tag("forgotten"))
	app.Leave()
	server.reload("whole")

	app.StartOn(pgtest.Open(t, address("inbox", "stale", server.daemon)))
	require.Equal(t, "paused", postTag(app, "send", "forgotten").Field("code"))
	require.Equal(t, "paused", postTag(app, "claim", "claimed").Field("code"))
	require.Contains(t, postTag(app, "send", "forgotten").Field("detail"), "the database may have lost that record")
	require.Equal(t, "unknown", postTag(app, "send", "forgotten").Field("operation.outcome"))
	app.Advance(settled)
	app.Operation("forgotten").Is(rules.Queued, rules.NotSent)
	require.Equal(t, http.StatusOK, app.Token.Get("/healthz").Status)
	replicas, err := models.Replicas(app.DB)
	require.NoError(t, err)
	require.Contains(t, banner(app), "Its last saved change was on "+replicas[1].SeenAt.Format(models.TimeLayout))
	require.Equal(t, http.StatusConflict, app.As(app.Admin).Post("/restore/nothing-lost", url.Values{"suspicion": {"another"}}).Status)

	answer(app, "lost")
	app.Work()
	resume(t, app, "tags")
	end(t, app)
	app.Advance(settled)
	app.Operation("forgotten").Is(rules.InReview, rules.Unknown)
	require.Equal(t, 1, tags(app), "what came while the question was open is covered")
	require.Empty(t, banner(app))

	app.StartOn(pgtest.Open(t, address("inbox", "whole", server.daemon)))
	waiting := app.Send(tag("new"))
	app.Work()
	require.Equal(t, 1, tags(app))
	require.Contains(t, answer(app, "nothing-lost").Flash(), "Sending goes on")
	app.Advance(time.Minute)
	waiting.Is(rules.Resolved, rules.Applied)
	require.Equal(t, 2, tags(app))
	require.Equal(t, []string{"the inbox: restore_suspected", "admin@example.com: restore_ruled_out"}, restoreLog(t, app))
}

func TestWhereTheTimelineCannotBeReadEveryStartOfTheServerIsAChange(t *testing.T) {
	t.Parallel()
	primary := newCluster(t)
	primary.psqlIn("inbox", "REVOKE EXECUTE ON FUNCTION pg_walfile_name FROM PUBLIC")
	database := pgtest.Open(t, address("inbox", "inbox", primary.daemon))
	app := apptest.NewOn(t, database)
	app.Join()

	primary.shutDown()
	primary.start()
	database.Pool.Reset()
	app.Beat()
	app.Beat()
	require.Equal(t, []string{"the inbox: restore_suspected", "the inbox: restore_ruled_out"}, restoreLog(t, app), "a replica ran through it")

	lagging := primary.copy("--write-recovery-conf")
	app.Send(tag("forgotten"))
	app.Leave()
	primary.crash()
	lagging.start()
	lagging.promote()
	app.StartOn(pgtest.Open(t, address("inbox", "inbox", lagging.daemon)))
	require.Equal(t, "paused", postTag(app, "send", "forgotten").Field("code"))
	require.Equal(t, 1, tags(app))
}

func TestACleanFailoverNeedsNobody(t *testing.T) {
	t.Parallel()
	primary, standby, database, app := pair(t)
	other := app.Beside()
	app.Send(tag("first"))
	other.Send(tag("second"))

	primary.shutDown()
	standby.promote()
	database.Pool.Reset()

	waiting := app.Send(tag("third"))
	app.Beat()
	app.Work()
	require.Equal(t, 2, tags(app), "the other replica has yet to find its last commit")
	other.Beat()
	app.Advance(time.Minute)
	waiting.Is(rules.Resolved, rules.Applied)
	require.Equal(t, 3, tags(app))
	require.Empty(t, banner(app))
	require.Equal(t, []string{"the inbox: restore_suspected", "the inbox: restore_ruled_out"}, restoreLog(t, app))
}

func TestAFailoverToAStandbyThatLaggedIsALoss(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*apptest.App){
		"a send": func(app *apptest.App) { app.Send(tag("rerun")) },
		"a pause": func(app *apptest.App) {
			page := app.As(app.Admin).Post("/pauses", url.Values{"scope": {"destination"}, "name": {"tags"}, "reason": {"Wrong tags"}})
			require.Equal(t, http.StatusOK, page.Status)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			primary, standby, database, app := pair(t)
			other := app.Beside()
			primary.await("SELECT flush_lsn = pg_current_wal_flush_lsn() FROM pg_stat_replication")
			standby.shutDown()
			lose(app)
			before := tags(app)

			primary.crash()
			standby.start()
			standby.promote()
			database.Pool.Reset()
			other.Beat()
			app.Beat()

			other.Send(tag("rerun"))
			other.Advance(settled)
			require.Equal(t, before, tags(app))
			require.Contains(t, app.As(app.Admin).Get("/restore").Text("#suspicion-facts"), "went back in time")
		})
	}
}

func TestARunningReplicaSeesThatAFolderWasPutBack(t *testing.T) {
	t.Parallel()
	server := newCluster(t)
	database := pgtest.Open(t, address("inbox", "inbox", server.daemon))
	app := apptest.NewOn(t, database)
	app.Join()
	copied := server.copy()
	app.Send(tag("forgotten"))

	server.shutDown()
	server.run("/bin/rm", "-r", "data")
	server.run("/bin/mv", copied.dir+"/data", "data")
	server.start()
	database.Pool.Reset()

	app.Send(tag("forgotten"))
	require.Equal(t, 1, tags(app), "it is seen by the attempt itself, before any heartbeat")
	app.Beat()
	require.Contains(t, answer(app, "nothing-lost").Text("main"), "changes it saved are gone")
	app.Restart()
	app.Join()
	app.Advance(settled)
	require.Equal(t, 1, tags(app))
}

func TestAnAnsweredSendOutlastsACrashWithSynchronousCommitOff(t *testing.T) {
	t.Parallel()
	server := newCluster(t, "synchronous_commit=off", "wal_writer_delay=10s")
	direct := pgtest.Open(t, address("inbox", "inbox", server.daemon))
	app := apptest.NewOn(t, direct)
	var setting string
	require.NoError(t, app.DB.Raw("SHOW synchronous_commit").Scan(&setting).Error)
	require.Equal(t, "on", setting)
	app.Join()

	sendThroughACrash := func(key string, database *postgres.Database) {
		before := tags(app)
		require.Equal(t, http.StatusOK, postTag(app, "send", key).Status)
		server.crash()
		server.start()
		database.Pool.Reset()
		app.StartOn(database)
		require.Equal(t, http.StatusOK, postTag(app, "send", key).Status)
		require.Equal(t, before+1, tags(app))
		require.Empty(t, banner(app), "a restart is no change")
	}
	sendThroughACrash("direct", direct)

	pooled := server.openBehindASwitchedPooler()
	app.StartOn(pooled)
	sendThroughACrash("pooled", pooled)
}

func TestARestoreIsNoticedBehindAPoolerThatTurnedToTransactionMode(t *testing.T) {
	t.Parallel()
	server := newCluster(t)
	app := apptest.NewOn(t, server.openBehindASwitchedPooler())
	app.Join()
	server.reload("stale")
	// A replica that has yet to commit anything remembers nothing, so only the identity can tell.
	app.Restart()
	app.Send(tag("forgotten"))

	// The pooler's clients keep their connections.
	server.psql("DROP DATABASE inbox WITH (FORCE)", "ALTER DATABASE stale RENAME TO inbox")
	require.Eventually(t, func() bool { return app.DB.Exec("SELECT").Error == nil }, patience, poll)

	app.Send(tag("forgotten")).Is(rules.Queued, rules.NotSent)
	require.Equal(t, 1, tags(app))
}

func TestAReplicaStandsAsideWhileFsyncIsOffOrItsClockIsWrong(t *testing.T) {
	t.Parallel()
	server := newCluster(t)
	app := apptest.NewOn(t, pgtest.Open(t, address("inbox", "inbox", server.daemon)))
	require.ErrorContains(t, app.Inbox.VetDatabase(t.Context(), flow.Demands{Fsync: true}), "--durable-storage")
	app.Skip(time.Since(app.Now()).Abs() + time.Hour)

	for fault, demands := range map[models.Fault]flow.Demands{models.FaultFsync: {Fsync: true}, models.FaultClock: {Clock: true}} {
		app.Restart()
		require.NoError(t, app.Inbox.Join(t.Context(), demands))
		app.Send(tag(string(fault))).Is(rules.Queued, rules.NotSent)
		require.Contains(t, app.As(app.Support).Get("/").Text("#aside"), fault.Words())
		app.Leave()
	}
	require.Zero(t, tags(app))

	app.Restart()
	app.Join()
	app.Advance(time.Minute)
	require.Equal(t, 2, tags(app))
}
