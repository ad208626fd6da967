// Package requestid carries the id that ties an answer to its lines in the log.
package requestid

import (
	"context"
	"crypto/rand"
)

type key struct{}

// New returns a context with a fresh id. A caller's own is never taken, so nobody can plant one in the log.
func New(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, rand.Text()) }

// Of returns the id, or "" outside a request.
func Of(ctx context.Context) string {
	id, _ := ctx.Value(key{}).(string)
	return id
}
