package demo

import (
	"fmt"
	"time"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
)

// leadIntakes are requests of three steps, each of which waits for the one before.
func leadIntakes(s *stage) {
	// This one is stuck at its task.
	s.lead(160*time.Minute, 6001, "Joinery Ltd", sandbox.DropRequest())

	excluded := s.lead(22*time.Hour, 6002, "Caterers SA", sandbox.Invalid("no sales team covers this region"))
	s.ago(20*time.Hour, func() { excluded.by(support).exclude(rules.Other, "We do not sell in this region.") })

	cleanedUp := s.leadStep(6003, "create-task", "tasks", "Create a follow-up task", "Movers GmbH")
	s.ago(26*time.Hour, func() { cleanedUp.send(sandbox.DropRequest()) })
	s.ago(24*time.Hour, func() { cleanedUp.by(support).compensate("clean-up", "The lead has asked not to be called.") })
	s.ago(23*time.Hour, func() { cleanedUp.by(approver).approve() })
}

func (s *stage) leadStep(request int, step, destination, title, customer string) *operation {
	o := s.operation("lead-intake", request, step, title, customer)
	o.Destination = destination
	o.Payload = fmt.Appendf(nil, `{"reference": %q, "to": "sales@example.com", "subject": %q}`, o.Key, title)
	return o
}

// lead plays a whole run, whose second call meets the fault, and returns that step.
func (s *stage) lead(ago time.Duration, request int, customer string, fault sandbox.Fault) *operation {
	contact := s.leadStep(request, "create-contact", "contacts", "Create a contact", customer)
	task := s.leadStep(request, "create-task", "tasks", "Create a follow-up task", customer)
	email := s.leadStep(request, "welcome-email", "mailer", "Welcome email", customer)
	task.After, email.After = []string{contact.Key}, []string{task.Key}
	s.ago(ago, func() {
		contact.send()
		task.send(fault)
		email.send()
	})
	return task
}
