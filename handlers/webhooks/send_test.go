package webhooks_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
)

func TestAWaitingEventStopsTheFirstSend(t *testing.T) {
	s := newSite(t)
	s.hear(s.refundElsewhere("refund"))

	refund := s.SendRefund("refund", 3000)

	require.Len(t, s.Provider.Refunds(), 1)
	refund.Is(rules.Resolved, rules.Applied)
}

func TestAnEventWhoseJobHasNotRunStopsARetry(t *testing.T) {
	s := newSite(t, jobsWithoutLookup)
	s.Provider.DropNextReply()
	job := s.Send(apptest.Job("job"))
	s.deliver(s.newest())

	s.As(s.Support).Do(job, rules.ActionRetry, nil)

	require.Len(t, s.Provider.Writes(), 1)
	job.Is(rules.Resolved, rules.Applied)
}
