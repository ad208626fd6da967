package batch_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestABatchDoesNotTakeANamesakesDecisionForItsOwn(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	namesake := app.Approver2.Actor()
	namesake.Name = app.Approver.Name
	operations := strand(app, "stuck", 3, sandbox.DropRequest())
	exclude := preview(t, app, app.Support, "action=exclude&category=test&reason=Load+test").finish()
	approver := app.As(app.Approver)
	signing := approver.Post(exclude.path+"/approve", url.Values{"seen": {"3"}})

	_, err := app.Inbox.Approve(t.Context(), operations[0].Proposal().ID, namesake)
	require.NoError(t, err)
	_, err = app.Inbox.Approve(t.Context(), operations[1].Proposal().ID, app.Approver.Actor())
	require.NoError(t, err)
	app.Work()

	require.Equal(t, "Finished: 2 done, 1 skipped", approver.Get(signing.Path).Text("#batch-standing"))
}
