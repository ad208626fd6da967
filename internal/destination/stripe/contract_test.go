package stripe_test

import (
	"fmt"
	"testing"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/destinationtest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestContract(t *testing.T) {
	t.Parallel()
	destinationtest.Run(t, destinationtest.Kind{
		Open: func(t *testing.T, provider *sandbox.Provider) destination.Configured {
			return destinationtest.Configure(t, provider, connected+", webhook_secret: whsec_sample")
		},
		Payload: func(_ string, amount int) string { return fmt.Sprintf(`{"charge":"ch_1","amount":%d}`, amount) },
		Ledger: func(provider *sandbox.Provider) (ids []string) {
			for _, refund := range provider.Refunds() {
				ids = append(ids, refund.ID)
			}
			return ids
		},
		Undone: func(provider *sandbox.Provider) bool { return provider.Refunds()[0].Status == sandbox.RefundCanceled },
	})
}
