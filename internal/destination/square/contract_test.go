package square_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/destinationtest"
	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/trial/sandbox"
)

var documented = destinationtest.Kind{
	API: sandbox.Square, HidesDisputes: true, AnswersPending: true, Crowd: 20,
	Decimals: map[string]int{"EUR": 2, "JPY": 0},
	BrokenPages: []string{
		`{"payment":{}}`, `{"refund":{}}`, `{"errors":[{"category":"API_ERROR","code":"INTERNAL_SERVER_ERROR"}]}`,
		`{"payment":{"id":"PAYMENT","amount_money":{"amount":1,"currency":"EUR"},"refund_ids":[7]}}`,
	},
}

func TestContract(t *testing.T) {
	t.Parallel()
	destinationtest.Run(t, documented)
}

func TestOnlyTheKeyInAReportedPayloadMakesTheSameCall(t *testing.T) {
	t.Parallel()
	tr := destinationtest.Start(t, documented)
	payload := append([]byte(`{"idempotency_key":"in-the-body",`), tr.Request("op", 30).Payload[1:]...)
	asks := func(key string) destination.Asked {
		asked, err := tr.Describe(destination.Request{OperationKey: "op", IdempotencyKey: key, Payload: payload, Reported: true})
		require.NoError(t, err)
		return asked
	}

	assert.Equal(t, asks(""), asks("in-the-body"))
	assert.NotEqual(t, asks(""), asks("in-a-header"))
}

func TestAnEventThatWasSignedForAnotherAddressIsRefused(t *testing.T) {
	t.Parallel()
	tr := destinationtest.Start(t, documented)
	tr.Try(tr.Request("op", 30))
	delivery := tr.Delivery(tr.Provider.Events()[0])
	delivery.URLs[0] += "-other"

	_, err := tr.Hear(delivery)

	assert.ErrorAs(t, err, new(*input.FieldError))
}
