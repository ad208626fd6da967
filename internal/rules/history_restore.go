package rules

import (
	"slices"
	"time"
)

// Restore is what the rules need to know of the last restore from backup.
type Restore struct {
	// At is when it was declared. It is zero if there has been none.
	At time.Time
	// Owed is set while the operation is closed and lacks the attempt that stands for forgotten calls.
	Owed bool
}

// Forgotten reports whether it stands for the calls that a restore has lost.
func (a Attempt) Forgotten() bool { return a.reply().Forgotten }

// onlyForgottenAttempts is true also where there is no attempt at all.
func (h *History) onlyForgottenAttempts() bool {
	return !slices.ContainsFunc(h.Attempts, func(a Attempt) bool { return !a.Forgotten() })
}

// stillWaives leaves out what was granted before a restore, since a forgotten send may have used it.
func (a *assessment) stillWaives(granted Seq) bool { return granted > a.restored }

func (a *assessment) waived(matches func(Decision) bool) bool {
	return slices.ContainsFunc(a.Decisions, func(d Decision) bool { return a.stillWaives(d.Seq) && matches(d) })
}

func (a *assessment) waivedFor(kind DecisionKind, id string) bool {
	return a.decided(kind, id) && a.stillWaives(a.decidedAt[subject{kind, id}])
}

// predatesRestore matters because the proposal may since have been rejected, or carried out.
func (h *History) predatesRestore(p Proposal) bool {
	return !h.Restore.At.IsZero() && !p.CreatedAt.After(h.Restore.At)
}

// restoreAccountedFor covers the change that reopens an operation, which adds the attempt only as it commits.
func (a *assessment) restoreAccountedFor() Permission {
	if a.Restore.Owed {
		return blocked(Unsettled, MayHaveReopened)
	}
	return Permission{}
}
