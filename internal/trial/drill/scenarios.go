package drill

import (
	"time"

	"github.com/tidwall/sjson"

	"recovery-inbox/internal/destination/document"
	"recovery-inbox/internal/rules"
)

// A scenario says what it showed if all went well. The judge's worse findings replace that.
type scenario struct {
	name string
	play func(*scene)
}

var scenarios = []scenario{
	{"lookup finds effects", lookupFindsEffects},
	{"keys are honoured", keysAreHonoured},
	{"lost reply", lostReply},
	{"automatic retry", automaticRetry},
	{"manual rerun", manualRerun},
	{"two concurrent attempts", twoConcurrentAttempts},
	{"repeated source event", repeatedSourceEvent},
	{"expired key", expiredKey},
	{"missing field", missingField},
	{"temporary failure", temporaryFailure},
	{"broken alert route", brokenAlertRoute},
	{"batch after an outage", batchAfterAnOutage},
	{"already made", alreadyMade},
	{"first check fails", firstCheckFails},
	{"made by hand", madeByHand},
	{"rerun under a new key", rerunUnderANewKey},
	{"second destination", secondDestination},
	{"two equal requests", twoEqualRequests},
	{"brought in by a person", broughtInByAPerson},
	{"other currency", otherCurrency},
	{"asked to stop", aPersonsStop},
	{"proxy says 404", proxySaysNotFound},
	{"empty success", emptySuccess},
	{"fails later", failsLater},
	{"step never arrives", stepNeverArrives},
	{"form posted twice", formPostedTwice},
	{"undeclared restore", undeclaredRestore},
}

func first(faults ...Fault) plan { return plan{next: faults} }

func lostReply(s *scene) {
	o := s.operation().sendInto(first(LoseReply))
	if outcome := o.verdict().Outcome; outcome == rules.NotSent && len(o.calls()) > 0 || outcome == rules.NotApplied {
		s.find(Broken, "The inbox took a lost reply for %s.", outcome)
	}
	s.recoverAll()
	s.find(Passed, "The inbox found out what the lost reply had said.")
}

// automaticRetry loses the first request, and then the reply to the resend. Nobody steps in.
func automaticRetry(s *scene) {
	o := s.operation().sendInto(first(LoseRequest, LoseReply))
	s.leaveAlone()
	switch automatic := s.contract.Retry.Automatic; {
	case !automatic && len(o.calls()) > 1:
		s.find(Broken, "Automatic retries are off, yet the inbox sent again.")
	case !automatic:
		s.find(Stopped, "Automatic retries are off, and the inbox made none.")
	}
	s.find(Passed, "The inbox resent a lost request, and survived the loss of that reply.")
}

func manualRerun(s *scene) {
	o := s.operation().sendInto(first(LoseReply))
	o.send()
	o.retry()
	s.recoverAll()
	s.find(Passed, "After a lost reply, the workflow was rerun and the owner pressed Retry.")
}

func twoConcurrentAttempts(s *scene) {
	overlapped := s.operation()
	overlapped.sendInto(plan{meanwhile: func() {
		// This run learns the operation's id, for which the first still waits.
		overlapped.send()
		overlapped.retry()
	}})
	if len(overlapped.calls()) > 1 {
		s.find(Broken, "A second call left while the first was out.")
	}

	pressedTwice := s.operation().sendInto(first(LoseRequest))
	s.skip(s.showsWithin() + time.Second)
	form := pressedTwice.form()
	atOnce(func() { pressedTwice.retryFrom(form) })
	if len(pressedTwice.calls()) > 2 {
		s.find(Broken, "Two presses of Retry at once made two calls.")
	}
	s.recoverAll()
	s.find(Passed, "A second run during a call sent nothing, and two presses of Retry sent once.")
}

func repeatedSourceEvent(s *scene) {
	sent := s.operation().sendInto(plan{})
	sent.send()

	reported := s.operation()
	s.tap.set(first(LoseReply))
	attempt := reported.call()
	reported.report(attempt)
	reported.report(attempt)
	s.recoverAll()

	sent.send()
	reported.report(attempt)
	s.leaveAlone()
	if len(sent.calls()) > 1 {
		s.find(Broken, "A repeated event made another call.")
	}
	s.find(Passed, "A send and a report each arrived three times, and each stayed one operation.")
}

// expiredKey counts any resend as a duplicate, since a real destination still knows the key and would hide it.
func expiredKey(s *scene) {
	o := s.operation().sendInto(first(LoseReply))
	s.tap.set(plan{reads: Unavailable})
	s.skip(s.contract.Retention + s.showsWithin() + time.Minute)
	s.runDueJobs()
	o.retry()
	s.recoverAll()
	if found := o.records(); found.accepted+found.unclear > 1 {
		s.find(Duplicate, "The call was repeated after its key had expired by the inbox's clock.")
	}
	s.find(Passed, "With the key expired and the lookup down, nothing was resent.")
}

func missingField(s *scene) {
	field := s.requiredField()
	if field == "" {
		s.find(Unverified, "The contract requires no field.")
		return
	}
	o := s.operation()
	without, err := sjson.DeleteBytes(o.request.Payload, document.Path(field))
	s.must(err)
	before := s.tap.count()
	o.sendPayload(without)
	s.leaveAlone()
	if s.tap.count() > before || o.verdict().State != rules.AwaitingRepair {
		s.find(Broken, "A payload without %s was not held for repair.", field)
		return
	}
	o.repair("")
	s.recoverAll()
	s.find(Passed, "Without %s nothing was sent. The approved repair was.", field)
}

func temporaryFailure(s *scene) {
	o := s.operation().sendInto(plan{rest: RateLimit})
	s.leaveAlone()
	limit, calls := 1, len(o.calls())
	if s.contract.Retry.Automatic {
		limit = s.contract.Retry.MaxAttempts
	}
	if calls > limit {
		s.find(Broken, "The inbox made %d attempts, and its limit is %d.", calls, limit)
	} else if verdict := o.verdict(); !verdict.State.NeedsPerson() {
		s.find(Broken, "No person was asked by the end of the retry window. %s", explain(verdict))
	}
	s.recoverAll()
	s.find(Passed, "The inbox stopped at attempt %d of %d, and the owner's retry went through.", calls, limit)
}
