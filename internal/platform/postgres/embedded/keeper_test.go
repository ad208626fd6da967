package embedded

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const otherDataDir = "OTHER_PROCESS_DATA_DIR"

// TestMain lets this binary stand in for another process, which uses a server until its input ends.
func TestMain(m *testing.M) {
	dataDir, isOther := os.LookupEnv(otherDataDir)
	if !isOther {
		// Nearly every test here starts a server of its own, which is too slow for -short.
		if flag.Parse(); !testing.Short() {
			m.Run()
		}
		return
	}
	server, err := Start(context.Background(), dataDir)
	if err == nil {
		fmt.Println(server.URL(Database))
		_, _ = io.Copy(io.Discard, os.Stdin)
		err = server.Release()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

type otherProcess struct {
	*exec.Cmd
	input io.Closer
	url   string
}

func startOtherProcess(t *testing.T, dataDir string) otherProcess {
	t.Helper()
	executable, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), executable)
	cmd.Env = append(os.Environ(), otherDataDir+"="+dataDir)
	cmd.Stderr = os.Stderr
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	url, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	return otherProcess{Cmd: cmd, input: input, url: strings.TrimSpace(url)}
}

// shortDataDir is short enough for a socket, which t.TempDir() seldom is.
func shortDataDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	return dir
}

// awaitStop returns once the keeper and all of PostgreSQL's processes have gone.
func awaitStop(t *testing.T, c *cluster) {
	t.Helper()
	serverLock, err := c.openFile(serverLockFile)
	require.NoError(t, err)
	defer serverLock.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	require.NoError(t, poll(ctx, func() (bool, error) { return couldLock(serverLock, exclusive) }))
}

func postmasterPID(t *testing.T, c *cluster) string {
	t.Helper()
	content, err := os.ReadFile(c.path(clusterDir, "postmaster.pid"))
	require.NoError(t, err)
	pid, _, _ := strings.Cut(string(content), "\n")
	return pid
}

func kill(t *testing.T, pid string) {
	t.Helper()
	number, err := strconv.Atoi(pid)
	require.NoError(t, err)
	process, err := os.FindProcess(number)
	require.NoError(t, err)
	require.NoError(t, process.Kill())
}

func TestTheServerOutlivesTheProcessThatStartedIt(t *testing.T) {
	t.Parallel()
	dataDir := shortDataDir(t)
	starter := startOtherProcess(t, dataDir)
	started := ask(t, starter.url, startedAt)
	joined := start(t, dataDir)

	require.NoError(t, starter.input.Close())
	require.NoError(t, starter.Wait())

	require.Equal(t, started, ask(t, joined.URL(Database), startedAt))
	require.NoError(t, joined.Release())
	require.NoFileExists(t, clusterIn(dataDir).path(clusterDir, "postmaster.pid"))
}

func TestKillingTheLastUserStopsTheServerAndARestartNeedNotWait(t *testing.T) {
	t.Parallel()
	dataDir := shortDataDir(t)
	user := startOtherProcess(t, dataDir)
	ask(t, user.url, "CREATE TABLE kept AS SELECT 'yes' AS word", "SELECT ''")

	for range 3 {
		require.NoError(t, user.Process.Kill())
		user = startOtherProcess(t, dataDir)
		require.Equal(t, "yes", ask(t, user.url, "SELECT word FROM kept"))
	}

	require.NoError(t, user.Process.Kill())
	awaitStop(t, clusterIn(dataDir))
	require.NoFileExists(t, clusterIn(dataDir).path(clusterDir, "postmaster.pid"))
}

func TestAKilledServerRecoversThoughItsPIDIsTaken(t *testing.T) {
	t.Parallel()
	dataDir := shortDataDir(t)
	c := clusterIn(dataDir)
	ask(t, start(t, dataDir).URL(Database), "CREATE TABLE kept AS SELECT 'yes' AS word", "SELECT ''")
	pid := postmasterPID(t, c)
	kill(t, pid)
	awaitStop(t, c)

	// PostgreSQL minds only a process of its own account, which another server is.
	otherDir := shortDataDir(t)
	start(t, otherDir)
	for _, path := range []string{c.path(clusterDir, "postmaster.pid"), c.path(socketDir, socketFile+".lock")} {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		reused := strings.Replace(string(content), pid, postmasterPID(t, clusterIn(otherDir)), 1)
		require.NoError(t, os.WriteFile(path, []byte(reused), 0o600))
	}

	require.Equal(t, "yes", ask(t, start(t, dataDir).URL(Database), "SELECT word FROM kept"))
}

func TestKillingTheKeeperStopsTheServer(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux signals a child when its parent dies")
	}
	dataDir := shortDataDir(t)
	start(t, dataDir)
	stat, err := os.ReadFile("/proc/" + postmasterPID(t, clusterIn(dataDir)) + "/stat")
	require.NoError(t, err)
	const parentField = 3

	kill(t, strings.Fields(string(stat))[parentField])

	awaitStop(t, clusterIn(dataDir))
	require.NoFileExists(t, clusterIn(dataDir).path(clusterDir, "postmaster.pid"))
}
