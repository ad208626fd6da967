package importer

import "context"

// turn belongs to the process, as memory does.
var turn = make(chan struct{}, 1)

// InTurn runs work that may fill the memory, such as unpacking a file, while no other such work runs.
// Call it outside any transaction, or those who wait could hold every connection, and never from within work.
func InTurn[T any](ctx context.Context, work func() (T, error)) (result T, err error) {
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
		return work()
	case <-ctx.Done():
		return result, ctx.Err()
	}
}
