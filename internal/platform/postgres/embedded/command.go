package embedded

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// socketDirForServer is relative to the cluster, where the server works, so it is always short enough.
const socketDirForServer = "../" + socketDir

// ThrowawaySetting is on at a server whose files go when it stops, so that nothing there has to outlast a crash.
const ThrowawaySetting = "recovery_inbox.throwaway"

// settings are given on every start, so that they hold whatever postgresql.conf says.
func (c *cluster) settings() []string {
	settings := []string{
		"listen_addresses=",
		"port=" + port,
		"unix_socket_directories=" + socketDirForServer,
		// The server asks for no password, so only its own account and root may reach it.
		"unix_socket_permissions=0700",
		// A failed statement's message can quote customers' data.
		"log_min_messages=log",
		"log_min_error_statement=panic",
		"log_checkpoints=off",
	}
	if c.Lifetime != permanent {
		settings = append(settings, "fsync=off", "full_page_writes=off", ThrowawaySetting+"=on")
	}
	if c.Lifetime == sharedByTests {
		settings = append(settings, "max_connections=1000", "synchronous_commit=off", "wal_level=minimal", "max_wal_senders=0")
	}
	var arguments []string
	for _, setting := range settings {
		arguments = append(arguments, "-c", setting)
	}
	return arguments
}

// pathForServer names something in the cluster's directory as PostgreSQL can reach it.
// Under root, its account may be unable to enter a parent directory, whose mode is not ours
// to change; so it goes by the descriptor that [cluster.command] passes on.
func (c *cluster) pathForServer(name string) string {
	if c.RunAs != nil {
		return "/proc/self/fd/4/" + name
	}
	return c.path(name)
}

// command prepares one of PostgreSQL's programs, which inherits serverLock and dir as descriptors 3 and 4.
func (c *cluster) command(ctx context.Context, serverLock, dir *os.File, program string, arguments ...string) *exec.Cmd {
	cmd := programCommand(ctx, filepath.Join(c.BinDir, program), c.RunAs, arguments...)
	cmd.ExtraFiles = []*os.File{serverLock, dir}
	return cmd
}

// run runs one of PostgreSQL's programs to its end, and quotes its output if it fails.
func (c *cluster) run(ctx context.Context, serverLock *os.File, input, program string, arguments ...string) error {
	dir, err := os.Open(c.Dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	cmd := c.command(ctx, serverLock, dir, program, arguments...)
	cmd.Stdin = strings.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, bytes.TrimSpace(output))
	}
	return nil
}

func programCommand(ctx context.Context, path string, runAs *account, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, arguments...)
	cmd.Dir = "/"
	// Our environment holds providers' keys, and perhaps PG variables meant for another server.
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC", "PATH=" + os.Getenv("PATH"), "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	cmd.SysProcAttr = detached(runAs)
	return cmd
}
