//go:build integration

package integration_test

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// installed is the directory that the variable names, which holds a node_modules.
func installed(t *testing.T, variable string) string {
	t.Helper()
	dir := os.Getenv(variable)
	require.NotEmpty(t, dir, "%s is not set: run `make integrations`", variable)
	return dir
}

// startNode runs Node until the test ends, with none of the developer's own settings.
func startNode(t *testing.T, environment []string, arguments ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "node", arguments...)
	command.Env = append(environment, "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir())
	command.Stdout, command.Stderr = t.Output(), t.Output()
	// Killed outright, it would leave its own children running.
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = 30 * time.Second
	require.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
}

// await polls, since the other tool keeps its own time.
func await[T comparable](t *testing.T, want T, read func() T) {
	t.Helper()
	got := read()
	for deadline := time.Now().Add(time.Minute); got != want && time.Now().Before(deadline); got = read() {
		time.Sleep(100 * time.Millisecond)
	}
	require.Equal(t, want, got)
}
