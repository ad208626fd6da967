package demo

import (
	"time"

	"recovery-inbox/internal/trial/sandbox"
)

// paymentToRefund has no operation, so that a visitor can make one with New refund.
func paymentToRefund(s *stage) {
	s.ago(3*day, func() {
		payer := company("Bicycles BV")
		s.Provider.AddCharge(sandbox.Charge{ID: "ch_sample2000", Amount: 80000, PayerName: payer.Name, PayerEmail: payer.Email})
	})
}

// holds were never sent, because something else on the payment may be the same refund.
func holds(s *stage) {
	madeByHand := s.refund(1074, "Refund of a faulty lamp", "Lighting Ltd", 3900, "EUR")
	s.ago(8*time.Hour, func() {
		madeByHand.arrive()
		madeByHand.refundByHand(3900)
	})
	s.ago(8*time.Hour-40*time.Minute, func() { madeByHand.send() })

	original := s.refund(1076, "Refund of a cancelled course", "Languages Inc", 12000, "USD")
	s.ago(5*time.Hour, func() { original.send() })
	s.ago(150*time.Minute, func() {
		rerun := *original
		rerun.Key, rerun.Workflow.ExecutionID = original.Key+"-rerun", "7502"
		rerun.send()
	})
}
