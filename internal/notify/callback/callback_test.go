package callback_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/dossier"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/models"
)

const secret = "whsec_c2FtcGxlIGNhbGxiYWNrIHNlY3JldA=="

// workflow is a receiver that verifies each message.
type workflow struct {
	*apptest.App
	address string
	status  atomic.Int64

	mutex sync.Mutex
	tries []try
}

type try struct {
	id, path string
	body     gjson.Result
}

func newWorkflow(t *testing.T) *workflow {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	w := &workflow{}
	w.status.Store(http.StatusNoContent)
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		assert.NoError(t, verifier.VerifyIgnoringTimestamp(body, request.Header))
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.tries = append(w.tries, try{request.Header.Get("webhook-id"), request.URL.Path, gjson.ParseBytes(body)})
		response.WriteHeader(int(w.status.Load()))
	}))
	t.Cleanup(server.Close)
	w.address = server.URL
	w.App = apptest.New(t, apptest.Config(fmt.Sprintf("workflows: {told: {callback: {url: '%s/told', secret: '%s'}}}", server.URL, secret)))
	return w
}

func (w *workflow) refund(callbackURL string) apptest.Operation {
	submission := apptest.Refund("refund", 3000)
	submission.Workflow.Name, submission.CallbackURL = "told", callbackURL
	return w.Send(submission)
}

func (w *workflow) heard(path string) (values []string) {
	for _, try := range w.tries {
		values = append(values, try.body.Get(path).String())
	}
	return values
}

func (w *workflow) callback(t *testing.T, operation apptest.Operation) models.Callback {
	t.Helper()
	callbacks, err := dossier.New(w.DB, nil, nil).Callbacks(t.Context(), operation.ID)
	require.NoError(t, err)
	return callbacks[0]
}

func TestTheWorkflowIsToldOnceWhenItsOperationCloses(t *testing.T) {
	t.Parallel()
	w := newWorkflow(t)
	w.Provider.DropNextReply()
	refund := w.refund("")
	w.Advance(time.Hour)
	require.Empty(t, w.tries)

	w.As(w.Support).Do(refund, rules.ActionCheck, nil)
	w.As(w.Support).Do(refund, rules.ActionCheck, nil)
	w.Restart()
	w.Advance(time.Hour)

	require.Equal(t, []string{"operation.closed"}, w.heard("type"))
	require.Equal(t, []string{w.Provider.Refunds()[0].ID}, w.heard("data.provider_id"))
	require.Equal(t, []string{w.URL + refund.Path()}, w.heard("data.url"))
}

func TestAWorkflowThatComesBackHearsOnlyWhatIsStillTrue(t *testing.T) {
	t.Parallel()
	w := newWorkflow(t)
	w.status.Store(http.StatusConflict)
	refund := w.refund("")
	require.NoError(t, w.Provider.FailRefund(w.Provider.Refunds()[0].ID, "expired_or_canceled_card"))
	w.As(w.Support).Do(refund, rules.ActionCheck, nil)
	w.Advance(3 * time.Hour)
	require.Less(t, len(w.tries), 17)
	require.Contains(t, w.As(w.Manager).Get("/callbacks").Text("#failing"), "the answer was 409")
	last := w.tries[len(w.tries)-1]

	w.tries = nil
	w.status.Store(http.StatusOK)
	w.Advance(time.Hour)

	require.Equal(t, []string{"operation.reopened"}, w.heard("type"))
	require.Equal(t, last, w.tries[0])
	require.Equal(t, http.StatusConflict, w.As(w.Support).Post(w.callback(t, refund).Path()+"/resend", nil).Status)
	require.Len(t, w.tries, 1)
}

func TestAGoneAddressIsNoLongerTriedButCanBeResent(t *testing.T) {
	t.Parallel()
	w := newWorkflow(t)
	w.status.Store(http.StatusGone)
	refund := w.refund("")
	w.Advance(2 * time.Hour)
	require.Len(t, w.tries, 1)
	support := w.As(w.Support)
	require.Contains(t, support.Open(refund).Text("#callbacks"), "no longer tried")

	w.status.Store(http.StatusOK)

	require.Equal(t, "Callback: Delivered.", support.Post(w.callback(t, refund).Path()+"/resend", nil).Flash())
	require.Zero(t, support.Get("/callbacks").Find("#stopped").Length())
}

func TestAPersonCanStopTheTries(t *testing.T) {
	t.Parallel()
	w := newWorkflow(t)
	w.status.Store(http.StatusBadGateway)
	refund := w.refund("")
	w.Work()

	w.As(w.Support).Post(w.callback(t, refund).Path()+"/stop", nil)
	w.Advance(time.Hour)

	require.Len(t, w.tries, 1)
}

func TestACallbackWhoseJobWasLostIsStillDelivered(t *testing.T) {
	t.Parallel()
	w := newWorkflow(t)
	w.refund("")
	require.NoError(t, w.DB.Exec("DELETE FROM river_job").Error)

	w.Advance(10 * time.Minute)

	require.Len(t, w.tries, 1)
}

func TestTheNewestOwnAddressIsUsedAndNeverShown(t *testing.T) {
	t.Parallel()
	w := newWorkflow(t)
	w.Provider.DropNextReply()
	w.refund(w.address + "/resume/first-secret")
	refund, support := w.refund(w.address+"/resume/second-secret"), w.As(w.Support)
	w.status.Store(http.StatusNotFound)

	support.Do(refund, rules.ActionCheck, nil)
	w.Work()

	require.Equal(t, "/resume/second-secret", w.tries[0].path)
	require.NotContains(t, support.Open(refund).Body+support.Get("/callbacks").Body, "-secret")
	require.Equal(t, http.StatusNotFound, support.Get(refund.Path()+"/contents/"+refund.Row().CallbackID.String()).Status)
}

func TestAnOwnAddressMustBeOnANamedHost(t *testing.T) {
	t.Parallel()
	w := newWorkflow(t)
	host := strings.TrimPrefix(w.address, "http://")
	for _, refused := range []struct{ workflow, address string }{
		{"told", w.ProviderURL},
		{"told", (&url.URL{Scheme: "http", User: url.User(host), Host: strings.TrimPrefix(w.ProviderURL, "http://")}).String()},
		{"support-refunds", w.address},
	} {
		reply := w.Token.Post("/api/v1/operations/send", fmt.Sprintf(
			`{"key": "k", "destination": "stripe", "payload": {"charge": "ch_1", "amount": 1}, "workflow": {"name": %q}, "callback_url": %q}`,
			refused.workflow, refused.address))
		require.Equal(t, http.StatusUnprocessableEntity, reply.Status)
		require.Contains(t, reply.Body, "callback_url")
	}
	require.Empty(t, w.Provider.Requests())
}

func TestASettingThatCannotWorkIsRefused(t *testing.T) {
	t.Parallel()
	for setting, problem := range map[string]string{
		"{url: 'https://flows.example.com'}":                     "secret is required",
		"{url: 'https://flows.example.com', secret: 'no way'}":   "must be base64",
		"{url: flows.example.com, secret: c2FtcGxl}":             "http or https",
		"{hosts: ['https://n8n.example.com'], secret: c2FtcGxl}": "host name",
		"{secret: c2FtcGxl}":                                     "needs a url",
	} {
		_, err := config.Parse([]byte("workflows: {told: {callback: "+setting+"}}"), nil)
		require.ErrorContains(t, err, problem)
	}
}

func TestASlowReceiverDelaysNoOtherWorkflow(t *testing.T) {
	t.Parallel()
	w := newWorkflow(t)
	arrived, answer := make(chan struct{}, 20), make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		arrived <- struct{}{}
		<-answer
	}))
	defer slow.Close()
	w.Restart(apptest.Config(fmt.Sprintf("workflows: {slow: {callback: {url: '%s', secret: '%s'}}}", slow.URL, secret)))
	// River itself runs these jobs, by the real clock.
	w.Skip(time.Since(w.Now()) - time.Minute)
	for n := range 10 {
		submission := apptest.Job(fmt.Sprint("job-", n))
		submission.Workflow.Name = "slow"
		w.Send(submission)
	}
	require.NoError(t, w.Queue.Start(t.Context()))
	defer func() { require.NoError(t, w.Queue.Stop(t.Context())) }()
	defer close(answer)
	<-arrived

	w.refund("")

	var first models.Callback
	require.Eventually(t, func() bool {
		return w.DB.Where("status = ? OR failure <> ''", models.CallbackDelivered).Find(&first).RowsAffected > 0
	}, time.Minute, 10*time.Millisecond)
	require.Equal(t, models.CallbackDelivered, first.Status, "it waited for none of the others to time out")
}

func TestACallbackThatOnlyWaitsInLineGetsNoSecondJob(t *testing.T) {
	t.Parallel()
	w := newWorkflow(t)
	w.refund("")
	w.Skip(time.Hour)

	require.NoError(t, w.Queue.RunNow(t.Context(), jobs.SweepCallbacks{}))

	var waiting int64
	require.NoError(t, w.DB.Table("river_job").Where("kind = 'call_back'").Count(&waiting).Error)
	require.EqualValues(t, 1, waiting)
}
