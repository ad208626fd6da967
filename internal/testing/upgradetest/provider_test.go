package upgradetest_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

const providerAddress = "127.0.0.1:29713"

// ledger is ledger.json.
type ledger struct {
	// At is the moment of the dump and the backup.
	At      time.Time
	Charges []sandbox.Charge
	Writes  []write
	// Finished is what effectsAt returned once the release had finished the work.
	Finished []string
}

// write is a request that reached the provider's ledger, with the id of what it made.
type write struct {
	At                                 time.Time
	Path, ContentType, Key, Body, Made string
	Failed                             bool
}

// serveProvider waits for its turn at the address, which another run of this test may hold.
func serveProvider(t *testing.T, provider http.Handler) {
	t.Helper()
	var listener net.Listener
	require.Eventually(t, func() bool {
		var err error
		listener, err = net.Listen("tcp", providerAddress)
		return err == nil
	}, time.Minute, 20*time.Millisecond, "%s is in use", providerAddress)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: provider, ReadHeaderTimeout: time.Minute}}
	server.Start()
	t.Cleanup(server.Close)
}

// replay brings the sandbox and the clock to the ledger's moment. The sandbox makes
// up new ids, so the handler that it returns calls each by the one that the release saw.
func (l ledger) replay(t *testing.T, app *apptest.App) http.Handler {
	t.Helper()
	for _, charge := range l.Charges {
		app.Provider.AddCharge(charge)
	}
	var toNew, toOld []string
	for _, written := range l.Writes {
		app.Skip(written.At.Sub(app.Now()))
		app.Provider.OnApplied(func(_ sandbox.Request, id string) {
			toNew, toOld = append(toNew, written.Made, id), append(toOld, id, written.Made)
		})
		if written.Failed {
			app.Provider.FailNext(sandbox.FailedEffect("expired_or_canceled_card"))
		}
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, written.Path, strings.NewReader(written.Body))
		request.Header = http.Header{"Authorization": {"Bearer " + sandbox.APIKey}, "Content-Type": {written.ContentType}, "Idempotency-Key": {written.Key}}
		app.Provider.ServeHTTP(httptest.NewRecorder(), request)
	}
	app.Provider.OnApplied(nil)
	require.Len(t, toOld, 2*len(l.Writes))
	app.Skip(l.At.Sub(app.Now()))

	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		request.URL.Path = strings.NewReplacer(toNew...).Replace(request.URL.Path)
		reply := httptest.NewRecorder()
		app.Provider.ServeHTTP(reply, request)
		for name, values := range reply.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(reply.Code)
		_, _ = io.WriteString(w, strings.NewReplacer(toOld...).Replace(reply.Body.String()))
	})
}

// effectsAt lists everything that the provider has made, with the idempotency key that it was made under.
func effectsAt(provider *sandbox.Provider) (effects []string) {
	for _, refund := range provider.Refunds() {
		effects = append(effects, fmt.Sprintf("refund of %d on %s, %s, under %s", refund.Amount, refund.Charge, refund.Status, refund.IdempotencyKey))
	}
	for _, record := range slices.Concat(provider.Jobs(), provider.Records(sandbox.Tags)) {
		effects = append(effects, fmt.Sprintf("%s %s, deleted: %t, under %s", record.Collection, record.Reference, record.Deleted, record.IdempotencyKey))
	}
	slices.Sort(effects)
	return effects
}
