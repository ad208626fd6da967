package demo

import (
	"fmt"
	"time"

	"recovery-inbox/internal/trial/sandbox"
)

// deadlines are about time and people.
func deadlines(s *stage) {
	escalated := s.courierJob(4201, "Florists BV")
	escalated.Payload = fmt.Appendf(nil, `{"reference": %q, "site_id": ""}`, escalated.Key)
	s.ago(41*time.Hour, func() { escalated.send() })

	ownerAway := s.job(2251, "Clean the gutters", "Kennels SA", "site-233")
	ownerAway.Owner = colleague.email()
	s.ago(27*time.Hour, func() { ownerAway.send(sandbox.Invalid("The site is closed on that day.")) })
	s.ago(19*time.Hour, func() {
		away := s.actors[colleague]
		s.must("going away", s.app.Auth.SetAway(s.ctx, away, away.ID, s.present.UTC().Truncate(day).Add(6*day)))
	})

	ownerWaits := s.job(2252, "Fit a water meter", "Laundry Ltd", "")
	s.ago(7*time.Hour, func() { ownerWaits.send() })
	s.ago(5*time.Hour, func() {
		ownerWaits.keep(s.app.Inbox.Wait(s.ctx, ownerWaits.by(support).command(), s.present.UTC().Truncate(time.Hour).Add(day),
			"The customer will say tomorrow which site it is for."))
	})
}
