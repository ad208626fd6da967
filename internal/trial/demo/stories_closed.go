package demo

import (
	"time"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
)

// closedWork shows each way in which an operation ends.
func closedWork(s *stage) {
	// These went through at once.
	for i, refund := range []*operation{
		s.refund(1008, "Refund of a duplicate order", "Cycles BV", 7900, "EUR"),
		s.refund(1024, "Refund of an overcharge", "Software Inc", 1200, "USD"),
		s.refund(1051, "Refund of a subscription", "Games KK", 1480, "JPY"),
	} {
		s.ago(5*day/time.Duration(1+4*i), func() { refund.send() })
	}

	checked := s.refund(1044, "Refund of a missed visit", "Cleaning Ltd", 5500, "EUR")
	s.ago(21*time.Hour, func() { checked.send(sandbox.DropReply()) })
	s.ago(18*time.Hour, func() { checked.by(support).check() })

	retried := s.refund(1045, "Refund of a late fee", "Storage Inc", 3500, "USD")
	s.ago(20*time.Hour, func() { retried.send(sandbox.DropRequest()) })
	s.ago(17*time.Hour, func() { retried.by(support).retry() })

	foundNothing := s.email(1015, "Invoice copy", "Architects SA")
	s.ago(3*day+9*time.Hour, func() { foundNothing.send(sandbox.DropRequest()) })
	s.ago(3*day+2*time.Hour, func() { foundNothing.by(support).findNothing("The mailer's log has no message to this address.", "") })
	s.ago(3*day+time.Hour, func() { foundNothing.by(approver).approve() })

	askedTooLate := s.refund(1057, "Refund of last month's plan", "Music Ltd", 9900, "EUR")
	askedTooLate.Decision.Eligible, askedTooLate.askedAfter = new(false), 40*day
	s.ago(390*time.Minute, func() { askedTooLate.send() })

	withdrawn := s.job(2226, "Hang a display", "Gallery Ltd", "")
	s.ago(15*time.Hour, func() { withdrawn.send() })
	s.ago(12*time.Hour, func() { withdrawn.by(support).exclude(rules.Withdrawn, "The customer has hung it themselves.") })

	givenUp := s.refund(1003, "Refund of a rounding error", "Tools Inc", 40, "USD")
	s.ago(6*day, func() { givenUp.send(sandbox.StoredError()) })
	s.ago(5*day, func() {
		givenUp.by(support).exclude(rules.SettledAnotherWay, "Too small to pursue. The customer has a voucher instead.")
	})
	s.ago(5*day-time.Hour, func() { givenUp.by(approver).approve() })
}
