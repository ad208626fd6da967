// Package gather serves the callers who wait at the same moment with one piece of work.
// It has no timer: a caller who finds nothing under way is served at once, and alone.
package gather

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Line is safe for concurrent use once its fields are set.
type Line[T any] struct {
	// Serve leaves its results in the items. It begins after all of them have joined.
	Serve func(ctx context.Context, items []T)
	// Most is how many items a group holds. One group is served at a time, and a second if it has at least Crowd.
	Most, Crowd int
	// Timeout bounds the serving of one group, which no single caller may cancel.
	Timeout time.Duration

	mutex   sync.Mutex
	waiting []*place[T]
	serving int
}

type place[T any] struct {
	item   T
	served chan struct{}
}

// Join returns nil once the item has been served. If it returns the context's error, the item never will be.
func (l *Line[T]) Join(ctx context.Context, item T) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	own := &place[T]{item, make(chan struct{})}
	l.mutex.Lock()
	if l.waiting = append(l.waiting, own); l.hasWorkFor(l.serving + 1) {
		l.serving++
		go l.serveAll() //nolint:contextcheck // A group belongs to none of its callers.
	}
	l.mutex.Unlock()

	select {
	case <-own.served:
	case <-ctx.Done():
		if l.leave(own) {
			return ctx.Err()
		}
		<-own.served
	}
	return nil
}

// Waiting counts the items that have joined and are not being served yet.
func (l *Line[T]) Waiting() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.waiting)
}

func (l *Line[T]) leave(own *place[T]) (left bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	index := slices.Index(l.waiting, own)
	if index >= 0 {
		l.waiting = slices.Delete(l.waiting, index, index+1)
	}
	return index >= 0
}

func (l *Line[T]) serveAll() {
	for group := l.next(); len(group) > 0; group = l.next() {
		items := make([]T, len(group))
		for index, member := range group {
			items[index] = member.item
		}
		ctx, cancel := context.WithTimeout(context.Background(), l.Timeout)
		l.Serve(ctx, items)
		cancel()
		for _, member := range group {
			close(member.served)
		}
	}
}

func (l *Line[T]) hasWorkFor(servers int) bool {
	return servers == 1 && len(l.waiting) > 0 || servers == 2 && len(l.waiting) >= l.Crowd
}

// next returns nothing to a server that is no longer needed.
func (l *Line[T]) next() []*place[T] {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.hasWorkFor(l.serving) {
		l.serving--
		return nil
	}
	group := slices.Clone(l.waiting[:min(len(l.waiting), l.Most)])
	l.waiting = slices.Delete(l.waiting, 0, len(group))
	return group
}
