package models_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
)

func TestTheSchemaRefusesWhatTheRulesForbid(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund := app.SendRefund("refund", 3000)
	app.Provider.DropNextRequest()
	app.Send(apptest.Job("job"))
	_, err := app.Inbox.Compensate(t.Context(), refund.By(app.Approver), "apologise", "", "It was late")
	require.NoError(t, err)

	for statement, refusal := range map[string]string{
		"UPDATE events SET text = ''":                                 "append-only",
		"DELETE FROM events":                                          "append-only",
		"TRUNCATE events":                                             "append-only",
		"UPDATE revisions SET idempotency_key = ''":                   "append-only",
		"UPDATE attempts SET deadline = now()":                        "append-only",
		"UPDATE attempts SET ended_at = NULL":                         "append-only",
		"DELETE FROM attempts":                                        "append-only",
		"DELETE FROM effects":                                         "append-only",
		"DELETE FROM approvals":                                       "append-only",
		"DELETE FROM operations":                                      "foreign key",
		"UPDATE operations SET key = 'same'":                          "operations_one_per_key",
		"UPDATE operations SET state = 'resolved', closed_at = now()": "check constraint",
		"INSERT INTO approvals SELECT id, author_id, author, now() FROM proposals":                                           "their own proposal",
		"INSERT INTO effects SELECT effects.destination, effects.provider_id, id FROM effects, operations WHERE key = 'job'": "effects_pkey",
		`INSERT INTO attempts SELECT operation_id, seq + later, revision, maker, NULL, idempotency_key, wire, reference,
			route, contract, started_at, recorded_at, deadline, NULL FROM attempts, generate_series(10, 11) later`: "attempts_one_out",
	} {
		assert.ErrorContains(t, app.DB.Exec(statement).Error, refusal, statement)
	}
}
