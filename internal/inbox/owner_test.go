package inbox_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestNewWorkGoesToItsNamedOwnerOrElseToTheWorkflowsInTurn(t *testing.T) {
	d := open(t)
	ownerOf := func(named string) rules.UserID {
		submission := apptest.Job(fmt.Sprint("job-", d.operations()))
		submission.Workflow.Name, submission.Owner = "support-refunds", named
		return *d.Report(submission, timedOut).Row().OwnerID
	}

	require.Equal(t, []rules.UserID{d.Support.ID, d.Manager.ID, d.Support2.ID, d.Support.ID},
		[]rules.UserID{ownerOf(""), ownerOf("Manager@example.com"), ownerOf(""), ownerOf("")})

	require.NoError(t, d.Auth.DisableUser(t.Context(), d.Admin.Actor(), d.Support2.ID))
	require.Equal(t, []rules.UserID{d.Support.ID, d.Support.ID}, []rules.UserID{ownerOf(""), ownerOf(d.Support2.Email)})
}

func TestOnlyTheOwnerRetriesAndChangesOfOwnerAreLogged(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.DropRequest())
	d.must(d.Inbox.HandOver(t.Context(), refund.By(d.Support2), d.Support2.ID, ""))
	require.Equal(t, rules.NotOwner, d.refusal(d.retry(refund)).Obstacle)
	d.must(d.Inbox.HandOver(t.Context(), refund.By(d.Manager), d.Manager.ID, ""))
	require.Equal(t, rules.WrongRole, d.refusal(d.Inbox.Retry(t.Context(), refund.By(d.Manager), decide.RetryForm{})).Obstacle)
	require.Equal(t, "owner", d.badField(d.Inbox.HandOver(t.Context(), refund.By(d.Manager), d.Admin.ID, "")))
	d.paid()

	d.must(d.Inbox.HandOver(t.Context(), refund.By(d.Manager), d.Support.ID, "Yours now"))
	d.must(d.retry(refund))

	d.paid(3000)
	require.Contains(t, d.history(refund), "Sample manager: Took it over from Sample support2.")
	require.Contains(t, d.history(refund), "Sample manager: Handed it to Sample support. Yours now")
}
