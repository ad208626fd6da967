package stripe

import (
	"context"
	"net/http"

	"recovery-inbox/internal/destination"
)

// TestConnection lists one refund, and keeps nothing of it.
func (r refunds) TestConnection(ctx context.Context) destination.Connection {
	const what = "A request to list one refund"
	exchange := r.call(ctx, http.MethodGet, "/v1/refunds?limit=1", "", "", "")
	if page := exchange.JSON(); exchange.Status == http.StatusOK && page.Get("data").IsArray() && page.Get("has_more").IsBool() {
		return destination.ReadWorked(what)
	}
	return destination.ReadFailed(what, exchange)
}
