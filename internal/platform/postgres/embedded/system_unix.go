//go:build unix

package embedded

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// noFollow keeps root from being led elsewhere by a link in a directory that another user owns.
const noFollow = syscall.O_NOFOLLOW

// tryLock uses flock, because a child that inherits the file then holds the lock too.
func tryLock(file *os.File, mode lockMode) (bool, error) {
	how := syscall.LOCK_SH
	if mode == exclusive {
		how = syscall.LOCK_EX
	}
	err := flock(file, how|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}

func waitForLock(file *os.File) error { return flock(file, syscall.LOCK_EX) }

func unlock(file *os.File) error { return flock(file, syscall.LOCK_UN) }

func flock(file *os.File, how int) error {
	for {
		if err := syscall.Flock(int(file.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return os.NewSyscallError("flock", err)
		}
	}
}

func ownerOf(info fs.FileInfo) account {
	stat := info.Sys().(*syscall.Stat_t)
	return account{UID: int(stat.Uid), GID: int(stat.Gid)}
}

// detached puts a child out of reach of the terminal's Ctrl-C, which is meant for us alone.
func detached(runAs *account) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if runAs != nil {
		attributes.Credential = &syscall.Credential{Uid: uint32(runAs.UID), Gid: uint32(runAs.GID)}
	}
	return attributes
}
