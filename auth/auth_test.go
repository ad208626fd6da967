package auth_test

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"recovery-inbox/auth"
	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	samplePassword = "sample password"
	sampleClient   = "192.0.2.1"
)

var commandLine rules.Actor

type fixture struct {
	*auth.Service
	t   *testing.T
	db  *gorm.DB
	now time.Time
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, db: pgtest.New(t).Gorm, now: time.Date(2026, 12, 1, 10, 0, 0, 0, time.UTC)}
	f.Service = f.replica()
	return f
}

// replica is another process on the same database.
func (f *fixture) replica() *auth.Service { return auth.New(f.db, func() time.Time { return f.now }) }

func (f *fixture) addUser(name string, roles ...rules.Role) models.User {
	f.t.Helper()
	user, err := f.AddUser(f.t.Context(), commandLine,
		auth.NewUser{Email: name + "@example.com", Name: "Sample " + name, Roles: roles, Password: samplePassword})
	require.NoError(f.t, err)
	return user
}

func (f *fixture) startSession(user models.User) error {
	return f.Sessions(false).Start(httptest.NewRecorder(), httptest.NewRequestWithContext(f.t.Context(), http.MethodPost, "/", nil), user)
}

func (f *fixture) rows(table string) (count int64) {
	require.NoError(f.t, f.db.Table(table).Count(&count).Error)
	return count
}

// atOnce makes the calls concurrently and counts their results.
func atOnce(calls int, call func(i int) error) map[error]int {
	results := make([]error, calls)
	var group sync.WaitGroup
	for i := range calls {
		group.Go(func() { results[i] = call(i) })
	}
	group.Wait()
	counts := map[error]int{}
	for _, err := range results {
		counts[err]++
	}
	return counts
}

func TestEveryChangeIsAuditedForGood(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t), t.Context()
	admin, user := f.addUser("admin", rules.Admin).Actor(), f.addUser("agent", rules.Support)
	require.NoError(t, f.startSession(user))
	require.NoError(t, f.SetRoles(ctx, admin, user.ID, []rules.Role{rules.Approver}))
	require.NoError(t, f.SetPassword(ctx, admin, user.ID, "another password"))
	require.NoError(t, f.DisableUser(ctx, admin, user.ID))
	require.NoError(t, f.EnableUser(ctx, admin, user.ID))
	_, err := f.CheckPassword(ctx, user.Email, samplePassword, sampleClient)
	require.ErrorIs(t, err, auth.ErrWrongCredentials)
	_, err = f.AddToken(ctx, admin, "flow", false)
	require.NoError(t, err)
	require.NoError(t, f.RevokeToken(ctx, admin, 1))
	require.NoError(t, f.RevokeToken(ctx, admin, 1))

	var log []string
	require.NoError(t, f.db.Raw("SELECT trim(concat_ws(' ', actor, action, subject, detail)) FROM audit_events ORDER BY id").Scan(&log).Error)
	require.Equal(t, []string{
		"user_added admin@example.com admin",
		"user_added agent@example.com support",
		"agent@example.com signed_in agent@example.com",
		"admin@example.com roles_changed agent@example.com from support to approver",
		"admin@example.com password_set agent@example.com",
		"admin@example.com user_disabled agent@example.com",
		"admin@example.com user_enabled agent@example.com",
		"sign_in_failed agent@example.com from 192.0.2.1",
		"admin@example.com token_added flow full access",
		"admin@example.com token_revoked flow",
	}, log)
	for _, change := range []string{"UPDATE audit_events SET actor = ''", "DELETE FROM audit_events", "TRUNCATE audit_events"} {
		require.ErrorContains(t, f.db.Exec(change).Error, "append-only")
	}
}

func TestPruneRemovesOnlyWhatHasExpired(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	require.NoError(t, f.startSession(f.addUser("agent", rules.Support)))
	_, err := f.NewSetupSecret(t.Context())
	require.NoError(t, err)
	_, err = f.CheckPassword(t.Context(), "nobody@example.com", samplePassword, sampleClient)
	require.ErrorIs(t, err, auth.ErrWrongCredentials)

	for _, want := range []int64{1, 0} {
		require.NoError(t, f.Prune(t.Context()))
		for _, table := range []string{"sessions", "one_time_links", "sign_in_failures"} {
			require.Equal(t, want, f.rows(table), table)
		}
		f.now = f.now.Add(24 * time.Hour)
	}
}

func TestATokensUseIsRecordedAtMostOnceAMinute(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	secret, err := f.AddToken(t.Context(), commandLine, "flow", false)
	require.NoError(t, err)
	useAfter := func(wait time.Duration) time.Time {
		f.now = f.now.Add(wait)
		token, err := f.Authenticate(t.Context(), secret)
		require.NoError(t, err)
		token, err = models.TokenByID(f.db, token.ID)
		require.NoError(t, err)
		require.NotContains(t, string(token.Hash), secret)
		return *token.LastUsedAt
	}

	first := useAfter(0)

	require.Equal(t, first, useAfter(59*time.Second))
	require.Equal(t, first.Add(time.Minute), useAfter(time.Second))
	_, err = f.Authenticate(t.Context(), "\x00\xff")
	require.ErrorIs(t, err, auth.ErrBadToken)
}
