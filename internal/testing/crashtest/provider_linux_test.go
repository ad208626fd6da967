package crashtest_test

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"recovery-inbox/internal/trial/sandbox"
)

// The destinations of config.yaml. All but Stripe are named for their collection in the sandbox.
const (
	keysAndLookup = "stripe"
	keysAlone     = "contacts"
	lookupAlone   = "tasks"
	unprotected   = "emails"

	// callDeadline is their timeout and their settle together: after it, another replica may send again.
	callDeadline = 3 * time.Second
	// One write in lossEvery loses its request, and one its reply, which keeps the replicas' jobs busy.
	lossEvery = 40
	trapSize  = 6
)

var destinations = []string{keysAndLookup, keysAlone, lookupAlone, unprotected}

type provider struct {
	*sandbox.Provider
	url  string
	trap atomic.Pointer[trap]
}

// trap holds writes at the provider, before and after their effect in turn, so that a fault meets calls under way.
type trap struct {
	*sandbox.Hang
	caught int
	full   chan struct{}
}

func startProvider(t *testing.T) *provider {
	p := &provider{Provider: sandbox.New(time.Now)}
	p.ChooseFaults(p.chooseFault)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The sandbox honours a key wherever it gets one.
		if collection := strings.TrimPrefix(r.URL.Path, "/v1/"); collection == lookupAlone || collection == unprotected {
			r.Header.Del("Idempotency-Key")
		}
		p.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *provider) setTrap() *trap {
	set := &trap{Hang: sandbox.NewHang(), full: make(chan struct{})}
	p.trap.Store(set)
	return set
}

func (p *provider) chooseFault(request sandbox.Request) sandbox.Fault {
	if !request.IsWrite() {
		return sandbox.Fault{}
	}
	if set := p.trap.Load(); set != nil && set.caught < trapSize {
		if set.caught++; set.caught == trapSize {
			close(set.full)
		}
		if set.caught%2 == 0 {
			return sandbox.HangBeforeApplying(set.Hang)
		}
		return sandbox.HangAfterApplying(set.Hang)
	}
	switch rand.N(lossEvery) {
	case 0:
		return sandbox.DropRequest()
	case 1:
		return sandbox.DropReply()
	}
	return sandbox.Fault{}
}

// ledger lists the ids of the effects by operation key, which is also each charge's id and each record's reference.
func (p *provider) ledger() map[string][]string {
	effects := map[string][]string{}
	for _, refund := range p.Refunds() {
		effects[refund.Charge] = append(effects[refund.Charge], refund.ID)
	}
	for _, collection := range sandbox.Collections() {
		for _, record := range p.Records(collection) {
			effects[record.Reference] = append(effects[record.Reference], record.ID)
		}
	}
	return effects
}
