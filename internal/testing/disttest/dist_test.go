//go:build dist

package disttest_test

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const checkout = "../../.."

func TestAReleaseArchiveRunsTheDemo(t *testing.T) {
	t.Parallel()
	dist, name := t.TempDir(), "recovery-inbox_v0.0.1_"+runtime.GOOS+"_"+runtime.GOARCH
	run(t, checkout, "make", "dist", "VERSION=v0.0.1", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "DIST="+dist)
	archive, err := os.ReadFile(filepath.Join(dist, name+".tar.gz"))
	require.NoError(t, err)
	require.Equal(t, fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(archive), name), run(t, dist, "cat", "SHA256SUMS"))
	run(t, dist, "tar", "-xzf", name+".tar.gz")
	program := filepath.Join(dist, name, "recovery-inbox")

	require.Contains(t, run(t, dist, program, "version"), "recovery-inbox v0.0.1,")
	requireDemo(t, program)
}

func TestGoInstallInACloneRunsTheDemo(t *testing.T) {
	t.Parallel()
	clone, bin := t.TempDir(), t.TempDir()
	run(t, checkout, "git", "clone", ".", clone)
	run(t, clone, "env", "GOBIN="+bin, "go", "install", ".")
	require.NoError(t, os.RemoveAll(clone))

	requireDemo(t, filepath.Join(bin, "recovery-inbox"))
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	require.NoError(t, err, string(output))
	return string(output)
}

func requireDemo(t *testing.T, program string) {
	t.Helper()
	demo := exec.Command(program, "demo", "--listen", "127.0.0.1:0")
	demo.Dir, demo.Stderr = t.TempDir(), t.Output()
	stdout, err := demo.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, demo.Start())
	t.Cleanup(func() {
		assert.NoError(t, demo.Process.Signal(syscall.SIGTERM))
		assert.NoError(t, demo.Wait())
	})
	var address string
	for lines := bufio.NewScanner(stdout); address == "" && lines.Scan(); {
		address = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text())
	}
	require.NotEmpty(t, address)

	page := get(t, address)
	require.Contains(t, page, "Recovery Inbox")
	_, rest, _ := strings.Cut(page, `href="/static/`)
	asset, _, _ := strings.Cut(rest, `"`)
	require.NotEmpty(t, get(t, address+"/static/"+asset))
}

func get(t *testing.T, address string) string {
	t.Helper()
	response, err := http.Get(address)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode, address)
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(content)
}
