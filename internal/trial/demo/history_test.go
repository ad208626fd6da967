package demo

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

func hasAHistory(t *testing.T, demo *Demo) {
	var operations []models.Operation
	require.NoError(t, demo.database.Gorm.Where("key LIKE 'request-7%'").Order("created_at").Find(&operations).Error)
	states, currencies, owners := map[rules.State]int{}, map[string]int{}, map[rules.UserID]int{}
	for _, operation := range operations {
		require.NotNil(t, operation.ClosedAt, "%s is %s", operation.Key, operation.State)
		states[operation.State]++
		currencies[operation.Currency]++
		if operation.OwnerID != nil {
			owners[*operation.OwnerID]++
		}
	}
	require.InDelta(t, 175, len(operations), 25)
	require.WithinDuration(t, time.Now().Add(-historyDays*day), operations[0].CreatedAt, 3*day, "a weekend may be empty")
	require.Len(t, states, 4, "resolved, compensated, excluded and declined")
	require.Len(t, owners, 3)
	for _, currency := range sampleCurrencies {
		require.Positive(t, currencies[currency], currency)
	}
}

func hasDeadlineExamples(t *testing.T, demo *Demo) {
	escalated := operationOf(t, demo, "request-4201:book-courier")
	require.NotNil(t, escalated.EscalatedAt)
	require.Equal(t, new(actorOf(t, demo, manager).ID), escalated.OwnerID)
	left, err := models.Tables{DB: demo.database.Gorm}.Record(operationOf(t, demo, "request-2251:create-job").ID)
	require.NoError(t, err)
	require.Equal(t, models.Away, left.OwnerAbsence)
	require.NotNil(t, operationOf(t, demo, "request-2252:create-job").WaitingUntil)
}
