package demo

import (
	"time"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
)

// approvals wait for an approver.
func approvals(s *stage) {
	aboveTheLimit := s.refund(1059, "Refund of an enterprise plan", "Logistics AG", 184000, "EUR")
	s.ago(5*time.Hour, func() { aboveTheLimit.send() })

	foundNothing := s.refund(1033, "Refund of a setup fee", "Dental Inc", 15000, "USD")
	s.ago(30*time.Hour, func() { foundNothing.send(sandbox.StoredError()) })
	s.ago(8*time.Hour, func() {
		foundNothing.by(support).check()
		foundNothing.by(support).withScreenshot().findNothing("The payment shows no refund in the dashboard.", "Case 5512: the request failed and will not be completed.")
	})

	toCancel := s.refund(1052, "Refund of a conference ticket", "Labs KK", 33000, "JPY")
	s.ago(12*time.Hour, func() { toCancel.send(sandbox.RequireAction()) })
	s.ago(70*time.Minute, func() { toCancel.by(support).compensate("cancel", "The customer will attend after all.") })

	halfSigned := s.refund(1018, "Refund of a lost parcel", "Outdoor Ltd", 21900, "EUR")
	s.ago(3*day, func() { halfSigned.send() })
	s.ago(10*time.Hour, func() {
		halfSigned.by(support).compensate("charge-again", "The parcel arrived, and the customer has agreed to pay.")
	})
	s.ago(6*time.Hour, func() { halfSigned.by(secondApprover).approve() })

	stillWanted := s.email(1012, "Notice of a price change", "Print Co")
	s.ago(4*day, func() { stillWanted.send(sandbox.DropReply()) })
	s.ago(3*day, func() { stillWanted.by(support).exclude(rules.Other, "It probably went out.") })
	s.ago(2*day, func() {
		stillWanted.by(approver).reject("The contract requires this notice. Please look in the mailer's log.")
	})
}
