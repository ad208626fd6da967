package simulation

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// memory is the desk whose store and queue of jobs are in memory. Only pausing and publishing settings are its own.
type memory struct {
	useCases
	stored
	copy   stored
	pauses []models.Pause
	doomed models.EventKind
	ids    uint64
}

// stored is the database. No write changes what an earlier copy of it holds.
type stored struct {
	rows    []row
	effects []models.Effect
	// heard holds every provider's event, and waiting those that no operation has matched.
	heard   []string
	waiting []models.ProviderEvent
	jobs    []jobs.Planned
	commits int
}

type row struct {
	models.Record
	identifiers []models.Identifier
	// log says how it stood after each commit that added to its history.
	log []logged
}

type logged struct {
	commit int
	at     time.Time
	stuck  bool
}

func newMemory(w *world) *memory {
	m := &memory{useCases: useCases{ctx: context.Background(), config: &config.Config{}}}
	m.openFor(w)
	m.idOf = tables{memory: m}.OperationID
	// Ids are part of keys, which spread the retries, so a seed must give the same ones again.
	m.inbox = inbox.Over(m, m.config, w.now, func() (id uuid.UUID) {
		m.ids++
		binary.BigEndian.PutUint64(id[8:], m.ids)
		return id
	})
	return m
}

func (m *memory) Outside(context.Context) inbox.Tables { return tables{memory: m} }

func (m *memory) Snapshot(_ context.Context, read func(inbox.Tables) error) error {
	return read(tables{memory: m})
}

func (m *memory) Transact(_ context.Context, work func(inbox.Tables) error) error {
	before, committed := m.stored, false
	defer func() {
		if !committed {
			m.stored = before
		}
	}()
	t := tables{m, &transaction{}}
	if err := work(t); err != nil {
		return err
	}
	if t.dies {
		return errors.New(diedAtCommit)
	}
	committed = true
	return nil
}

func (m *memory) doom(point happening) { m.doomed = doomedEvents[point] }

func (m *memory) backUp() { m.copy = m.stored }

func (m *memory) restore() { m.stored, m.pages = m.copy, nil }

func (m *memory) together(moves []func()) { m.w.interleave(moves) }

func (m *memory) pause(paused bool) {
	if m.pages = nil; paused {
		m.pauses = append(m.pauses, models.Pause{PausedAt: m.w.now()})
		return
	}
	m.pauses[len(m.pauses)-1].ResumedAt = new(m.w.now())
	m.wakeOpen()
}

func (m *memory) reconfigure() {
	m.pages = nil
	m.followPolicy()
	m.wakeOpen()
}

func (m *memory) wakeOpen() {
	woken := decide.Writes{At: m.w.now()}
	for i := range m.rows {
		if m.rows[i].ClosedAt == nil {
			woken.Nudge(m.rows[i].Operation)
		}
	}
	m.jobs = slices.Concat(m.jobs, woken.Jobs)
}

func (m *memory) sweep() { must(m.inbox.CatchOverdue(m.ctx, m.w.now())) }

// runJob puts back a job whose process dies, as the surviving replicas do.
func (m *memory) runJob() bool {
	next := -1
	for i, job := range m.jobs {
		if !job.At.After(m.w.now()) && (next < 0 || job.At.Before(m.jobs[next].At)) {
			next = i
		}
	}
	if next < 0 {
		return false
	}
	running := []jobs.Planned{m.jobs[next]}
	m.jobs = slices.Concat(m.jobs[:next], m.jobs[next+1:])
	defer func() { m.jobs = append(running, m.jobs...) }()
	switch job := running[0].Args.(type) {
	case jobs.Advance:
		must(m.inbox.Advance(m.ctx, job))
	case jobs.Recheck:
		must(m.inbox.CatchUp(m.ctx, job))
	case jobs.RouteEvent:
		must(m.inbox.RouteEvent(m.ctx, job))
	default:
		panic("no worker for " + job.Kind())
	}
	running = nil
	return true
}

func (m *memory) nextJob() (next time.Time) {
	due := func(at time.Time) {
		if next.IsZero() || at.Before(next) {
			next = at
		}
	}
	for _, job := range m.jobs {
		due(job.At)
	}
	// An attempt that is out has no job, only the sweeper.
	for i := range m.rows {
		if r := &m.rows[i]; r.State == rules.InFlight && r.WakeAt != nil {
			due(*r.WakeAt)
		}
	}
	return next
}
