package demo

import (
	"time"

	"recovery-inbox/internal/trial/sandbox"
)

// providerAnswers were clear, but not a plain yes.
func providerAnswers(s *stage) {
	pending := s.refund(1027, "Refund to a bank account", "Garden AB", 18000, "EUR")
	s.ago(41*time.Hour, func() { pending.send(sandbox.StayPending()) })

	awaitsCustomer := s.refund(1056, "Refund of a store payment", "Design KK", 9800, "JPY")
	s.ago(7*time.Hour, func() { awaitsCustomer.send(sandbox.RequireAction()) })
	s.ago(2*time.Hour, func() {
		awaitsCustomer.by(support).note("The customer would rather have store credit, so this can be cancelled.")
	})

	cardExpired := s.refund(1047, "Refund of a deposit", "Rentals Inc", 20000, "USD")
	s.ago(16*time.Hour, func() { cardExpired.send(sandbox.FailedEffect("expired_or_canceled_card")) })

	wrongAmount := s.refund(1035, "Refund of one month", "Media Oy", 4900, "EUR")
	s.ago(27*time.Hour, func() { wrongAmount.send(sandbox.WrongAmount(9800)) })
	s.ago(20*time.Hour, func() {
		wrongAmount.by(support).handOver(approver, "Twice the amount went out. Please decide whether we ask for it back.")
	})

	accessRefused := s.refund(1061, "Refund of a trial charge", "Robotics Inc", 2900, "USD")
	s.ago(3*time.Hour, func() { accessRefused.send(sandbox.Unauthorized()) })

	rateLimited := s.refund(1065, "Refund of a gift card", "Toys Ltd", 2500, "EUR")
	s.ago(40*time.Minute, func() { rateLimited.send(sandbox.RateLimited(time.Minute)) })
}
