package demo

import (
	"sync/atomic"
	"time"
)

// clock tells the real time unless it is held at a moment.
type clock struct{ held atomic.Pointer[time.Time] }

func (c *clock) now() time.Time {
	if held := c.held.Load(); held != nil {
		return *held
	}
	return time.Now()
}

func (c *clock) hold(at time.Time) { c.held.Store(&at) }

func (c *clock) release() { c.held.Store(nil) }
