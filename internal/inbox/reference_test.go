package inbox_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

const refusedOnce = allCalls + `, "attempts": [{"status": 429}]`

func (s shop) reports(key, fields string) apptest.Operation {
	s.t.Helper()
	s.answers("", s.post("report", s.order(key, 3000, fields)))
	return s.Operation(key)
}

func (s shop) imports(key string) apptest.Operation {
	s.t.Helper()
	row := &inbox.ImportedRun{Submission: withPayload(apptest.Refund(key, 3000), `{"charge":"`+s.charge(key)+`","amount":3000}`)}
	require.NoError(s.t, s.Inbox.Import(s.t.Context(), inbox.Import{ID: models.NewID(), By: s.Support.Actor()}, []*inbox.ImportedRun{row}))
	return s.Operation(key)
}

// paidUnder fails the test unless the payment has one refund, with that reference.
func (s shop) paidUnder(payment, reference string) {
	s.t.Helper()
	s.paidOn(payment, 3000)
	require.Equal(s.t, reference, s.Provider.RefundsOf("ch_" + payment)[0].Metadata["operation_key"])
}

func TestACallersPayloadGainsTheReferenceSoThatALostReplyIsFound(t *testing.T) {
	s := openShop(t)
	imported, refused := s.imports("imported:1"), s.reports("refused:1", refusedOnce)
	s.Skip(settled)
	s.check(imported)
	s.must(s.retry(imported))
	s.Provider.FailNext(sandbox.DropReply(), sandbox.DropReply())
	s.must(s.approve(imported))
	s.must(s.retry(refused))

	s.Skip(keyExpired)
	for payment, operation := range map[string]apptest.Operation{"imported": imported, "refused": refused} {
		s.check(operation)
		operation.Is(rules.Resolved, rules.Applied)
		s.paidUnder(payment, operation.Key)
	}
}

func TestTheKeyCoversAResendWithTheAddedReferenceButNoClaimWithout(t *testing.T) {
	s := openShop(t)
	operation := s.reports("anna:1", refusedOnce)
	late := s.Provider.DelayNextRequest()
	s.must(s.retry(operation))
	require.Equal(t, http.StatusConflict, s.post("claim", s.order("anna:1", 3000)).Status)

	s.must(s.retry(operation))
	late.Land()
	operation.Is(rules.Resolved, rules.Applied)
	s.paidUnder("anna", "anna:1")
}

func TestBytesThatAKeyHasCarriedStayAsTheyAre(t *testing.T) {
	s := openShop(t)
	s.must(s.retry(s.reports("keyed:1", allCalls+`, "attempts": [{"status": 429, "idempotency_key": "theirs"}]`)))
	s.paidUnder("keyed", "")

	s.answers("", s.post("claim", s.order("claimed:1", 3000)))
	s.Skip(settled)
	s.must(s.retry(s.Operation("claimed:1")))
	s.paidUnder("claimed", "")

	own := `{"charge":"` + s.charge("own") + `","amount":3000,"metadata":{"operation_key":"theirs"}}`
	s.must(s.report(inbox.Report{Submission: withPayload(apptest.Refund("own:1", 3000), own), Attempts: []inbox.ReportedAttempt{{Status: 429}}, Complete: true}))
	s.must(s.retry(s.Operation("own:1")))
	s.paidUnder("own", "theirs")
}

func TestALookalikeMayBeFromAnOpenCallWithoutAReference(t *testing.T) {
	s := openShop(t)
	s.byHand("unmarked", 3000)
	s.byHand("unsent", 3000)
	imported := s.imports("unmarked:1")
	s.check(imported)

	page := s.As(s.Support).Open(imported).Text("main")
	require.Contains(t, page, "Perhaps this operation's own call")
	require.NotContains(t, page, "Not through this inbox")
	require.Contains(t, s.As(s.Support).Open(s.sends("held_by_lookalike", "unsent:1")).Text("main"), "perhaps by hand")
}
