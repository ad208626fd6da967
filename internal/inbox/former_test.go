package inbox_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

// openToRename is a shop whose settings are published, as those of a running inbox are.
func openToRename(t *testing.T, settings string) shop {
	t.Helper()
	s := openShop(t, stripeAs("stripe", settings))
	s.Join()
	return s
}

func (s shop) serveWith(options ...apptest.Option) {
	s.Leave()
	s.Restart(options...)
	s.Join()
	s.Work()
}

// renamed is the body of a refund for the same request, at the destination's new name.
func (s shop) renamed(key string, amount int64) string {
	return strings.Replace(s.order(key, amount, sameRequest), `"stripe"`, `"refunds"`, 1)
}

// claimsAndPays is a workflow that knows the old name alone, and refunds whenever it may.
func (s shop) claimsAndPays(key string) apptest.Reply {
	reply := s.post("claim", s.order(key, 3000, sameRequest))
	if reply.Status == http.StatusCreated {
		s.byHand(key, 3000)
	}
	return reply
}

func (s shop) reportsStatus(key string, attempt any, status int) {
	s.t.Helper()
	attempts := fmt.Sprintf(`"attempts": [{"id": %q, "status": %d, "started_at": %q, "body": {"error": {"type": "api_error"}}}]`,
		attempt, status, s.Now().Format(time.RFC3339Nano))
	s.answers("", s.post("report", s.order(key, 3000, sameRequest, allCalls, attempts)))
}

func TestAClaimUnderAMistypedNameIsRefused(t *testing.T) {
	s := openShop(t)
	claim := func(name string) apptest.Reply {
		return s.post("claim", strings.Replace(s.order("anna:"+name, 3000), `"stripe"`, strconv.Quote(name), 1))
	}

	for _, slip := range []string{"Stripe", "STRIPE", "strpie", "stripes"} {
		refused := claim(slip)
		require.Equal(t, http.StatusUnprocessableEntity, refused.Status, slip)
		require.Contains(t, refused.Body, "too like “stripe”")
	}
	require.Equal(t, http.StatusCreated, claim("bank").Status)
}

func TestARenamedDestinationKeepsItsTwins(t *testing.T) {
	for name, settings := range map[string]string{"with a lookup": "", "without": "lookup: false"} {
		t.Run(name, func(t *testing.T) {
			s := openToRename(t, settings)
			s.sends("", "anna:1", sameRequest)
			s.serveWith(stripeAs("refunds", settings))

			s.answers("held_by_twin", s.post("send", s.renamed("anna:2", 3000)))
			s.answers("", s.post("send", s.renamed("anna:3", 500)))

			s.Advance(time.Hour)
			s.paidOn("anna", 3000, 500)
		})
	}
}

func TestARenamedDestinationKeepsATwinThatMadeNoCall(t *testing.T) {
	s := openToRename(t, "")
	s.byHand("anna", 500)
	s.excludeAs(rules.SettledAnotherWay, s.sends("held_by_lookalike", "anna:1", sameRequest))
	s.serveWith(stripeAs("refunds", "lookup: false"))

	s.answers("held_by_twin", s.post("send", s.renamed("anna:2", 3000)))

	s.paidOn("anna", 500)
}

func TestNothingIsClaimedAgainUnderAFormerName(t *testing.T) {
	s := openToRename(t, "")
	claim := s.answers("", s.post("claim", s.order("anna:1", 3000, sameRequest)))
	s.reportsStatus("anna:1", claim.Field("attempt_id"), http.StatusTooManyRequests)
	s.serveWith(stripeAs("refunds", ""))
	s.answers("", s.post("send", s.renamed("anna:2", 3000)))
	s.Advance(time.Hour)

	refused := s.claimsAndPays("anna:1")

	s.paidOn("anna", 3000)
	require.Equal(t, http.StatusConflict, refused.Status)
	require.Contains(t, s.claimsAndPays("ben:1").Field("detail"), "no longer set up")
}

func TestNoNewKeyIsClaimedUnderAFormerName(t *testing.T) {
	for name, after := range map[string]apptest.Option{"renamed": stripeAs("refunds", ""), "removed": apptest.OnlyConfig("destinations: {}")} {
		t.Run(name, func(t *testing.T) {
			s := openToRename(t, "")
			s.sends("", "anna:1", sameRequest)
			s.serveWith(after)

			refused := s.claimsAndPays("anna:2")

			s.paidOn("anna", 3000)
			require.Equal(t, http.StatusConflict, refused.Status)
			s.answers("", s.post("claim", strings.Replace(s.order("ben:1", 3000), `"stripe"`, `"never-configured"`, 1)))
		})
	}
}

func TestANameThatIsConfiguredAgainWorksAgain(t *testing.T) {
	s := openToRename(t, "")
	s.serveWith(stripeAs("refunds", ""))
	s.claimsAndPays("anna:1")
	s.paidOn("anna")

	s.serveWith(stripeAs("stripe", ""))
	s.claimsAndPays("anna:1")

	s.paidOn("anna", 3000)
}

func TestACallReportedUnderAFormerNameHoldsItsRerun(t *testing.T) {
	s := openToRename(t, "")
	s.serveWith(stripeAs("refunds", ""))
	s.reportsStatus("anna:1", "1", http.StatusInternalServerError)

	rerun := s.post("send", s.renamed("anna:2", 3000))
	s.byHandUnder("anna:1", 3000)
	s.Advance(time.Hour)

	s.paidOn("anna", 3000)
	s.answers("held_by_unknown", rerun)
	s.Operation("anna:1").Is(rules.Resolved, rules.Applied)
}

func TestAFailureUnderAFormerNameComesToLight(t *testing.T) {
	for name, by := range map[string]func(shop, apptest.Operation){
		"a check":         func(s shop, first apptest.Operation) { s.check(first) },
		"a rerun's check": func(s shop, _ apptest.Operation) { s.post("claim", s.renamed("anna:2", 3000)) },
		"the watch":       func(s shop, _ apptest.Operation) { s.Advance(2 * time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			s := openToRename(t, "")
			first := s.sends("", "anna:1", sameRequest)
			s.serveWith(stripeAs("refunds", "watch: {every: 1h}"))
			require.NoError(t, s.Provider.FailRefund(first.Row().ProviderID, "declined"))

			by(s, first)

			s.paidOn("anna")
			require.Equal(t, rules.NotApplied, first.Row().Outcome)
			require.False(t, first.Row().State.Closed())
		})
	}
}

func TestNothingIsSentOrOfferedToBeSentUnderAFormerName(t *testing.T) {
	s := openToRename(t, "")
	s.sends("", "anna:1", sameRequest)
	held := s.sends("held_by_twin", "anna:2", sameRequest)
	waiting := s.strands(sandbox.RateLimited(0), "ben:1")
	s.serveWith(stripeAs("refunds", "retry: {automatic: true}"))

	require.Equal(t, "Separate", s.As(s.Approver).Get(held.Path()+"/link").Text("#separate"))
	s.callSeparate(s.As(s.Approver), held)
	require.Equal(t, rules.NoDestination, s.refusal(s.retry(waiting)).Obstacle)
	s.Advance(time.Hour)

	s.paidOn("anna", 3000)
	s.paidOn("ben")
}

func TestAFormerNameIsNotReadAtAnotherAddressOrAccount(t *testing.T) {
	for name, settings := range map[string]func(elsewhere string) string{
		"address": func(elsewhere string) string { return `url: "` + elsewhere + `"` },
		"account": func(string) string { return "account: acct_second" },
	} {
		t.Run(name, func(t *testing.T) {
			s := openToRename(t, "account: acct_first")
			elsewhere := httptest.NewServer(sandbox.New(s.Now))
			t.Cleanup(elsewhere.Close)
			s.reportsStatus("anna:1", "1", http.StatusInternalServerError)

			s.serveWith(stripeAs("refunds", "account: acct_first"), apptest.Config("destinations: {refunds: {"+settings(elsewhere.URL)+"}}"))

			require.False(t, s.Operation("anna:1").SeenBy(s.Support).Verdict.Actions[rules.ActionCheck].Possible())
		})
	}
}

func TestAReplicaWithOtherSettingsForTheSuccessorLeavesAFormerNameAlone(t *testing.T) {
	s := openToRename(t, "")
	first := s.sends("", "anna:1")
	s.serveWith(stripeAs("refunds", ""))

	other := s.Beside(stripeAs("refunds", "settle: 1h"))

	require.True(t, first.SeenBy(s.Support).Verdict.Actions[rules.ActionCheck].Possible())
	require.False(t, other.Operation("anna:1").SeenBy(s.Support).Verdict.Actions[rules.ActionCheck].Possible())
}

func TestAReplicaThatSleptThroughANamesWholeLifeWaitsUntilItKnowsIt(t *testing.T) {
	asleep := openShop(t, stripeAs("refunds", "lookup: false"))
	asleep.Join()
	other := asleep
	other.App = asleep.Beside()
	other.serveWith(apptest.Config(`destinations: {stripe: {kind: stripe, url: "${SANDBOX_URL}", api_key: "${SANDBOX_KEY}"}}`))
	other.sends("", "anna:1", sameRequest)
	other.serveWith(apptest.Config("destinations: {stripe: null}"))

	asleep.post("send", asleep.renamed("anna:2", 3000))
	asleep.Beat()
	asleep.Advance(time.Hour)

	asleep.paidOn("anna", 3000)
	require.True(t, asleep.Operation("anna:2").Row().Held)
}
