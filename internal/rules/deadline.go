package rules

import "time"

// EscalationTime is when 80 % of the time allowed has gone.
func EscalationTime(due time.Time, allowed time.Duration) time.Time { return due.Add(-allowed / 5) }

// ProtectionWarningTime leaves the owner a quarter of the key's life to act in: six hours of Stripe's 24.
func ProtectionWarningTime(protectedUntil time.Time, contract Contract) time.Time {
	return protectedUntil.Add(-contract.Retention / 4)
}

func (a *assessment) mayWait(state State, actor Actor) Permission {
	answer := onlyIf(!state.Closed(), allowed(WaitChangesNothing), AlreadyClosed)
	return a.forActor(ActionWait, answer, actor)
}
