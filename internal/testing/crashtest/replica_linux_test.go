package crashtest_test

import (
	"bufio"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/cli"
)

const asProgram = "RUN_AS_RECOVERY_INBOX"

// TestMain lets the test binary stand in for the program, which spares a build.
func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Run(os.Args))
	}
	m.Run()
}

func program(t *testing.T, env []string, args ...string) *exec.Cmd {
	path, err := os.Executable()
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), path, args...)
	command.Env = append([]string{asProgram + "=1"}, env...)
	// A test that dies must leave no frozen process behind.
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return command
}

// replica is one serve process at a time, all of which write to one log.
type replica struct {
	t       *testing.T
	env     []string
	log     *os.File
	process *exec.Cmd
	stdout  *bufio.Reader
	// url is nil while no process listens.
	url atomic.Pointer[string]
}

func newReplica(t *testing.T, name string, env []string) *replica {
	log, err := os.Create(filepath.Join(t.ArtifactDir(), name+".log"))
	require.NoError(t, err)
	r := &replica{t: t, env: env, log: log}
	t.Cleanup(func() {
		if r.process != nil {
			_ = r.process.Wait()
		}
		require.NoError(t, log.Close())
	})
	return r
}

// start launches the replicas at once, and returns when each serves: one that is still starting exits if the database goes.
func start(replicas ...*replica) {
	for _, r := range replicas {
		r.process = program(r.t, r.env, "serve", "--listen", "127.0.0.1:0")
		r.process.Stderr = r.log
		stdout, err := r.process.StdoutPipe()
		require.NoError(r.t, err)
		r.stdout = bufio.NewReader(stdout)
		require.NoError(r.t, r.process.Start())
	}
	for _, r := range replicas {
		line, err := r.stdout.ReadString('\n')
		if err != nil {
			require.FailNow(r.t, "a replica did not start", r.logEnd())
		}
		_, url, _ := strings.Cut(strings.TrimSpace(line), " is at ")
		require.Eventually(r.t, func() bool { return healthy(url) }, patience, poll, "a replica is not ready")
		r.url.Store(&url)
	}
}

func healthy(url string) bool {
	response, err := http.Get(url + "/healthz")
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func (r *replica) signal(signal syscall.Signal) {
	require.NoError(r.t, r.process.Process.Signal(signal))
}

// kill also fails the test if the process had ended by itself.
func kill(replicas ...*replica) {
	for _, r := range replicas {
		r.url.Store(nil)
		r.signal(syscall.SIGKILL)
	}
	for _, r := range replicas {
		require.EqualError(r.t, r.process.Wait(), "signal: killed", r.logEnd())
	}
}

func (r *replica) stopGracefully() {
	r.url.Store(nil)
	r.signal(syscall.SIGTERM)
	require.NoError(r.t, r.process.Wait(), r.logEnd())
}

func (r *replica) logged() string {
	content, err := os.ReadFile(r.log.Name())
	require.NoError(r.t, err)
	return string(content)
}

func (r *replica) logEnd() string {
	content := r.logged()
	return content[max(0, len(content)-4000):]
}
