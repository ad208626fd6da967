package sandbox

import (
	"context"
	"sync"
)

// Hang holds requests open. Any number may share one; its signals speak of the first.
type Hang struct {
	arrived, released, ended signal
}

// NewHang returns a Hang for HangBeforeApplying or HangAfterApplying.
func NewHang() *Hang {
	return &Hang{arrived: newSignal(), released: newSignal(), ended: newSignal()}
}

// Arrived is closed once a request is hanging.
func (h *Hang) Arrived() <-chan struct{} { return h.arrived.fired }

// Ended is closed once that request has done all that it will do, whether released or abandoned.
func (h *Hang) Ended() <-chan struct{} { return h.ended.fired }

// Release lets every request go on, now and later. It can be called more than once.
func (h *Hang) Release() { h.released.fire() }

// wait reports false if the client went away first. A nil Hang holds nothing up.
func (h *Hang) wait(ctx context.Context) bool {
	if h == nil {
		return true
	}
	h.arrived.fire()
	select {
	case <-h.released.fired:
		return true
	case <-ctx.Done():
		return false
	}
}

func (h *Hang) leave() {
	if h != nil {
		h.ended.fire()
	}
}

type signal struct {
	fired chan struct{}
	fire  func()
}

func newSignal() signal {
	fired := make(chan struct{})
	return signal{fired: fired, fire: sync.OnceFunc(func() { close(fired) })}
}

// Late keeps requests whose clients have already been sent away.
type Late struct {
	mu   sync.Mutex
	held []func()
}

// NewLate returns a Late for ArriveLate or StoredErrorFinishingLate.
func NewLate() *Late { return &Late{} }

// Land carries out the requests kept so far, oldest first, and returns how many there were.
func (l *Late) Land() int {
	l.mu.Lock()
	held := l.held
	l.held = nil
	l.mu.Unlock()
	for _, land := range held {
		land()
	}
	return len(held)
}

func (l *Late) hold(land func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = append(l.held, land)
}
