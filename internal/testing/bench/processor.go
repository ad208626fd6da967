package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// spent is processor time. The benchmark's own holds the clients, the provider and the peers.
type spent struct{ inbox, postgres, bench time.Duration }

func (s spent) plus(other spent) spent {
	return spent{s.inbox + other.inbox, s.postgres + other.postgres, s.bench + other.bench}
}

func (s spent) per(pieces int) string {
	each := func(total time.Duration) float64 { return total.Seconds() * 1000 / float64(pieces) }
	return fmt.Sprintf("processor time %.2f ms in the inbox, %.2f in PostgreSQL, %.2f in the benchmark", each(s.inbox), each(s.postgres), each(s.bench))
}

// spending returns what was spent while the work was done. A peer has no inbox, and gives zero.
func (b *bench) spending(ctx context.Context, inboxPID int, work func() error) (spent, error) {
	before, err := b.spentSoFar(ctx, inboxPID)
	if err != nil {
		return spent{}, err
	}
	if err := work(); err != nil {
		return spent{}, err
	}
	after, err := b.spentSoFar(ctx, inboxPID)
	return spent{after.inbox - before.inbox, after.postgres - before.postgres, after.bench - before.bench}, err
}

func (b *bench) spentSoFar(ctx context.Context, inboxPID int) (spent, error) {
	rows, _ := b.admin.Query(ctx, "SELECT pid FROM pg_stat_activity")
	backends, err := pgx.CollectRows(rows, pgx.RowTo[int])
	total, postmaster := spent{inbox: readProcess(inboxPID).own, bench: readProcess(os.Getpid()).own}, 0
	for _, pid := range backends {
		backend := readProcess(pid)
		total.postgres, postmaster = total.postgres+backend.own, max(postmaster, backend.parent)
	}
	total.postgres += readProcess(postmaster).endedChildren
	return total, err
}

type process struct {
	parent             int
	own, endedChildren time.Duration
}

// readProcess gives zero for one that is gone.
func readProcess(pid int) process {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return process{}
	}
	// The fields are numbered as in proc_pid_stat(5). The second is a name, which may hold spaces.
	afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	field := func(number int) int {
		value, _ := strconv.Atoi(afterName[number-3])
		return value
	}
	const tick = 10 * time.Millisecond
	return process{field(4), time.Duration(field(14)+field(15)) * tick, time.Duration(field(16)+field(17)) * tick}
}
