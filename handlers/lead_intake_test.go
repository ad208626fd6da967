package handlers_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

const leadPage = "/requests?id=lead-7"

// leadIntake is a workflow of three steps, at providers that have no idempotency keys.
type leadIntake struct {
	*apptest.App
	t *testing.T
}

func newLeadIntake(t *testing.T, options ...apptest.Option) leadIntake {
	var all []apptest.Option
	for _, name := range []string{"contacts", "tasks", "emails"} {
		all = append(all, apptest.Config(fmt.Sprintf(`
destinations:
  %[1]s:
    kind: http
    url: ${SANDBOX_URL}/v1/%[1]s
    headers: {Authorization: "Bearer ${SANDBOX_KEY}"}
    provider_id: id
    sensitive: [email]
    retry: {automatic: true}
    lookup: {url: "${SANDBOX_URL}/v1/%[1]s?reference={payload.reference}", items: data, match: reference, reliable: true}
    compensations:
      note: {title: Tell sales, manual: true}
      remove: {title: Remove from %[1]s, undoes: true, method: DELETE, url: "${SANDBOX_URL}/v1/%[1]s/{provider_id}"}
workflows: {leads: {owners: [support@example.com]}}`, name)))
	}
	return leadIntake{apptest.New(t, append(all, options...)...), t}
}

func stepBody(request, key, destination string, after ...string) map[string]any {
	return map[string]any{
		"key": key, "destination": destination, "after": append([]string{}, after...),
		"payload": map[string]string{"reference": key, "email": "lead@example.com"},
		"request": map[string]string{"id": request}, "workflow": map[string]string{"name": "leads", "execution_id": "7402"},
	}
}

func (l leadIntake) post(verb string, body map[string]any) apptest.Reply {
	text, err := json.Marshal(body)
	require.NoError(l.t, err)
	return l.Token.Post("/api/v1/operations/"+verb, string(text))
}

func (l leadIntake) contact() int {
	return l.post("send", stepBody("lead-7", "contact", "contacts")).Status
}

func (l leadIntake) task() int {
	return l.post("send", stepBody("lead-7", "task", "tasks", "contact")).Status
}

func (l leadIntake) email() int {
	return l.post("send", stepBody("lead-7", "email", "emails", "task")).Status
}

// ledger counts the provider's contacts, tasks and emails.
func (l leadIntake) ledger() []int {
	return []int{len(l.Provider.Records(sandbox.Contacts)), len(l.Provider.Records(sandbox.Tasks)), len(l.Provider.Records(sandbox.Emails))}
}

func (l leadIntake) page() apptest.Page { return l.As(l.Support).Get(leadPage) }

func TestALeadIntakeWhoseTaskGetsNoAnswerEndsWithOneOfEach(t *testing.T) {
	t.Parallel()
	for name, truth := range map[string]struct {
		fault sandbox.Fault
		// finding is what a person sees at a provider that has no lookup.
		finding url.Values
	}{
		"it exists":                   {fault: sandbox.DropReply()},
		"it does not exist":           {fault: sandbox.DropRequest()},
		"unknowable, and it exists":   {sandbox.DropReply(), url.Values{"present": {"yes"}}},
		"unknowable, and it does not": {sandbox.DropRequest(), url.Values{"present": {"no"}, "send": {"yes"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var options []apptest.Option
			if truth.finding != nil {
				options = append(options, apptest.Config("destinations: {tasks: {lookup: null}}"))
			}
			lead := newLeadIntake(t, options...)
			require.Equal(t, http.StatusOK, lead.contact())
			lead.Provider.FailNext(truth.fault)
			for range 2 {
				require.Equal(t, []int{http.StatusOK, http.StatusConflict, http.StatusConflict}, []int{lead.contact(), lead.task(), lead.email()})
			}
			require.Len(t, lead.Provider.Writes(), 2)
			require.Equal(t, "Last verified step: contact", lead.page().Text("#last-verified"))
			require.Contains(t, lead.page().Text("#restart"), "“task” may already have happened")

			lead.Advance(time.Hour)
			if task := lead.Operation("task"); truth.finding != nil {
				task.Is(rules.InReview, rules.Unknown)
				truth.finding.Set("reason", "Looked at the tasks of lead@example.com")
				for _, made := range lead.Provider.Records(sandbox.Tasks) {
					truth.finding.Set("provider_id", made.ID)
				}
				lead.As(lead.Support).Do(task, rules.ActionFinding, truth.finding)
				require.Equal(t, []int{http.StatusOK, http.StatusConflict, http.StatusConflict}, []int{lead.contact(), lead.task(), lead.email()})
				lead.Advance(time.Hour)
				require.Len(t, lead.Provider.Writes(), 2)
				lead.As(lead.Approver).Approve(task.Proposal())
				lead.Advance(time.Hour)
			}
			require.Equal(t, []int{1, 1, 1}, lead.ledger())

			require.Equal(t, []int{http.StatusOK, http.StatusOK, http.StatusOK}, []int{lead.contact(), lead.task(), lead.email()})
			lead.Advance(time.Hour)
			require.Equal(t, []int{1, 1, 1}, lead.ledger())
			require.Equal(t, "✓✓✓", lead.page().Text("#steps .step-mark"))
			require.Contains(t, lead.page().Text("#restart"), "Nothing to restart")
			require.NotContains(t, lead.As(lead.Support).Get("/requests/record.json?id=lead-7").Body, "lead@example.com")
		})
	}
}
