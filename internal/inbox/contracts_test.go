package inbox_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
)

func TestTheQueueFollowsAChangeOfContractThatTakesBackAProof(t *testing.T) {
	d := open(t, apptest.Jobs("idempotency: false"))
	require.NoError(t, d.Inbox.ServeContracts(t.Context()))
	d.Provider.DropNextRequest()
	job := d.Send(apptest.Job("job"))
	d.Advance(settled)
	d.check(job)
	require.Equal(t, rules.NotApplied, job.Row().Outcome)

	d.Restart(apptest.Jobs("settle: 1h"))
	require.NoError(t, d.Inbox.ServeContracts(t.Context()))
	d.Work()

	require.Equal(t, rules.Unknown, job.Row().Outcome)
	require.Empty(t, d.Provider.Jobs())
}
