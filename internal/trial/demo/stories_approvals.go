package demo

import (
	"time"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
)

// approvals wait for an approver.
var approvals = []story{
	aboveTheLimit,
	findingAwaitsASignature,
	cancellationAwaitsApproval,
	chargeAgainHasOneOfTwoSignatures,
	exclusionRejected,
}

func aboveTheLimit(s *stage) {
	refund := s.refund(1059, "Refund of an enterprise plan", "Logistics AG", 184000, "EUR")
	s.ago(5*time.Hour, func() { refund.send() })
}

func findingAwaitsASignature(s *stage) {
	refund := s.refund(1033, "Refund of a setup fee", "Dental Inc", 15000, "USD")
	s.ago(30*time.Hour, func() { refund.send(sandbox.StoredError()) })
	s.ago(8*time.Hour, func() {
		refund.by(support).check()
		refund.by(support).findNothing("The payment shows no refund in the dashboard.", "Case 5512: the request failed and will not be completed.")
	})
}

func cancellationAwaitsApproval(s *stage) {
	refund := s.refund(1052, "Refund of a conference ticket", "Labs KK", 33000, "JPY")
	s.ago(12*time.Hour, func() { refund.send(sandbox.RequireAction()) })
	s.ago(70*time.Minute, func() { refund.by(support).compensate("cancel", "The customer will attend after all.") })
}

func chargeAgainHasOneOfTwoSignatures(s *stage) {
	refund := s.refund(1018, "Refund of a lost parcel", "Outdoor Ltd", 21900, "EUR")
	s.ago(3*day, func() { refund.send() })
	s.ago(10*time.Hour, func() {
		refund.by(support).compensate("charge-again", "The parcel arrived, and the customer has agreed to pay.")
	})
	s.ago(6*time.Hour, func() { refund.by(secondApprover).approve() })
}

func exclusionRejected(s *stage) {
	email := s.email(1012, "Notice of a price change", "Print Co")
	s.ago(4*day, func() { email.send(sandbox.DropReply()) })
	s.ago(3*day, func() { email.by(support).exclude(rules.Accepted, "It probably went out.") })
	s.ago(2*day, func() {
		email.by(approver).reject("The contract requires this notice. Please look in the mailer's log.")
	})
}
