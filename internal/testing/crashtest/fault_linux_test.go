package crashtest_test

import (
	"syscall"
	"time"
)

const (
	// These are real waits, since the replicas and PostgreSQL each read their own clock.
	shortFreeze = callDeadline + time.Second
	// longFreeze outlasts a replica's hold on its jobs, its transactions and River's leadership.
	longFreeze = 20 * time.Second
	downtime   = time.Second
)

// fault breaks something while the victim has calls under way, and later mends it.
type fault struct {
	name   string
	strike func(c *cluster, victim *replica)
	lasts  time.Duration
	mend   func(c *cluster, victim *replica)
}

// faults come round in this order. A kill is first, since recovery from it takes longest.
var faults = []fault{
	{
		name:   "kill a replica",
		strike: func(_ *cluster, victim *replica) { kill(victim) },
		mend:   func(_ *cluster, victim *replica) { start(victim) },
	},
	freeze("freeze a replica past its deadlines", shortFreeze),
	stopDatabase("crash PostgreSQL", syscall.SIGQUIT),
	freeze("freeze a replica until its work is taken over", longFreeze),
	{
		name:   "kill every replica",
		strike: func(c *cluster, _ *replica) { kill(c.replicas...) },
		mend:   func(c *cluster, _ *replica) { start(c.replicas...) },
	},
	stopDatabase("restart PostgreSQL", syscall.SIGINT),
}

func freeze(name string, lasts time.Duration) fault {
	return fault{
		name: name, lasts: lasts,
		strike: func(_ *cluster, victim *replica) { victim.signal(syscall.SIGSTOP) },
		mend:   func(_ *cluster, victim *replica) { victim.signal(syscall.SIGCONT) },
	}
}

func stopDatabase(name string, signal syscall.Signal) fault {
	return fault{
		name: name, lasts: downtime,
		strike: func(c *cluster, _ *replica) { c.database.stop(signal) },
		mend:   func(c *cluster, _ *replica) { c.database.restart() },
	}
}
