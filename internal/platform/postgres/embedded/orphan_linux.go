package embedded

import "syscall"

// interruptWhenOrphaned stops the server cleanly even if the keeper itself is killed.
func interruptWhenOrphaned(attributes *syscall.SysProcAttr) {
	attributes.Pdeathsig = syscall.SIGINT
}
