package integration_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/docs/examples/step"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
)

func TestTheGoStepRefundsOnceHoweverOftenItRuns(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund := func(amount int) (string, error) {
		payload := map[string]any{"charge": apptest.Charge, "amount": amount}
		return step.Send(t.Context(), app.URL, app.Token.Secret, step.Work{
			Key: "request-1:refund", Destination: "stripe", Request: "request-1", Execution: "run-1", Payload: payload,
		})
	}
	app.Provider.DropNextReply()

	for range 2 {
		_, err := refund(3000)
		require.Error(t, err)
		require.NotErrorIs(t, err, step.ErrStop)
	}
	app.As(app.Support).Do(app.Operation("request-1:refund"), rules.ActionCheck, nil)

	id, err := refund(3000)
	require.NoError(t, err)
	require.Equal(t, app.Provider.Refunds()[0].ID, id)
	_, err = refund(4000)
	require.ErrorIs(t, err, step.ErrStop)
	require.Len(t, app.Provider.Writes(), 1)
}
