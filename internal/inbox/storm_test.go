package inbox_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// Callers, people and jobs all work on the same few payments at once while the provider fails
// at random. Once it has healed, the suggested actions alone must finish every refund, once.
func TestAStormPaysNobodyTwiceAndLeavesNothingStuck(t *testing.T) {
	const refunds, rounds = 6, 5
	d := open(t, automatic)
	charges := []string{apptest.Charge, d.Provider.AddCharge(sandbox.Charge{}).ID}
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // Faults need no secrecy.
	faults := []sandbox.Fault{
		{}, sandbox.DropReply(), sandbox.DropRequest(), sandbox.RateLimited(0), sandbox.Unauthorized(),
		sandbox.StoredError(), sandbox.BadGateway().AfterApplying(), sandbox.FailedEffect("declined"),
	}
	d.Provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
		if request.IsWrite() {
			return faults[random.IntN(len(faults))]
		}
		return faults[random.IntN(2)]
	})
	submission := func(index int) inbox.Submission {
		payload := fmt.Sprintf(`{"charge":%q,"amount":%d}`, charges[index%2], 100+index)
		return withPayload(apptest.Refund(fmt.Sprint("refund-", index), 0), payload)
	}

	for round := range rounds {
		d.race(4*refunds, func(index int) (*inbox.Case, error) {
			sent, err := d.send(submission(index / 4))
			switch {
			case err != nil:
				return nil, err
			case index%4 == 0:
				_, err = d.Queue.RunNext(t.Context())
				return nil, err
			case index%4 == 1:
				return d.Inbox.Retry(t.Context(), inbox.Command{Operation: sent.ID, Actor: d.Support.Actor(), Seen: sent.Version()}, decide.RetryForm{Reason: reason})
			}
			return d.followSuggestion(sent)
		})
		d.Skip([]time.Duration{time.Second, settled, keyExpired}[round%3])
	}

	d.Provider.ChooseFaults(nil)
	for range 3 * refunds {
		d.Advance(settled)
		for index := range refunds {
			d.race(1, func(int) (*inbox.Case, error) {
				return d.followSuggestion(d.Operation(submission(index).Key).SeenBy(d.Support))
			})
		}
		if counts, err := models.CountOpen(d.DB); err == nil && len(counts) == 0 {
			break
		}
	}
	paid := map[int64]int{}
	for _, refund := range d.Provider.Refunds() {
		if refund.Status.Live() {
			paid[refund.Amount]++
		}
	}
	for index := range refunds {
		d.Operation(submission(index).Key).Is(rules.Resolved, rules.Applied)
		require.Equal(t, 1, paid[int64(100+index)])
	}
}

// followSuggestion does what the page recommends, and records in a finding what the ledger shows.
func (d desk) followSuggestion(seen *inbox.Case) (*inbox.Case, error) {
	ctx, command := d.t.Context(), inbox.Command{Operation: seen.ID, Actor: d.Support.Actor(), Seen: seen.Version()}
	for _, proposal := range seen.Proposals {
		if proposal.Status == models.ProposalPending {
			return d.Inbox.Approve(ctx, proposal.ID, d.Approver.Actor())
		}
	}
	switch seen.Verdict.Suggested {
	case rules.ActionCheck:
		return d.Inbox.Check(ctx, command)
	case rules.ActionRetry:
		return d.Inbox.Retry(ctx, command, decide.RetryForm{Reason: reason})
	case rules.ActionFinding:
		finding := rules.Finding{ProviderWord: "The request is over"}
		for _, refund := range d.Provider.Refunds() {
			if refund.Status.Live() && refund.Amount == *seen.Amount {
				finding.Present, finding.ProviderID = true, refund.ID
			}
		}
		return d.Inbox.RecordFinding(ctx, command, finding, reason, true)
	default:
		return seen, nil
	}
}
