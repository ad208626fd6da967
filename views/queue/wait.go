package queue

import (
	"time"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// Wait is the form that puts an operation off.
type Wait struct {
	*inbox.Case
	Form ui.Form
	// Until is the time that was posted, if it was a valid one.
	Until time.Time
}

func (w Wait) passesDeadline() bool { return w.Until.After(w.DueAt) }

func (w Wait) passesProtection() bool {
	return !w.Verdict.ProtectedUntil.IsZero() && w.Until.After(w.Verdict.ProtectedUntil)
}

func (w Wait) untilText() string { return w.Until.UTC().Format(time.RFC3339) }

// NeedsWarning reports whether the wait outlasts a limit, and the person has yet to be told so for this very time.
func (w Wait) NeedsWarning() bool {
	return (w.passesDeadline() || w.passesProtection()) && w.Form.Values.Get("warned") != w.untilText()
}

var absenceWords = map[models.Absence]string{
	models.Away: "is away", models.Disabled: "is disabled", models.NoRole: "no longer works the queue",
}

func absenceText(name string, absence models.Absence) string {
	return name + " " + absenceWords[absence]
}
