package embedded

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const startedAt = "SELECT pg_postmaster_start_time()::text"

func start(t *testing.T, dataDir string) *Server {
	t.Helper()
	server, err := Start(t.Context(), dataDir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Release()) })
	return server
}

// ask runs statements and returns the single value that the last one selects.
func ask(t *testing.T, url string, statements ...string) (answer string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	last := len(statements) - 1
	for _, statement := range statements[:last] {
		_, err := conn.Exec(t.Context(), statement)
		require.NoError(t, err)
	}
	require.NoError(t, conn.QueryRow(t.Context(), statements[last]).Scan(&answer))
	return answer
}

func clusterIn(dataDir string) *cluster {
	return &cluster{Dir: filepath.Join(dataDir, "postgres")}
}

func TestDataSurvivesACleanStopUnderAPrivateParent(t *testing.T) {
	t.Parallel()
	dataDir := t.TempDir()
	require.NoError(t, os.Chmod(dataDir, 0o700))
	first := start(t, dataDir)
	ask(t, first.URL(Database), "CREATE TABLE kept AS SELECT 'Ärger' AS word", "SELECT ''")

	require.NoError(t, first.Release())
	require.NoFileExists(t, clusterIn(dataDir).path(clusterDir, "postmaster.pid"))

	url := start(t, dataDir).URL(Database)
	require.Equal(t, "Ärger", ask(t, url, "SELECT word FROM kept WHERE word ILIKE 'är%'"))
	require.Empty(t, ask(t, url, "SHOW listen_addresses"))
	require.Equal(t, "on", ask(t, url, "SHOW fsync"))
	info, err := os.Stat(dataDir)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o700), info.Mode().Perm())
}

func TestUsersWhoComeAndGoAtOnceAlwaysHaveAServer(t *testing.T) {
	t.Parallel()
	dataDir := t.TempDir()
	var users sync.WaitGroup
	for range 4 {
		users.Go(func() {
			for range 5 {
				server, err := Start(t.Context(), dataDir)
				if !assert.NoError(t, err) {
					return
				}
				answers, err := server.socket.answers(t.Context())
				assert.NoError(t, err)
				assert.True(t, answers)
				assert.NoError(t, server.Release())
			}
		})
	}
	users.Wait()
	awaitStop(t, clusterIn(dataDir))
}

func TestAwkwardDataDirectoriesWork(t *testing.T) {
	for name, dataDir := range map[string]string{
		"spaces and punctuation": "my 'own' data & a,b@c",
		"long":                   strings.Repeat("long/", 40),
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(shortDataDir(t))
			server := start(t, dataDir)
			t.Chdir("/")

			require.Equal(t, Database, ask(t, server.URL(Database), "SELECT current_database()"))
			require.NoError(t, server.Release())
			require.NoDirExists(t, server.socket.shortcut)
		})
	}
}

func TestATemporaryServerLeavesNothingBehind(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	server, err := StartTemporary(t.Context())
	require.NoError(t, err)
	require.NoError(t, server.Release())

	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestAClusterThatCannotBeOpenedIsLeftAlone(t *testing.T) {
	t.Parallel()
	for version, advice := range map[string]string{
		"12\n":     "install PostgreSQL 12, which made this cluster",
		"nonsense": "damaged",
	} {
		dataDir := t.TempDir()
		versionFile := clusterIn(dataDir).path(clusterDir, "PG_VERSION")
		require.NoError(t, os.MkdirAll(filepath.Dir(versionFile), 0o700))
		require.NoError(t, os.WriteFile(versionFile, []byte(version), 0o600))

		_, err := Start(t.Context(), dataDir)

		require.ErrorContains(t, err, advice)
		require.FileExists(t, versionFile)
	}
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	dataDir := t.TempDir()
	// What an interrupted first start leaves must not get in the way.
	require.NoError(t, os.MkdirAll(clusterIn(dataDir).path(draftDir, "base"), 0o755))
	require.NoError(t, start(t, dataDir).Release())
	settings := clusterIn(dataDir).path(clusterDir, "postgresql.conf")
	require.NoError(t, os.WriteFile(settings, []byte("no_such_setting = 1\n"), 0o600))

	_, err := Start(t.Context(), dataDir)

	require.ErrorContains(t, err, "no_such_setting")
}
