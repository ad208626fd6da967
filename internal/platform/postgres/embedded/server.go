package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"
)

const (
	// startTimeout allows for a download, or for recovery after a crash.
	startTimeout = 10 * time.Minute
	// stopTimeout allows for the last checkpoint.
	stopTimeout = time.Minute
)

// Server is one claim on a running PostgreSQL.
type Server struct {
	socket     socket
	usersLock  *os.File
	serverLock *os.File // only ever held for a moment, to see whether the server has gone
	release    sync.Once
}

// URL returns the address of a database on this server, which is good until Release.
func (s *Server) URL(database string) string {
	return s.socket.url(database)
}

// Release gives up the claim and, if it was the last, waits for the server to stop.
// Releasing again does nothing.
func (s *Server) Release() (err error) {
	s.release.Do(func() {
		err = errors.Join(s.leave(), s.usersLock.Close(), s.serverLock.Close(), os.RemoveAll(s.socket.shortcut))
	})
	return err
}

func join(ctx context.Context, c cluster, programs programSource) (_ *Server, err error) {
	defer func() {
		if errors.Is(err, fs.ErrPermission) {
			err = fmt.Errorf("%w: run as the directory's owner, or choose another --data-dir", err)
		}
		if err != nil {
			err = fmt.Errorf("start the embedded PostgreSQL in %s: %w", c.Dir, err)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	if err := c.prepareDirectories(); err != nil {
		return nil, err
	}
	server := &Server{}
	if server.usersLock, err = c.openFile(usersLockFile); err != nil {
		return nil, err
	}
	if server.serverLock, err = c.openFile(serverLockFile); err != nil {
		return nil, errors.Join(err, server.usersLock.Close())
	}
	if server.socket, err = socketIn(c.path(socketDir)); err == nil {
		err = server.await(ctx, c, programs)
	}
	if err != nil {
		return nil, errors.Join(err, server.Release())
	}
	return server, nil
}

// await registers as a user, and returns once the server answers.
func (s *Server) await(ctx context.Context, c cluster, programs programSource) error {
	if err := poll(ctx, func() (bool, error) { return tryLock(s.usersLock, shared) }); err != nil {
		return fmt.Errorf("wait for the previous server to stop: %w", err)
	}
	var keeper *keeperProcess
	return poll(ctx, func() (done bool, err error) {
		if ready, err := s.socket.answers(ctx); ready || err != nil {
			return ready, err
		}
		if keeper != nil {
			return false, keeper.failure()
		}
		keeper, err = startKeeperIfNone(ctx, c, programs)
		return false, err
	})
}

func (s *Server) leave() error {
	if err := unlock(s.usersLock); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	if err := poll(ctx, s.stoppedOrStillUsed); err != nil {
		return fmt.Errorf("wait for the embedded PostgreSQL to stop: %w", err)
	}
	return nil
}

func (s *Server) stoppedOrStillUsed() (bool, error) {
	if stopped, err := couldLock(s.serverLock, exclusive); stopped || err != nil {
		return stopped, err
	}
	if unused, err := couldLock(s.usersLock, exclusive); unused || err != nil {
		return false, err
	}
	// Somebody holds it: other users, who would share it, or the keeper, which would not.
	return couldLock(s.usersLock, shared)
}
