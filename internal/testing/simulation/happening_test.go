package simulation

import "recovery-inbox/internal/rules"

// happening is a fault or an action. It is counted when it takes place, not when it is tried.
type happening int

const noCrash happening = -1

var happenings []string

func named(name string) happening {
	happenings = append(happenings, name)
	return happening(len(happenings) - 1)
}

var (
	answered       = named("a call is answered")
	requestLost    = named("a request is lost")
	replyLost      = named("a reply is lost")
	sentSlowly     = named("a request is held up")
	landedLate     = named("a request lands late")
	refusedCall    = named("a call is refused")
	serverError    = named("a 5xx that is not stored")
	proxyAnswered  = named("a proxy answers a call")
	proxyLookedUp  = named("a proxy answers a lookup")
	metNear        = named("a lookup shows a reference in lower case")
	vanished       = named("an effect vanishes")
	paidByTransfer = named("the request is paid by bank transfer")
	byHandFirst    = named("the request is refunded by hand before it arrives")
	stored500      = named("a 500 is stored")
	finishedLater  = named("a 500 is finished later")
	replayed       = named("a stored reply is replayed")
	keyExpired     = named("a key has expired")
	keyMismatched  = named("a key meets other bytes")
	madeWrong      = named("an effect differs from the request")
	statusMoved    = named("an effect changes its status")
	lookedUp       = named("a lookup is answered")
	lookupFailed   = named("a lookup fails")
	lookupLagged   = named("a lookup lags")
	lookupMissed   = named("an unreliable lookup misses")
	refundedByHand = named("the request is refunded by hand")
	otherByHand    = named("other business is refunded by hand")
	undone         = named("an effect is undone")
	cleanedUp      = named("an unknown effect is cancelled by reference")
	watched        = named("the watch reads an effect again")
	failedSilently = named("an effect fails days later with no event")
	replacedWrong  = named("a wrong effect is undone and replaced")
	undoSwapped    = named("an undo is set aside for another")
	cancelIgnored  = named("a cancel does not hold")

	eventCame     = named("an event arrives")
	eventRepeated = named("an event is repeated")
	eventOvertook = named("an event arrives out of order")
	eventEarly    = named("an event arrives before its operation")

	handedOver       = named("a workflow sends")
	rerunUnderNewKey = named("a request comes back under a new key")
	conflicted       = named("a key comes back with another payload")
	claimed          = named("a claim is granted")
	claimRefused     = named("a claim is refused")
	claimAbandoned   = named("a claimant dies")
	claimReportLate  = named("a claim is reported after its deadline")
	reported         = named("a workflow reports")
	reportIncomplete = named("a report is incomplete")
	reportLate       = named("a report is late")
	reportRepeated   = named("a report is repeated")
	reportVague      = named("a report lacks its payload")
	calledUnlisted   = named("a library hides a call")
	changedItsKey    = named("a workflow retries under another key")
	retriedLate      = named("a workflow retries as its key runs out")
	duplicated       = named("a workflow makes a duplicate itself")

	timePassed       = named("time passes")
	workerSent       = named("the inbox sends by itself")
	changedKeys      = named("the key retention changes")
	changedTimes     = named("timeout and settle change")
	changedLookup    = named("the lookup changes")
	changedRetries   = named("automatic retries are switched")
	changedRoute     = named("the address, account or credential changes")
	changedPolicy    = named("the policy changes")
	pausedOrResumed  = named("a pause begins or ends")
	restored         = named("an old copy of the database is put back")
	overlapped       = named("something happens during a call")
	pressedAtOnce    = named("everybody presses at once")
	pressRefused     = named("a press is refused")
	staleRefused     = named("a stale form is refused")
	approvedProposal = named("a proposal is signed")
	rejectedProposal = named("a proposal is rejected")
	withdrewProposal = named("a proposal is withdrawn")
	faultsStopped    = named("the faults stop")

	crashInCheck       = named("a crash during a check")
	crashBeforeAttempt = named("a crash before the attempt is committed")
	crashBeforeCall    = named("a crash between the commit and the call")
	crashAfterCall     = named("a crash after the call")
	crashBeforeResult  = named("a crash before the result is committed")

	crashes = []happening{crashInCheck, crashBeforeAttempt, crashBeforeCall, crashAfterCall, crashBeforeResult}

	// Revealing a field is the one action that is left out: it changes nothing that the rules read.
	actions = []rules.Action{
		rules.ActionHandOver, rules.ActionNote, rules.ActionCheck, rules.ActionRetry, rules.ActionFinding,
		rules.ActionRevise, rules.ActionLink, rules.ActionComplete, rules.ActionCompensate, rules.ActionResolve,
		rules.ActionExclude, rules.ActionReopen,
	}
	pressed        = namedEach("a person presses ", actions)
	heldBy         = namedEach("an operation is held by: ", []rules.HoldKind{rules.HeldByLookalike, rules.HeldByTwin, rules.HeldByUnknown})
	reachedState   = namedEach("an operation becomes ", rules.States())
	reachedOutcome = namedEach("an outcome becomes ", rules.Outcomes())
)

func namedEach[Name ~string](prefix string, names []Name) map[Name]happening {
	each := map[Name]happening{}
	for _, name := range names {
		each[name] = named(prefix + string(name))
	}
	return each
}
