package embedded

import (
	"context"
	"os"
	"time"
)

type lockMode int

const (
	shared lockMode = iota
	exclusive
)

const pollInterval = 20 * time.Millisecond

// couldLock reports whether the lock was to be had just now, without keeping it.
func couldLock(file *os.File, mode lockMode) (bool, error) {
	if locked, err := tryLock(file, mode); !locked {
		return false, err
	}
	return true, unlock(file)
}

// poll calls check until it is done or fails. Blocking on a file lock could not be cancelled.
func poll(ctx context.Context, check func() (done bool, err error)) error {
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}
