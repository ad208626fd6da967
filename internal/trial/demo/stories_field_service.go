package demo

import (
	"time"

	"recovery-inbox/internal/trial/sandbox"
)

// fieldService books jobs through a plain JSON API, and names no owners.
var fieldService = []story{
	siteMissing,
	jobNeverArrived,
	bookedAtTheWrongSite,
	jobRefused,
	jobQueued,
	jobFoundByAScheduledCheck,
	jobCancelled,
}

func siteMissing(s *stage) {
	job := s.job(2207, "Boiler inspection", "Hotels Ltd", "")
	s.ago(2*day+7*time.Hour, func() { job.send() })
}

func jobNeverArrived(s *stage) {
	job := s.job(2231, "Replace a card reader", "Pharmacy BV", "site-118")
	s.ago(4*time.Hour, func() { job.send(sandbox.Unavailable()) })
	s.ago(2*time.Hour, func() { job.by(support).take() })
}

func bookedAtTheWrongSite(s *stage) {
	job := s.job(2224, "Repair a cold room", "Grocers Ltd", "site-204")
	s.ago(19*time.Hour, func() { job.send(sandbox.WrongField("site_id", "site-240")) })
}

func jobRefused(s *stage) {
	job := s.job(2228, "Install a router", "Clinic GmbH", "site-377")
	s.ago(13*time.Hour, func() { job.send(sandbox.Invalid("site-377 has no service contract")) })
}

func jobQueued(s *stage) {
	job := s.job(2236, "Service a lift", "Offices AB", "site-092")
	s.ago(50*time.Minute, func() { job.send(sandbox.StayPending()) })
}

func jobFoundByAScheduledCheck(s *stage) {
	job := s.job(2233, "Test the fire alarms", "Schools Trust", "site-051")
	s.ago(150*time.Minute, func() { job.send(sandbox.DropReply()) })
}

func jobCancelled(s *stage) {
	job := s.job(2219, "Move a reception desk", "Legal LLP", "site-163")
	s.ago(28*time.Hour, func() { job.send() })
	s.ago(9*time.Hour, func() { job.by(support).compensate("cancel", "The customer has put off the move.") })
	s.ago(8*time.Hour, func() { job.by(approver).approve() })
}
