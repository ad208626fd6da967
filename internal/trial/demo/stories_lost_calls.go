package demo

import (
	"time"

	"recovery-inbox/internal/trial/sandbox"
)

// lostCalls got no usable answer, so nobody knows yet what they did.
func lostCalls(s *stage) {
	applied := s.refund(1042, "Refund of annual renewal", "Harbour Ltd", 3000, "EUR")
	s.ago(22*time.Hour, func() { applied.send(sandbox.DropReply()) })
	s.ago(3*time.Hour, func() {
		applied.by(colleague).note("@Sample Support the customer has written again to ask where the money is.")
	})
	confirmation := s.email(1042, "Refund confirmation", "Harbour Ltd")
	confirmation.After = []string{applied.Key}
	s.ago(22*time.Hour, func() { confirmation.send() })

	neverArrived := s.refund(1039, "Refund of unused seats", "Studio GmbH", 14400, "EUR")
	s.ago(22*time.Hour+5*time.Minute, func() { neverArrived.send(sandbox.DropRequest()) })

	provedAbsent := s.refund(1058, "Refund of a double booking", "Travel Inc", 8900, "USD")
	s.ago(6*time.Hour, func() { provedAbsent.send(sandbox.DropRequest()) })
	s.ago(5*time.Hour, func() { provedAbsent.by(support).check() })

	gatewayFailed := s.refund(1063, "Refund of a returned keyboard", "Trading KK", 12800, "JPY")
	s.ago(95*time.Minute, func() { gatewayFailed.send(sandbox.BadGateway().AfterApplying()) })

	reported := s.refund(1066, "Refund of a shipping fee", "Books Inc", 1250, "USD")
	s.ago(25*time.Minute, reported.reportTimeout)

	keyExpired := s.email(1021, "Credit note for March", "Bakery SARL")
	s.ago(2*day+4*time.Hour, func() { keyExpired.send(sandbox.DropRequest()) })

	storedError := s.refund(1031, "Refund of a cancelled workshop", "Academy BV", 24000, "EUR")
	s.ago(31*time.Hour, func() { storedError.send(sandbox.StoredError()) })
	s.ago(29*time.Hour, func() {
		storedError.by(support).check()
		storedError.by(support).note("Asked the provider whether the request is over. Waiting for their answer.")
	})

	madeByHand := s.refund(1049, "Refund of a damaged delivery", "Florists Ltd", 6450, "EUR")
	s.ago(14*time.Hour, func() { madeByHand.send(sandbox.DropRequest()) })
	s.ago(11*time.Hour, func() { madeByHand.refundByHand(6450) })
	s.ago(4*time.Hour, func() { madeByHand.by(support).check() })

	retryRefused := s.refund(1054, "Refund of an add-on", "Fitness Inc", 1900, "USD")
	s.ago(9*time.Hour, func() { retryRefused.send(sandbox.DropRequest()) })
	s.ago(9*time.Hour-time.Minute, func() { retryRefused.by(support).retry(sandbox.Unauthorized()) })

	notConfigured := s.operation("loyalty", 3004, "add-points", "Loyalty points for a late order", "Coffee Co")
	notConfigured.Destination, notConfigured.Payload = "loyalty", []byte(`{"member": "m-2291", "points": 500}`)
	s.ago(8*day, notConfigured.reportTimeout)
}
