package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// What a cluster's directory holds.
const (
	clusterDir     = "cluster"
	draftDir       = "cluster.new"
	socketDir      = "run"
	usersLockFile  = "users.lock"
	serverLockFile = "server.lock"
	logFile        = "server.log"
)

type lifetime int

const (
	permanent     lifetime = iota
	temporary              // has a directory of its own, which goes when the server stops
	sharedByTests          // is erased when the server stops, but the locks stay for the next run
)

// cluster is PostgreSQL's files and how to run them. It travels to the keeper as JSON.
type cluster struct {
	Dir      string
	Lifetime lifetime
	RunAs    *account // nil unless this process is root
	BinDir   string
}

func (c *cluster) path(names ...string) string {
	return filepath.Join(c.Dir, filepath.Join(names...))
}

func (c *cluster) openFile(name string) (*os.File, error) {
	return os.OpenFile(c.path(name), os.O_CREATE|os.O_RDWR|os.O_APPEND|noFollow, 0o600)
}

func (c *cluster) prepareDirectories() (err error) {
	if c.RunAs, err = accountFor(c.path(clusterDir), c.Dir); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(c.Dir), 0o700); err != nil {
		return err
	}
	// PostgreSQL's account must pass through, whatever the umask. Everything inside is private by its own mode.
	if err = os.Mkdir(c.Dir, 0o711); err == nil {
		err = os.Chmod(c.Dir, 0o711)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return c.makePrivateDir(socketDir)
}

// makePrivateDir makes a directory that only PostgreSQL's account and root can enter.
func (c *cluster) makePrivateDir(name string) error {
	if err := os.MkdirAll(c.path(name), 0o700); err != nil || c.RunAs == nil {
		return err
	}
	return os.Lchown(c.path(name), c.RunAs.UID, c.RunAs.GID)
}

// prepareToRun picks the programs and makes the cluster if there is none.
func (c *cluster) prepareToRun(ctx context.Context, programs programSource, serverLock *os.File) error {
	if c.Lifetime == sharedByTests {
		// One that is still here outlived a crash, which without fsync may have damaged it.
		if err := os.RemoveAll(c.path(clusterDir)); err != nil {
			return err
		}
	}
	major, err := c.majorVersion()
	if err != nil {
		return err
	}
	if c.BinDir, err = programs.find(ctx, major, c.RunAs); err != nil {
		return err
	}
	if major == anyVersion {
		return c.initialise(ctx, serverLock)
	}
	return c.removeStalePIDFiles()
}

// majorVersion returns the version that made the cluster, or anyVersion if there is none yet.
func (c *cluster) majorVersion() (int, error) {
	if _, err := os.Lstat(c.path(clusterDir)); errors.Is(err, fs.ErrNotExist) {
		return anyVersion, nil
	}
	text, err := os.ReadFile(c.path(clusterDir, "PG_VERSION"))
	if err != nil {
		return 0, fmt.Errorf("the cluster is damaged or unreadable, and was left as it is: %w", err)
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || major == anyVersion {
		return 0, fmt.Errorf("the cluster is damaged, and was left as it is: its PG_VERSION says %q", text)
	}
	return major, nil
}

// initialise builds the cluster aside, so that one under the real name is always complete.
func (c *cluster) initialise(ctx context.Context, serverLock *os.File) error {
	if err := os.RemoveAll(c.path(draftDir)); err != nil {
		return err
	}
	if err := c.makePrivateDir(draftDir); err != nil {
		return err
	}
	// With plain C, ILIKE and pg_trgm would miss letters outside ASCII.
	characters := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		characters = "en_US.UTF-8"
	}
	durability := "--data-checksums"
	if c.Lifetime != permanent {
		durability = "--no-sync"
	}
	draft := c.pathForServer(draftDir)
	err := c.run(ctx, serverLock, "", "initdb", "-D", draft, "--username="+superuser, "--auth-local=trust",
		"--auth-host=reject", "--encoding=UTF8", "--locale=C", "--lc-ctype="+characters, durability)
	if err != nil {
		return err
	}
	single := append([]string{"--single", "-D", draft, "-c", "exit_on_error=on"}, c.settings()...)
	if err := c.run(ctx, serverLock, "CREATE DATABASE "+Database, "postgres", append(single, "template1")...); err != nil {
		return err
	}
	return os.Rename(c.path(draftDir), c.path(clusterDir))
}

// removeStalePIDFiles clears up after a server of ours that was killed. PostgreSQL would refuse
// to start if the number in them has gone to another process, as it does in a restarted container.
func (c *cluster) removeStalePIDFiles() error {
	pidFile := c.path(clusterDir, "postmaster.pid")
	content, err := os.ReadFile(pidFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A server that somebody started by hand holds no lock of ours, and may well be alive.
	if !strings.Contains(string(content), "\n"+socketDirForServer+"\n") {
		return nil
	}
	return errors.Join(os.RemoveAll(c.path(socketDir, socketFile+".lock")), os.Remove(pidFile))
}

func (c *cluster) eraseUnlessPermanent() error {
	switch c.Lifetime {
	case temporary:
		return os.RemoveAll(c.Dir)
	case sharedByTests:
		return errors.Join(os.RemoveAll(c.path(clusterDir)), os.Truncate(c.path(logFile), 0))
	default:
		return nil
	}
}
