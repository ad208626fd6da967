package shopify_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/destinationtest"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
)

func TestARefundGoesBackToTheCapturesThatHaveMoneyLeft(t *testing.T) {
	t.Parallel()
	tr := destinationtest.Start(t, documented)
	// Each transaction is its id, kind, status, gateway, amount and parent.
	write := func(minor int64, transactions ...string) (string, error) {
		for i, transaction := range transactions {
			part := strings.Fields(transaction)
			transactions[i] = fmt.Sprintf(`{"id":%q,"kind":%q,"status":%q,"gateway":%q,"amountSet":{"presentmentMoney":{"amount":%q,"currencyCode":"EUR"}},"parentTransaction":{"id":%q}}`,
				part[0], part[1], part[2], part[3], part[4], part[5])
		}
		tr.Provider.FailNextLookups(sandbox.RawReply(200, fmt.Sprintf(`{"data":{"order":{"id":%q,"presentmentCurrencyCode":"EUR","transactions":[%s]}}}`, tr.Charge.ID, strings.Join(transactions, ","))))
		payload, err := tr.Configured.(destination.Refunder).WriteRefund(t.Context(), tr.Charge.ID, rules.Amount{Minor: minor, Currency: "EUR"})
		return gjson.GetBytes(payload, "transactions.#.[parentId,gateway,amount]").Raw, err
	}

	parts, err := write(3000, "a AUTHORIZATION SUCCESS card 100.0 -", "b CAPTURE FAILURE card 40.0 a", "c CAPTURE SUCCESS card 40.0 a",
		"d CAPTURE SUCCESS card 60.0 a", "e REFUND PENDING card 15.0 c", "f REFUND FAILURE card 25.0 c")
	require.NoError(t, err)
	assert.JSONEq(t, `[["c","card","25.00"],["d","card","5.00"]]`, parts)

	_, err = write(3000, "a SALE SUCCESS gift_card 40.0 -", "b SALE SUCCESS card 60.0 -")
	require.ErrorContains(t, err, "several ways")

	parts, err = write(10000, "a SALE SUCCESS gift_card 40.0 -", "b SALE SUCCESS card 60.0 -")
	require.NoError(t, err)
	assert.JSONEq(t, `[["a","gift_card","40.00"],["b","card","60.00"]]`, parts)
}
