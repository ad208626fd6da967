package api_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

const (
	claim      = operations + "/claim"
	jobPayload = `{"reference": "k", "site_id": "site-1"}`
	noAnswer   = `"error": "timeout"`
	allCalls   = `"complete": true`
)

// claimant is a workflow that makes the job with the key k itself, with its own credentials.
type claimant struct {
	*apptest.App
	t           *testing.T
	token       *apptest.Token
	destination string
}

func newClaimant(t *testing.T, options ...apptest.Option) claimant {
	app := apptest.New(t, options...)
	return claimant{app, t, app.Token, "jobs"}
}

func (c claimant) ask(members ...string) apptest.Reply {
	return c.token.Post(claim, submission("k", c.destination, jobPayload, members...))
}

func (c claimant) granted() apptest.Reply {
	c.t.Helper()
	return requireStatus(c.t, http.StatusCreated, c.ask())
}

func (c claimant) refused(code string) apptest.Reply {
	c.t.Helper()
	return requireConflict(c.t, code, c.ask())
}

func requireConflict(t *testing.T, code string, reply apptest.Reply) apptest.Reply {
	t.Helper()
	require.Equal(t, code, requireProblem(t, http.StatusConflict, reply).Field("code"), reply.Body)
	return reply
}

// call returns the members of an attempt that say what came of it.
func (c claimant) call(granted apptest.Reply) string {
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodPost, c.ProviderURL+"/v1/jobs", strings.NewReader(jobPayload))
	require.NoError(c.t, err)
	request.Header = http.Header{
		"Authorization": {"Bearer " + sandbox.APIKey}, "Content-Type": {"application/json"},
		"Idempotency-Key": {granted.Field("idempotency_key").(string)},
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return noAnswer
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	return fmt.Sprintf(`"status": %d, "body": %q`, response.StatusCode, body)
}

func (c claimant) tell(granted apptest.Reply, result string, members ...string) apptest.Reply {
	c.t.Helper()
	members = append(members, fmt.Sprintf(`"attempts": [{"id": %q, %s}]`, granted.Field("attempt_id"), result))
	return requireStatus(c.t, http.StatusOK, c.token.Post(report, submission("k", c.destination, jobPayload, members...)))
}
