package embedded

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// These let the product build for Windows, where it needs a database URL.
// [accountFor] refuses before any of them matters.

const noFollow = 0

func tryLock(*os.File, lockMode) (bool, error) { return false, errors.ErrUnsupported }
func waitForLock(*os.File) error               { return errors.ErrUnsupported }
func unlock(*os.File) error                    { return errors.ErrUnsupported }
func ownerOf(fs.FileInfo) account              { return account{UID: os.Geteuid()} }
func detached(*account) *syscall.SysProcAttr   { return nil }
