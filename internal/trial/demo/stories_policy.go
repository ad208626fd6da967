package demo

import (
	"time"

	"recovery-inbox/internal/config/policy"
	"recovery-inbox/internal/trial/sandbox"
)

// Renewals are decided by a policy, which was tightened from 24 hours to the configured 12.
const (
	renewals    = "renewal-refunds"
	firstPolicy = `received_at - date(facts.charged_at) <= duration("24h")`
)

func policies(s *stage) {
	// This stands in for a restart, which is safe while the stories are all that runs.
	present := s.config.Workflows[renewals]
	earlier := present
	var err error
	earlier.Policy, err = policy.Compile("1", firstPolicy)
	s.must("compiling the first policy", err)
	s.config.Workflows[renewals] = earlier
	s.ago(5*time.Hour, func() { s.config.Workflows[renewals] = present })

	justInTime := s.renewal(1081, "Florists Ltd", 23*time.Hour+50*time.Minute)
	s.ago(33*time.Hour, func() { justInTime.send(sandbox.DropRequest()) })
	s.ago(27*time.Hour, func() { justInTime.by(support).retry() })

	heldByNewPolicy := s.renewal(1082, "Surveyors BV", 23*time.Hour+50*time.Minute)
	s.ago(7*time.Hour, func() { heldByNewPolicy.send(sandbox.DropRequest()) })
	s.ago(time.Hour, func() { heldByNewPolicy.by(support).check() })

	factMissing := s.renewal(1083, "Kitchens AB", time.Hour)
	factMissing.Decision.Facts = []byte(`{"plan": "annual", "seats": 3}`)
	s.ago(3*time.Hour, func() { factMissing.send() })
}

func (s *stage) renewal(request int, customer string, askedAfter time.Duration) *operation {
	o := s.refund(request, "Refund of a renewal", customer, 8900, "EUR")
	o.Workflow.Name, o.askedAfter = renewals, askedAfter
	o.Decision.Eligible, o.Decision.PolicyVersion = nil, ""
	return o
}
