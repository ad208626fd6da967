package embedded

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// keeperName is the name under which this executable runs as the keeper.
const keeperName = "postgres-keeper"

// The keeper must outlive whoever started it, so it is a second copy of this executable.
// It takes over here, before main, so that it works from test binaries too.
func init() {
	if len(os.Args) != 2 || os.Args[0] != keeperName {
		return
	}
	if err := keep(os.Args[1]); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", keeperName, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// keep runs the server until its last user has gone.
func keep(description string) error {
	var c cluster
	if err := json.Unmarshal([]byte(description), &c); err != nil {
		return err
	}
	// A service manager signals all of our processes at once. The users still need the server to finish.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)

	serverLock := os.NewFile(3, serverLockFile)
	defer serverLock.Close()
	usersLock, err := c.openFile(usersLockFile)
	if err != nil {
		return err
	}
	defer usersLock.Close()
	dir, err := os.Open(c.Dir)
	if err != nil {
		return err
	}
	defer dir.Close()

	arguments := append([]string{"-D", c.pathForServer(clusterDir)}, c.settings()...)
	server := c.command(context.Background(), serverLock, dir, "postgres", arguments...)
	server.Stdout, server.Stderr = os.Stdout, os.Stderr
	interruptWhenOrphaned(server.SysProcAttr)
	if err := server.Start(); err != nil {
		return err
	}
	go func() {
		if err := waitForLock(usersLock); err == nil {
			// PostgreSQL's fast shutdown. This fails only if it has already gone.
			_ = server.Process.Signal(os.Interrupt)
		}
	}()
	if err := server.Wait(); err != nil {
		return fmt.Errorf("postgres: %w", err)
	}
	return c.eraseUnlessPermanent()
}

// keeperProcess is a keeper as the process that started it sees it.
type keeperProcess struct {
	exited   chan error
	logPath  string
	logStart int64
}

// startKeeperIfNone starts a server under a new keeper, unless one is running or being started.
func startKeeperIfNone(ctx context.Context, c cluster, programs programSource) (*keeperProcess, error) {
	serverLock, err := c.openFile(serverLockFile)
	if err != nil {
		return nil, err
	}
	// Closed but never unlocked, so that the lock stays with the processes that inherit it.
	defer serverLock.Close()
	if locked, err := tryLock(serverLock, exclusive); !locked {
		return nil, err
	}
	if err := c.prepareToRun(ctx, programs, serverLock); err != nil {
		return nil, err
	}
	return startKeeper(c, serverLock)
}

func startKeeper(c cluster, serverLock *os.File) (*keeperProcess, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	description, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	log, err := c.openFile(logFile)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	logStart, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path:        executable,
		Args:        []string{keeperName, string(description)},
		Dir:         "/",
		Stdout:      log,
		Stderr:      log,
		ExtraFiles:  []*os.File{serverLock},
		SysProcAttr: detached(nil),
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	keeper := &keeperProcess{exited: make(chan error, 1), logPath: log.Name(), logStart: logStart}
	go func() { keeper.exited <- cmd.Wait() }()
	return keeper, nil
}

// failure returns nil while the keeper runs, and what the server logged once it has gone.
func (k *keeperProcess) failure() error {
	select {
	case exit := <-k.exited:
		log, err := os.ReadFile(k.logPath)
		log = log[min(k.logStart, int64(len(log))):]
		return errors.Join(fmt.Errorf("the server stopped while starting:\n%s", bytes.TrimSpace(log)), exit, err)
	default:
		return nil
	}
}
