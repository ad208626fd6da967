//go:build !linux

package embedded

import "syscall"

// interruptWhenOrphaned needs Linux. Elsewhere a killed keeper's server runs on, and can still be joined.
func interruptWhenOrphaned(*syscall.SysProcAttr) {}
