package inbox_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/models"
)

func TestARepairCannotTakeTheReferenceOfAnotherOperation(t *testing.T) {
	d := open(t)
	d.Send(apptest.Job("first"))
	job := d.Send(withPayload(apptest.Job("second"), `{"reference":"second"}`))
	repair := func(reference string) (*inbox.Case, error) {
		return d.Inbox.Revise(t.Context(), job.By(d.Support), decide.Edit{Payload: `{"reference":"` + reference + `","site_id":"s-1"}`, Send: true}, reason)
	}

	require.Equal(t, "payload", d.badField(repair("first")))

	d.must(repair("third"))
	d.Send(apptest.Job("third"))
	require.Contains(t, d.refusal(d.approve(job)).Because, "“third”")
	require.Len(t, d.Provider.Jobs(), 2)

	d.must(d.Inbox.Withdraw(t.Context(), job.Proposal().ID, d.Support.Actor()))
	d.must(d.exclude(d.Send(withPayload(apptest.Job("dropped"), `{"reference":"dropped"}`))))
	d.must(repair("dropped"))
	d.must(d.approve(job))
	job.Is(rules.Resolved, rules.Applied)
	require.Len(t, d.Provider.Jobs(), 3)
}

func TestARepairThatMeetsATwinIsHeldBesideIt(t *testing.T) {
	s := openShop(t)
	s.sends("", "anna:1", sameRequest)
	s.answers("unfinished", s.post("send", strings.Replace(s.order("anna:2", 3000, sameRequest), "ch_anna", "ch_ana", 1)))
	rerun := s.Operation("anna:2")

	s.As(s.Support).Do(rerun, rules.ActionRevise, url.Values{"payload": {`{"charge": "ch_anna", "amount": 3000}`}, "reason": {"Mistyped."}, "send": {"yes"}})
	s.As(s.Approver).Approve(rerun.Proposal())

	s.heldFor(rerun, rules.SameRequest)
	s.paidOn("anna", 3000)
}

func TestAFindingIsNotCreditedToAProviderThatWasNamedLater(t *testing.T) {
	d := open(t)
	run := d.Report(inbox.Submission{Key: "run-7", Destination: "billing", Payload: []byte(decide.NoPayload)})
	d.Advance(settled)
	d.must(d.findAbsent(run, false))
	finding := run.Proposal()
	d.must(d.approve(run))

	described := decide.Edit{Destination: "stripe", Payment: &decide.PaymentForm{ID: apptest.Charge, Amount: "30"}, Currency: "EUR"}
	d.must(d.Inbox.Revise(t.Context(), run.By(d.Support), described, reason))
	after := d.must(d.approve(run))

	require.Contains(t, after.Explanation().Detail, "Before anyone had said")
	require.Equal(t, "billing", after.ProviderWhenAsked(finding))
	require.Equal(t, "Stripe", after.ProviderWhenAsked(&models.Proposal{CreatedAt: d.Now().Add(time.Second)}))
}
