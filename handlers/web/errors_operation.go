package web

import (
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

func refusalOfRules(c echo.Context, refused *inbox.RefusedError) *RefusalError {
	refusal := refusalAbout(refused.Case, Place(c), "That cannot be done now", NotCalled)
	refusal.Blocked = refused.Case.Answer(refused.Permission)
	// The person may be back on the page from which they sent it, and must not take this for that result.
	if at := lastCall(refused.Case); !at.IsZero() {
		refusal.Explanation = "Nothing was changed, and no provider was called this time. " +
			"An earlier call went out on " + at.In(ViewerZone(c)).Format(models.TimeLayout) + ", and whatever it did stands."
	}
	if refused.Checked {
		check, _ := refused.Case.LastCheck()
		refusal.Title = "Nothing was sent"
		refusal.Explanation = "The provider was only read, and that check is kept. " + check.Text()
	}
	if obstacle := refused.Permission.Obstacle; obstacle == rules.WrongRole || obstacle == rules.NotOwner {
		refusal.Status, refusal.Title = http.StatusForbidden, "This is not yours to do"
	}
	return refusal
}

// lastCall is when the operation or one of its compensations was last sent, if ever.
func lastCall(subject *inbox.Case) (at time.Time) {
	operations := []models.Operation{subject.Operation}
	for _, proposal := range subject.Proposals {
		if proposal.Followup != nil {
			operations = append(operations, *proposal.Followup)
		}
	}
	for _, operation := range operations {
		if sent := operation.LastAttemptAt; sent != nil && operation.Outcome != rules.NotSent && sent.After(at) {
			at = *sent
		}
	}
	return at
}

func refusalOfStaleForm(c echo.Context, stale *inbox.StaleError) *RefusalError {
	refusal := refusalAbout(stale.Case, Place(c), "The operation has changed since you saw it", whatAStaleFormDid(stale, Actor(c)))
	refusal.Blocked, refusal.Meanwhile = stale.Case.Answer(stale.Permission), stale.Meanwhile
	return refusal
}

// whatAStaleFormDid starts with what made it stale, where that is a call or the viewer's own doing, as in another tab.
func whatAStaleFormDid(stale *inbox.StaleError, viewer rules.Actor) string {
	const addedNothing = " This form added nothing to that, and made no call of its own."
	own := slices.DeleteFunc(slices.Clone(stale.Meanwhile), func(e models.Event) bool { return e.ActorID == nil || *e.ActorID != viewer.ID })
	switch {
	case slices.ContainsFunc(own, func(e models.Event) bool { return e.Kind == models.EventAttempt }):
		return "You have already sent it: a call went to the provider after this form was loaded." + addedNothing
	case stale.Case.AttemptedSince(stale.Seen):
		return "A call went to the provider after this form was loaded." + addedNothing
	case len(own) > 0:
		return "You have acted on it since this form was loaded, and that stands." + addedNothing
	default:
		return "Your form changed nothing, and sent nothing to the provider."
	}
}

func refusalAbout(subject *inbox.Case, from ui.Place, title, explanation string) *RefusalError {
	refusal := Refuse(http.StatusConflict, title, explanation)
	refusal.Headline = subject.Explanation().Headline
	return refusal.LeadTo(from.Link(subject.Path()), "See the operation as it is now")
}
