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

// waived leaves out what was granted before a restore, since a forgotten send may have used it.
func (h *History) waived(matches func(Decision) bool) bool {
	restored, _ := last(h.Attempts, Attempt.Forgotten)
	return slices.ContainsFunc(h.Decisions, func(d Decision) bool { return d.Seq > restored.Seq && matches(d) })
}

func (h *History) waivedFor(kind DecisionKind, id string) bool {
	return h.waived(func(d Decision) bool { return d.Kind == kind && slices.Contains(d.IDs, id) })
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
