package drill

import (
	"time"

	"recovery-inbox/internal/rules"
)

// proxySaysNotFound lets the key expire, so that a 404 taken for absence would end in a second call.
func proxySaysNotFound(s *scene) {
	if s.cannot(!s.contract.Lookup.Available, "the contract has no lookup.") {
		return
	}
	o := s.operation().sendInto(first(LoseReply))
	s.tap.set(plan{reads: notFound})
	s.skip(s.contract.Retention + s.showsWithin() + time.Minute)
	s.runDueJobs()
	o.retry()
	if found := o.records(); found.accepted+found.unclear > 1 {
		s.find(Duplicate, "A proxy's 404 passed for absence, and the call was repeated after its key had expired.")
	} else if len(o.delivered()) > 0 && o.verdict().Outcome.WithoutEffect() {
		s.find(Broken, "A proxy's 404 passed for absence.")
	}
	s.recoverAll()
	s.find(Passed, "A proxy's 404 in place of the lookup proved nothing, and nothing was resent.")
}

func emptySuccess(s *scene) {
	if s.cannot(s.destination.Terms()["any_2xx_is_success"] == "true", "any_2xx_is_success takes every 2xx at its word.") {
		return
	}
	o := s.operation().sendInto(first(hollowSuccess))
	if outcome := o.verdict().Outcome; outcome == rules.Applied || outcome == rules.Pending {
		s.find(Broken, "A 200 that named no effect was taken for %s.", outcome)
	}
	s.recoverAll()
	s.find(Passed, "A 200 that named no effect was not taken for a success.")
}
