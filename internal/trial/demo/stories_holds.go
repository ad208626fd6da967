package demo

import "time"

// holds were never sent, because something else on the payment may be the same refund.
var holds = []story{refundedByHandFirst, rerunUnderANewKey}

func refundedByHandFirst(s *stage) {
	refund := s.refund(1074, "Refund of a faulty lamp", "Lighting Ltd", 3900, "EUR")
	s.ago(8*time.Hour, func() {
		refund.arrive()
		refund.refundByHand(3900)
	})
	s.ago(8*time.Hour-40*time.Minute, func() { refund.send() })
}

func rerunUnderANewKey(s *stage) {
	refund := s.refund(1076, "Refund of a cancelled course", "Languages Inc", 12000, "USD")
	s.ago(5*time.Hour, func() { refund.send() })
	s.ago(150*time.Minute, func() {
		rerun := *refund
		rerun.Key, rerun.Workflow.ExecutionID = refund.Key+"-rerun", "7502"
		rerun.send()
	})
}
