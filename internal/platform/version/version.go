// Package version names the release that is running.
package version

import (
	"cmp"
	"runtime/debug"
	"sync"
)

// stamped is set by make dist and by the Dockerfile.
var stamped string

// Name is the stamped version, or else what Go recorded of the checkout.
var Name = sync.OnceValue(func() string {
	var recorded string
	if build, ok := debug.ReadBuildInfo(); ok {
		recorded = build.Main.Version
	}
	return cmp.Or(stamped, recorded, "(devel)")
})
