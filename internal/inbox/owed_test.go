package inbox_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

// owing is a refund of the wrong amount that has been undone.
func (d desk) owing() apptest.Operation {
	refund := d.refund(sandbox.WrongAmount(wrongAmount))
	d.chargedAgain(refund)
	return refund
}

func (d desk) queueSaysOwed() string { return d.As(d.Support).Get("/").Text("#owed-line") }

func TestADebtStaysAboveTheQueueUntilItsReplacementIsApproved(t *testing.T) {
	d := open(t)
	d.chargedAgain(d.SendRefund("undone on purpose", 500))
	require.Empty(t, d.queueSaysOwed())
	refund := d.owing()
	d.must(d.compensate(refund, rules.ReplacementName))

	queue := d.As(d.Support).Get("/")
	require.Contains(t, queue.Text("#owed-line"), "Still owed: 1 closed operation.")
	list := d.As(d.Support).Get(queue.Find("#owed-line a").AttrOr("href", ""))
	require.Equal(t, 1, list.Find("#queue [data-row]").Length())
	require.Contains(t, list.Text("#queue"), refund.Row().Name())

	d.must(d.approve(refund))
	d.Work()

	require.Empty(t, d.queueSaysOwed())
	d.paid(500, wrongAmount, 3000)
}

func TestADebtIsWhatWasAskedForAndItsTaskLeadsToIt(t *testing.T) {
	d := open(t)
	submission := apptest.Refund("refund", 3000)
	submission.Customer.Email = "ada@example.com"
	d.Provider.FailNext(sandbox.WrongAmount(wrongAmount))
	refund, support := d.Send(submission), d.As(d.Support)
	task := d.chargedAgain(refund)
	customer := func() string { return support.Get(refund.Path() + "/customer").Text("#customer-money") }

	require.Equal(t, refund.Path(), support.Open(task).Find("#to-debt").AttrOr("href", ""))
	require.NotContains(t, support.Open(task).Text("#plan"), "Nothing more")
	require.Regexp(t, `Still owed\s*€30.00`, customer())
	for _, text := range []string{support.Open(refund).Text("h1"), support.Get("/?tab=owed").Text("main"), support.Get("/?tab=closed").Text("#operation-" + refund.ID.String())} {
		require.Contains(t, text, "€30.00")
		require.NotContains(t, text, "€60.00")
	}

	d.must(d.compensate(refund, rules.ReplacementName))
	d.must(d.approve(refund))
	d.Work()

	require.Regexp(t, `Refunded\s*€30.00.*Undone\s*€60.00`, customer())
	require.Empty(t, support.Open(task).Text("#to-debt"))
}

func TestADebtIsNotErasedUntilItIsPaid(t *testing.T) {
	d := open(t)
	refund := d.owing()
	d.Advance(time.Hour)

	require.ErrorContains(t, d.Inbox.Erase(t.Context(), refund.ID, d.Admin.Actor(), "Asked for."), "still owes what was asked for")

	d.must(d.compensate(refund, rules.ReplacementName))
	d.must(d.approve(refund))
	d.Advance(time.Hour)
	d.paid(wrongAmount, 3000)
	require.NoError(t, d.Inbox.Erase(t.Context(), refund.ID, d.Admin.Actor(), "Asked for."))
}

func TestADebtComesBackWhenItsReplacementIsSetAside(t *testing.T) {
	d := open(t)
	refund := d.owing()
	replacement := d.refusedUndo(refund, rules.ReplacementName)
	d.Work()
	require.Empty(t, d.queueSaysOwed())

	d.must(d.exclude(replacement))
	d.Work()

	require.Contains(t, d.queueSaysOwed(), "1 closed operation")
	d.paid(wrongAmount)
}

func TestADebtEndsWhenAPersonSaysThatItIsSettled(t *testing.T) {
	d := open(t)
	refund := d.owing()

	d.must(d.reopen(refund))
	d.must(d.Inbox.Exclude(t.Context(), refund.By(d.Support), rules.SettledAnotherWay, "By bank transfer"))
	d.must(d.approve(refund))

	require.True(t, refund.Row().State.Closed())
	require.Empty(t, d.queueSaysOwed())
	d.paid(wrongAmount)
}
