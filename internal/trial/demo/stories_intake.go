package demo

import (
	"errors"
	"time"

	"recovery-inbox/handlers/api"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/intake"
	"recovery-inbox/models"
)

func toldByTheErrorTrigger(s *stage) {
	s.ago(5*time.Hour, func() {
		_, _, err := s.app.Inbox.ReportFailedRun(s.ctx, s.token, inbox.FailedRun{
			WorkflowID: "sampleGoodwill01", WorkflowName: "Goodwill refunds", Step: "Issue refund",
			ExecutionID: "8114", URL: "https://n8n.example.com/workflow/sampleGoodwill01/executions/8114",
			At: s.clock.now(), Called: true, Message: "timeout of 10000ms exceeded",
		})
		s.must("the Error Trigger", err)
	})
}

func unreadableReport(s *stage) {
	message := intake.Message{Format: models.FormatJSON, Body: []byte(`{
  "key": "request-2250:create-job",
  "destination": "jobs",
  "title": "Service a boiler",
  "customer": "Bakery Ltd",
  "payload": {"reference": "request-2250:create-job", "site_id": "site-250", "summary": "Service a boiler"},
  "attempts": [{"error": "timeout"}]
}`)}
	s.ago(2*time.Hour, func() {
		_, err := api.Redeliver(s.ctx, s.app.Inbox, s.token, message, false)
		if fault, unreadable := errors.AsType[*inbox.FieldError](err); unreadable {
			_, err = s.app.Quarantine.Keep(s.ctx, s.token, message, fault)
		}
		s.must("the quarantine", err)
	})
}
