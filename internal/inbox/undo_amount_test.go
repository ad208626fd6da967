package inbox_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

// openLedger keeps credits as the sandbox's jobs and debits as its tags, at one origin.
func openLedger(t *testing.T) shop {
	t.Helper()
	return openShop(t, apptest.OnlyConfig(`
destinations:
  credits:
    <<: &money {kind: http, headers: {Authorization: "Bearer ${SANDBOX_KEY}"}, provider_id: id, amount: amount, currency: currency, payment: site_id}
    url: ${SANDBOX_URL}/v1/jobs
    compensations:
      debit:
        undoes: true
        destination: debits
        payload: &debit {reference: "undo-{provider_id}", site_id: "{payload.site_id}", amount: "{payload.amount}", currency: EUR}
      post-debit: {undoes: true, url: "${SANDBOX_URL}/v1/tags", provider_id: id, payload: *debit}
      in-the-url: {undoes: true, url: "${SANDBOX_URL}/v1/tags?amount={payload.amount}", provider_id: id, payload: {reference: "{provider_id}"}}
      delete: {undoes: true, method: DELETE, url: "${SANDBOX_URL}/v1/jobs/{provider_id}"}
  debits: {<<: *money, url: "${SANDBOX_URL}/v1/tags"}
`))
}

// movement is the body of EUR 30.00 for Anna's order.
func (shop) movement(destination, key string) string {
	return fmt.Sprintf(`{"key": %[1]q, "destination": %q, %s,
		"payload": {"reference": %[1]q, "site_id": "anna", "amount": 3000, "currency": "EUR"}}`, key, destination, sameRequest)
}

func (s shop) moves(code, destination, key string) apptest.Operation {
	s.t.Helper()
	s.answers(code, s.post("send", s.movement(destination, key)))
	return s.Operation(key)
}

func (s shop) carryOut(operation apptest.Operation, name string) {
	s.t.Helper()
	s.must(s.compensate(operation, name))
	s.must(s.approve(operation))
	s.Work()
}

func TestAnUndoBuiltFromWhatWasAskedIsATaskWhereSomethingElseWasPaid(t *testing.T) {
	for _, undo := range []string{"debit", "post-debit", "in-the-url"} {
		for field, value := range map[string]string{"amount": "6000", "currency": "USD"} {
			t.Run(undo+", another "+field, func(t *testing.T) {
				s := openLedger(t)
				s.Provider.FailNext(sandbox.WrongField(field, value))
				credit := s.moves("unfinished", "credits", "first")

				s.must(s.compensate(credit, undo))
				asked := s.As(s.Approver).Get(credit.Proposal().Path()).Text("main")
				s.must(s.approve(credit))
				s.Advance(time.Hour)

				require.Empty(t, s.Provider.Records(sandbox.Tags))
				require.Contains(t, asked, "is built from what was asked for, and the request differs from that in: "+field)
				require.NotContains(t, asked, "credential")
				credit.Is(rules.InReview, rules.Mismatch)
				s.must(s.Inbox.Complete(t.Context(), s.followup(credit).By(s.Support), "Took it all back by hand"))
				s.Work()
				require.Equal(t, rules.Compensated, credit.Row().State)
			})
		}
	}
}

func TestAnUndoThatGoesByTheIDAloneTakesBackAnyAmount(t *testing.T) {
	s := openLedger(t)
	s.Provider.FailNext(sandbox.WrongField("amount", "6000"))
	credit := s.moves("unfinished", "credits", "first")

	s.carryOut(credit, "delete")

	require.True(t, s.Provider.Jobs()[0].Deleted)
	require.Equal(t, rules.Compensated, credit.Row().State)
}

func TestAnUndoOfTheAmountAskedStopsCountingWhenAnotherAmountComesToLight(t *testing.T) {
	s := openLedger(t)
	s.Restart(apptest.Config(`destinations: {credits: {lookup: {url: "${SANDBOX_URL}/v1/jobs?reference={payload.reference}", items: data, match: reference}}}`))
	credit := s.moves("", "credits", "first")
	s.carryOut(credit, "debit")
	require.Equal(t, rules.Compensated, credit.Row().State)
	listed, err := json.Marshal(s.Provider.Jobs()[0].Fields)
	require.NoError(t, err)
	corrected := strings.Replace(string(listed), `"amount":3000`, `"amount":6000,"id":"`+credit.Row().ProviderID+`"`, 1)
	s.Provider.FailNextLookups(sandbox.RawReply(http.StatusOK, `{"data": [`+corrected+`]}`))

	checked := s.check(credit)

	credit.Is(rules.InReview, rules.Mismatch)
	require.False(t, checked.Verdict.Owed)
	require.Contains(t, checked.Explanation().Detail, "“debit” is done, but was built from the amount that was asked for")
	require.Len(t, s.Provider.Records(sandbox.Tags), 1)
}

func TestAHeldReplacementHasItsOriginalsCurrency(t *testing.T) {
	s := shop{open(t)}
	s.Provider.FailNext(sandbox.WrongAmount(wrongAmount))
	refund := s.sends("unfinished", "anna:1")
	s.chargedAgain(refund)
	s.sends("", "anna:2")

	s.carryOut(refund, rules.ReplacementName)

	require.True(t, s.followup(refund).Row().Held)
	require.Equal(t, "€30.00", s.followup(refund).Row().Money())
	s.paidOn("anna", wrongAmount, 3000)
}

func TestADebitIsNoTwinOfACredit(t *testing.T) {
	s := openLedger(t)
	first := s.moves("", "credits", "first")
	s.carryOut(first, "debit")
	debit := s.followup(first)

	s.post("send", s.movement("credits", "rerun"))

	rerun := s.Operation("rerun")
	require.Empty(t, rerun.SeenBy(s.Support).Verdict.Twins)
	_, err := s.Inbox.Link(t.Context(), rerun.By(s.Support), debit.ID.String())
	require.Error(t, err)
	require.NotEqual(t, rules.Excluded, rerun.Row().State)
	require.Len(t, s.Provider.Records(sandbox.Tags), 1)
}

func TestAnUndosDebitIsATwinOfAnotherDebitAlone(t *testing.T) {
	s := openLedger(t)
	credit := s.moves("", "credits", "credit")
	s.moves("", "debits", "debit")

	s.carryOut(credit, "debit")

	require.Equal(t, []string{s.Operation("debit").ID.String()}, s.followup(credit).SeenBy(s.Support).Verdict.Twins)
	require.Len(t, s.Provider.Jobs(), 1)
	require.Len(t, s.Provider.Records(sandbox.Tags), 1)
}
