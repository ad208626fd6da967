package browsertest_test

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"
)

// sendJobWithoutSite hands the demo a job that waits for a repair. Its notes are what a browser would not give back as it got them.
func (v visit) sendJobWithoutSite(key, notes string) {
	body := fmt.Sprintf(`{"key":%q,"destination":"jobs","payload":{"reference":%[1]q,"serial":1.50e3,"notes":%s,"spare":true}}`, key, notes)
	request, err := http.NewRequestWithContext(v.t.Context(), http.MethodPost, v.site.URL.String()+"/api/v1/operations/send", strings.NewReader(body))
	require.NoError(v.t, err)
	request.Header.Set("Authorization", "Bearer "+v.site.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(v.t, err)
	require.NoError(v.t, response.Body.Close())
}

func repairingInFields(v visit) {
	const notes = `"\nRing\r\ntwice\r\u0000 caf\u00e9 "`
	for _, scripts := range []bool{false, true} {
		key := fmt.Sprint("fields-", scripts)
		v.sendJobWithoutSite(key, notes)
		v.signInByKeyboard("Support", v.operation(key)+"/revise", scripts)

		v.TabTo("Remove\nSpare")
		v.Press(" ")
		v.TabTo("Site id")
		v.Press("site-9")
		// Enter asks, and does not press the nearer buttons.
		v.Enter()
		require.Contains(v.t, v.Text(".error-summary"), "reason")
		v.TabTo("Reason")
		v.Press("From the ticket.")
		v.TabTo("Once approved")
		v.Press(" ")
		v.Activate("Ask an approver")

		v.signInByKeyboard("Approver", "/approvals", scripts)
		v.Follow(`//*[@id="mine"]//tr[contains(., "` + key + `")]//a`)
		require.Contains(v.t, v.Text("#difference"), "site-9")
		require.NotContains(v.t, v.Text("#difference"), "Notes")
		v.Activate("Approve and send")

		jobs := v.site.Provider.Jobs()
		sent := jobs[len(jobs)-1].Fields
		require.Equal(v.t, []string{`"site-9"`, "1.50e3", notes, ""}, []string{string(sent["site_id"]), string(sent["serial"]), string(sent["notes"]), string(sent["spare"])})
	}
}
