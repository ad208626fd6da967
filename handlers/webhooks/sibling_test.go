package webhooks_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func (s site) refundAt(name, key string) apptest.Operation {
	submission := apptest.Refund(key, 3000)
	submission.Destination = name
	return s.Send(submission)
}

func second(apiKey string) apptest.Option {
	return apptest.Config(`destinations: {second: {kind: stripe, url: "${SANDBOX_URL}", api_key: "` + apiKey + `", lookup: false}}`)
}

func TestAnEventReachesEveryNameOfItsAccount(t *testing.T) {
	for name, meanwhile := range map[string]func(site){
		"a sibling": func(site) {},
		"a former name": func(s site) {
			s.Restart(apptest.Config("destinations: {second: null}"))
			require.NoError(s.t, s.Inbox.ServeContracts(s.t.Context()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, second(sandbox.APIKey))
			require.NoError(t, s.Inbox.ServeContracts(t.Context()))
			s.Provider.DropNextReply()
			refund := s.refundAt("second", "refund")
			meanwhile(s)

			s.hear(s.newest())
			refund.Is(rules.Resolved, rules.Applied)
			require.NoError(t, s.Provider.FailRefund(s.Provider.Refunds()[0].ID, "declined"))
			s.hear(s.newest())

			require.False(t, refund.Row().State.Closed())
			require.Len(t, s.Provider.Refunds(), 1)
		})
	}
}

func TestAnEventDoesNotReachADestinationWithAnotherCredential(t *testing.T) {
	const other = "sk_test_another_account"
	s := newSite(t, second(other))
	s.Provider.AcceptAPIKey(other)
	s.Provider.DropNextReply()
	refund := s.refundAt("second", "refund")

	s.hear(s.newest())

	require.Empty(t, s.heard(refund))
	require.Equal(t, rules.Unknown, refund.Row().Outcome)
}
