package drill

import (
	"cmp"
	"fmt"
	"sync"

	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/wording"
)

// lookupFindsEffects starts with a send that meets no fault. Unless that works, no scenario could show anything.
func lookupFindsEffects(s *scene) {
	o := s.operation()
	o.send()
	o.awaitFirstCall()
	s.awaitEffects()
	found := o.records()
	if found.effects() == 0 {
		why := cmp.Or(found.refusal, explain(o.verdict())+" "+wording.Explain(o.verdict(), money.ISODecimals).Detail)
		if calls := o.calls(); len(calls) > 0 && calls[0].answer.Status == 0 {
			why = calls[0].answer.Failure
		}
		s.must(fmt.Errorf("the sample had no visible effect even without a fault: %s", why))
		return
	}
	switch lookup := s.contract.Lookup; {
	case !lookup.Available:
		s.find(Unverified, "The contract has no lookup.")
	case found.failure != "":
		s.find(Broken, "The lookup does not work: %s", found.failure)
	case found.missed() && lookup.Reliable:
		s.find(Broken, "The lookup is declared reliable, but did not show an effect within %s.", s.showsWithin())
	case found.missed():
		s.find(Unverified, "The lookup did not show an effect within %s. It is not declared reliable.", s.showsWithin())
	default:
		s.find(Passed, "The lookup found the effect by its reference.")
	}
	s.leaveAlone()
}

// keysAreHonoured goes round the inbox, which checks before it resends and so seldom leans on a key.
func keysAreHonoured(s *scene) {
	if s.contract.Retention == 0 {
		s.find(Unverified, "The contract claims no duplicate protection.")
		return
	}
	o := s.operation()
	atOnce(func() { o.call() })
	o.call()
	s.awaitEffects()
	switch effects := o.records().effects(); {
	case effects > 1:
		s.find(Duplicate, "The contract says that keys are honoured, but three calls under one key had %d effects.", effects)
	case effects == 1:
		s.find(Passed, "Two calls at once and a third, all under one key, had one effect.")
	default:
		s.find(Unverified, "None of three calls under one key had an effect. %s", o.records().refusal)
	}
}

func atOnce(act func()) {
	var both sync.WaitGroup
	both.Go(act)
	both.Go(act)
	both.Wait()
}
