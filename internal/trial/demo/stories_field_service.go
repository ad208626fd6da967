package demo

import (
	"time"

	"recovery-inbox/internal/trial/sandbox"
)

// fieldService books jobs through a plain JSON API, and names no owners.
func fieldService(s *stage) {
	siteMissing := s.job(2207, "Boiler inspection", "Hotels Ltd", "")
	s.ago(2*day+7*time.Hour, func() { siteMissing.send() })

	neverArrived := s.job(2231, "Replace a card reader", "Pharmacy BV", "site-118")
	s.ago(4*time.Hour, func() { neverArrived.send(sandbox.Unavailable()) })
	s.ago(2*time.Hour, func() { neverArrived.by(support).take() })

	wrongSite := s.job(2224, "Repair a cold room", "Grocers Ltd", "site-204")
	s.ago(19*time.Hour, func() { wrongSite.send(sandbox.WrongField("site_id", "site-240")) })

	refused := s.job(2228, "Install a router", "Clinic GmbH", "site-377")
	s.ago(13*time.Hour, func() { refused.send(sandbox.Invalid("site-377 has no service contract")) })

	queued := s.job(2236, "Service a lift", "Offices AB", "site-092")
	s.ago(50*time.Minute, func() { queued.send(sandbox.StayPending()) })

	foundByItself := s.job(2233, "Test the fire alarms", "Schools Trust", "site-051")
	s.ago(150*time.Minute, func() { foundByItself.send(sandbox.DropReply()) })

	cancelled := s.job(2219, "Move a reception desk", "Legal LLP", "site-163")
	s.ago(28*time.Hour, func() { cancelled.send() })
	s.ago(9*time.Hour, func() { cancelled.by(support).compensate("cancel", "The customer has put off the move.") })
	s.ago(8*time.Hour, func() { cancelled.by(approver).approve() })
}
