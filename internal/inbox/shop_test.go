package inbox_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

const (
	sameRequest = `"request": {"id": "request-1"}`
	allCalls    = `"complete": true`
	sayWhy      = "It was for something else."
)

// shop is the README's inbox, reached as workflows and people reach it. A key starts with
// the name of its payment, of EUR 100.00: "anna:1" and "anna:2" both refund ch_anna.
type shop struct{ desk }

func openShop(t *testing.T, options ...apptest.Option) shop {
	t.Helper()
	readme := apptest.OnlyConfig(`destinations: {stripe: {kind: stripe, url: "${SANDBOX_URL}", api_key: "${SANDBOX_KEY}"}}`)
	return shop{open(t, append([]apptest.Option{readme}, options...)...)}
}

func (s shop) charge(key string) string {
	name, _, _ := strings.Cut(key, ":")
	return s.Provider.AddCharge(sandbox.Charge{ID: "ch_" + name}).ID
}

// order is the body of a refund, with further fields in JSON.
func (s shop) order(key string, amount int64, fields ...string) string {
	body := fmt.Sprintf(`"key": %q, "destination": "stripe", "payload": {"charge": %q, "amount": %d}`, key, s.charge(key), amount)
	return "{" + strings.Join(append([]string{body}, fields...), ", ") + "}"
}

func (s shop) post(route, body string, headers ...string) apptest.Reply {
	s.t.Helper()
	return s.Token.Post("/api/v1/operations/"+route, body, headers...)
}

// answers fails the test unless the reply is a success, for an empty code, or else a 409 with the code.
func (s shop) answers(code string, reply apptest.Reply) apptest.Reply {
	s.t.Helper()
	if code == "" {
		require.Less(s.t, reply.Status, http.StatusMultipleChoices, reply.Body)
	} else {
		require.Equal(s.t, http.StatusConflict, reply.Status, reply.Body)
		require.Equal(s.t, code, reply.Field("code"), reply.Body)
	}
	return reply
}

// sends sends EUR 30.00, and expects the code.
func (s shop) sends(code, key string, fields ...string) apptest.Operation {
	s.t.Helper()
	s.answers(code, s.post("send", s.order(key, 3000, fields...)))
	return s.Operation(key)
}

// strands sends EUR 30.00 into a fault.
func (s shop) strands(fault sandbox.Fault, key string, fields ...string) apptest.Operation {
	s.t.Helper()
	s.Provider.FailNext(fault)
	return s.sends("unfinished", key, fields...)
}

func (s shop) byHand(payment string, amount int64) string {
	s.t.Helper()
	refund, err := s.Provider.RefundByHand(s.charge(payment), amount)
	require.NoError(s.t, err)
	return refund.ID
}

func (s shop) byHandUnder(key string, amount int64) string {
	s.t.Helper()
	id := s.byHand(key, amount)
	require.NoError(s.t, s.Provider.SetRefundMetadata(id, map[string]string{"operation_key": key}))
	return id
}

// paidOn fails the test unless the payment's live refunds are exactly these amounts.
func (s shop) paidOn(payment string, amounts ...int64) {
	s.t.Helper()
	var live []int64
	for _, refund := range s.Provider.RefundsOf("ch_" + payment) {
		if refund.Status.Live() {
			live = append(live, refund.Amount)
		}
	}
	require.Equal(s.t, amounts, live, payment)
}

// heldFor fails the test unless exactly these grounds hold the operation.
func (s shop) heldFor(operation apptest.Operation, want ...rules.Ground) {
	s.t.Helper()
	var grounds []rules.Ground
	for _, hold := range operation.SeenBy(s.Support).Verdict.Holds {
		grounds = append(grounds, hold.Ground)
	}
	require.Equal(s.t, want, grounds, operation.Key)
}

func (s shop) callSame(by *apptest.Browser, operation apptest.Operation, other string) apptest.Page {
	s.t.Helper()
	return by.Do(operation, rules.ActionLink, url.Values{"provider_id": {other}})
}

func (s shop) callSeparate(by *apptest.Browser, operation apptest.Operation) apptest.Page {
	s.t.Helper()
	return by.Do(operation, rules.ActionRetry, url.Values{"separate": {"yes"}, "reason": {sayWhy}, "send": {"yes"}})
}

func (s shop) excludeAs(category rules.Category, operation apptest.Operation) {
	s.t.Helper()
	s.must(s.Inbox.Exclude(s.t.Context(), operation.By(s.Support), category, reason))
}

// together posts the bodies at once, and counts the successes.
func (s shop) together(route string, bodies ...string) (succeeded int) {
	s.t.Helper()
	replies := make([]apptest.Reply, len(bodies))
	var callers sync.WaitGroup
	for index, body := range bodies {
		callers.Go(func() { replies[index] = s.post(route, body) })
	}
	callers.Wait()
	for _, reply := range replies {
		if reply.Status != http.StatusConflict {
			s.answers("", reply)
			succeeded++
		}
	}
	return succeeded
}
