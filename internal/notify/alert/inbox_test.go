package alert_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/models"
)

// move has the replica find that its database is another.
func move(t *testing.T, app *apptest.App) {
	require.NoError(t, app.DB.Model(&models.DatabaseIdentity{}).Where("true").Update("identity", "another").Error)
}

func TestAdminsHearOfAChangeOfDatabaseUnlessItSettlesItself(t *testing.T) {
	t.Parallel()
	hook := newReceiver(t)
	app := apptest.New(t, routes(hook.webhook()))
	app.Join()
	move(t, app)
	app.Beat()
	settle(app)
	require.Empty(t, hook.take())

	app.Leave()
	move(t, app)
	app.Restart()
	app.Join()
	settle(app)

	posts := hook.take()
	require.Len(t, posts, 1)
	for _, part := range []string{"restore_suspected", "admin@example.com", "Its last saved change was on", app.URL + "/restore"} {
		require.Contains(t, posts[0].body, part)
	}
}

func TestAdminsHearOnceOfAReplicaWhoseClockIsWrong(t *testing.T) {
	t.Parallel()
	hook := newReceiver(t)
	app := apptest.New(t, routes(hook.webhook()))
	app.Skip(time.Since(app.Now()).Abs() + time.Hour)
	require.NoError(t, app.Inbox.Join(t.Context(), flow.Demands{Clock: true}))
	app.Beat()
	settle(app)

	posts := hook.take()
	require.Len(t, posts, 1)
	require.Contains(t, posts[0].body, models.FaultClock.Words())
}
