package flow

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/models"
)

// Demands are what a replica asks of its surroundings before it judges an operation.
type Demands struct {
	// Fsync asks that PostgreSQL has it on.
	Fsync bool
	// Clock asks that the replica's agrees with the database's. The demo and the tests move theirs.
	Clock bool
}

// replica is what a process knows of itself. Until it joins, it remembers nothing and stands aside for nothing.
type replica struct {
	// beating is held for a whole heartbeat.
	beating sync.Mutex

	mutex sync.Mutex
	known standing
}

// standing is a copy of that knowledge at one moment. What its fields point to is never changed.
type standing struct {
	models.Memory
	demands Demands
	host    string
	// settings holds the fingerprint of its own for each destination, and current is as of its last heartbeat.
	settings map[string]string
	current  models.Settings
	fault    models.Fault
	// unsure is set while it may have committed something that its memory does not cover.
	unsure bool
	// begun counts the heartbeats that have begun, and done is the number of the last that was committed.
	begun, done int64
	// steadySince is when its present run of heartbeats began, and lastBeat when it made the last, by the database's clock.
	steadySince, lastBeat time.Time
}

func (r *replica) standing() standing { return r.update(func(*standing) {}) }

func (r *replica) update(change func(*standing)) standing {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	change(&r.known)
	return r.known
}

func (s standing) joined() bool { return s.Replica != uuid.Nil }

// forget drops commits that a later one stands for, because its transaction found them.
func (s *standing) forget(found []models.Commit) {
	s.Commits = slices.DeleteFunc(slices.Clone(s.Commits), func(commit models.Commit) bool { return slices.Contains(found, commit) })
}

// whyAside is empty if the replica may judge the operations of a destination, around which those settings are current.
func (s standing) whyAside(destination string, current map[string]string) string {
	if !s.joined() || s.fault != "" {
		return s.fault.Words()
	}
	for _, name := range append([]string{destination}, slices.Sorted(maps.Keys(current))...) {
		// A former name that it has yet to learn of may hold operations on the same payment.
		_, published := current[name]
		_, learnt := s.current[name]
		if s.settings[name] != current[name] || published && !learnt && s.settings[name] == "" {
			return notCurrent(name)
		}
	}
	return ""
}

func notCurrent(destinations string) string {
	return "its settings for " + destinations + " are not the current ones"
}

// differing names the destinations for which its settings are not the current ones.
func (s standing) differing() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(s.settings)), maps.Keys(s.current))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return s.settings[name] == s.current[name].Fingerprint })
}

// Aside says why this replica leaves some or all operations to others, as of its last heartbeat. It is empty if it leaves none.
func (f *Control) Aside() string {
	own := f.replica.standing()
	if differing := own.differing(); own.fault == "" && len(differing) > 0 {
		return notCurrent(strings.Join(differing, ", "))
	}
	return own.fault.Words()
}

func (f *Control) StandsAsideFor(destination string) bool {
	own := f.replica.standing()
	return own.whyAside(destination, own.current.Around(destination)) != ""
}

// LeavesLane counts batches, imports and reconciliations as touching every destination.
func (f *Control) LeavesLane(lane jobs.Lane) bool {
	if lane == jobs.BatchLane {
		return f.Aside() != ""
	}
	own := f.replica.standing()
	for name := range own.settings {
		if lane == jobs.To(name) || lane == jobs.AheadTo(name) {
			return f.StandsAsideFor(name)
		}
	}
	return false
}

// WhyAside is empty if the replica may judge the destination's operations, on the footing that a transaction has found.
func (f *Control) WhyAside(destination string, footing models.Footing) string {
	own := f.replica.standing()
	if own.demands.Fsync && footing.WithoutFsync {
		own.fault = models.FaultFsync
	}
	return own.whyAside(destination, footing.Current)
}

// IsCurrent reports whether its settings for the destination are the published ones.
func (f *Control) IsCurrent(destination string) bool {
	own := f.replica.standing()
	return own.settings[destination] == own.current[destination].Fingerprint
}

// Remembering is for a request that may write. Call remember before its answer: if it changed no operation,
// a heartbeat then follows its commits in the log, so that a failover cannot lose them unseen.
func (f *Control) Remembering(ctx context.Context) (_ context.Context, remember func()) {
	remembered := new(atomic.Bool)
	return context.WithValue(ctx, rememberedKey{}, remembered), func() {
		own := f.replica.standing()
		if !own.joined() || remembered.Load() {
			return
		}
		if err := f.beat(context.WithoutCancel(ctx), own.begun); err != nil {
			f.replica.update(func(s *standing) { s.unsure = true })
		}
	}
}

type rememberedKey struct{}

// Memory is the last of what this replica has committed.
func (f *Control) Memory() models.Memory { return f.replica.standing().Memory }

// Remember follows the commit of a change, and comes before any call or answer that rests on it.
// Found holds the commits of the Memory that its transaction saw, which the new one stands for.
func (f *Control) Remember(ctx context.Context, saved models.Commit, found []models.Commit) {
	if remembered, ok := ctx.Value(rememberedKey{}).(*atomic.Bool); ok {
		remembered.Store(true)
	}
	f.replica.update(func(s *standing) {
		if s.joined() && saved != (models.Commit{}) {
			s.forget(found)
			s.Commits = append(s.Commits, saved)
		}
	})
}
