package web

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"runtime/debug"
	"slices"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"recovery-inbox/auth"
	"recovery-inbox/handlers/api"
	"recovery-inbox/handlers/stripeapi"
	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/admission"
	"recovery-inbox/internal/platform/postgres"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// statusClientGone is nginx's code for a client that left before the answer. It
// keeps closed tabs out of the error log.
const statusClientGone = 499

const NotCalled = "Nothing was changed, and no provider was called."

// RefusalError is an error that knows how to explain itself.
type RefusalError struct {
	ui.Refusal
	Status int
	// code is for programs.
	code string
}

func (r *RefusalError) Error() string { return r.Title }

func Refuse(status int, title, explanation string) *RefusalError {
	return &RefusalError{Status: status, Refusal: ui.Refusal{Title: title, Explanation: explanation}}
}

// LeadTo replaces the link to the queue.
func (r *RefusalError) LeadTo(address, label string) *RefusalError {
	r.BackURL, r.BackLabel = address, label
	return r
}

func (r *RefusalError) offerSignIn() *RefusalError { return r.LeadTo("/login", "Sign in") }

var ErrCrossOrigin = Refuse(http.StatusForbidden, "This form came from another site",
	NotCalled+" Open the inbox yourself and try again.")

// refusalFor maps every error to what its cause should be told.
func refusalFor(c echo.Context, err error) *RefusalError {
	if refused, ok := errors.AsType[*inbox.RefusedError](err); ok {
		return refusalOfRules(c, refused)
	}
	if stale, ok := errors.AsType[*inbox.StaleError](err); ok {
		return refusalOfStaleForm(c, stale)
	}
	if refusal, ok := errors.AsType[*RefusalError](err); ok {
		return refusal
	}
	if httpError, ok := errors.AsType[*echo.HTTPError](err); ok {
		return refusalWithStatus(httpError.Code)
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refusalWithStatus(http.StatusRequestEntityTooLarge)
	}
	switch {
	case errors.Is(err, models.ErrNotFound):
		return refusalWithStatus(http.StatusNotFound)
	case errors.Is(err, flow.ErrWrongRole):
		return Refuse(http.StatusForbidden, "You do not have permission", "Your role does not allow this. "+NotCalled)
	case errors.Is(err, auth.ErrSignedOut):
		return refusalOfSignedOut("Sign in and try again.")
	case errors.Is(err, auth.ErrWrongCredentials):
		return Refuse(http.StatusForbidden, "This user cannot sign in",
			"They were disabled, or their password has just changed.").offerSignIn()
	case errors.Is(err, auth.ErrAlreadySetUp):
		return Refuse(http.StatusNotFound, "The inbox is already set up",
			"Setup links stop working once there is an admin. Ask them for an account.").offerSignIn()
	case errors.Is(err, auth.ErrBadLink):
		return Refuse(http.StatusNotFound, "This setup link does not work",
			"It is incomplete or has expired. Restart the inbox to print a new one.").offerSignIn()
	case errors.Is(err, admission.ErrBusy):
		refusal := Refuse(http.StatusServiceUnavailable, "The inbox is busy", api.BusyDetail)
		refusal.code = api.CodeBusy
		return refusal
	case errors.Is(err, inbox.ErrAside):
		return Refuse(http.StatusServiceUnavailable, "This replica leaves that to another",
			"Its settings or its clock are not in step with the inbox's, as during a restart. Go back and try again in a moment.")
	case postgres.Unavailable(c.Request().Context(), err):
		return refusalWhileAway(c)
	default:
		return refusalWithStatus(http.StatusInternalServerError)
	}
}

func refusalOfSignedOut(advice string) *RefusalError {
	return Refuse(http.StatusForbidden, "You are signed out", NotCalled+" "+advice).offerSignIn()
}

// refusalWhileAway never says that nothing was sent: the database may have gone between a call and its record.
func refusalWhileAway(c echo.Context) *RefusalError {
	const title, cause = "The database is not answering", "The inbox cannot reach its database, cannot write to it, or has waited too long for it. "
	switch request := c.Request(); {
	case IsForPrograms(c):
		return Refuse(http.StatusServiceUnavailable, title, cause+"Part of this request may have been done. Repeat it unchanged.")
	case request.Method != http.MethodGet:
		return Refuse(http.StatusServiceUnavailable, title, cause+
			"What you asked for may have been done, including a call to the provider. When the inbox is back, look at what happened before you try again.")
	default:
		return Refuse(http.StatusServiceUnavailable, title, cause+"It carries on by itself once the database is back. Reload this page in a moment.")
	}
}

func refusalWithStatus(status int) *RefusalError {
	switch {
	case status == http.StatusNotFound:
		return Refuse(status, "Nothing is at this address", "Check the address for a typing mistake or a missing part.")
	case status == http.StatusMethodNotAllowed:
		return Refuse(status, "This address does not work that way", "It does not take this kind of request. Nothing was changed.")
	case status == http.StatusRequestEntityTooLarge:
		return Refuse(status, "That was too much to send", "A request can be at most 1 MiB. Nothing was changed.")
	case status < http.StatusInternalServerError:
		return Refuse(status, http.StatusText(status), "The request could not be accepted as it was sent. Nothing was changed.")
	default:
		return Refuse(status, "Something went wrong",
			"The inbox could not finish this request. It may have done part of it, so look at what happened before you try again.")
	}
}

type problem struct {
	Status    int    `json:"status"`
	Title     string `json:"title"`
	Detail    string `json:"detail"`
	Code      string `json:"code,omitempty"`
	RequestID string `json:"request_id,omitempty"`
}

// HandleError answers people with a page and programs with an RFC 9457 problem, or in the shape that their SDK reads.
func (s *Site) HandleError(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	if postgres.Abandoned(c.Request().Context(), err) {
		c.Response().WriteHeader(statusClientGone)
		return
	}
	if err := s.writeRefusal(c, refusalFor(c, err)); err != nil {
		s.Logger.Warn("the refusal could not be sent", "id", RequestID(c), "error", err)
	}
}

func (s *Site) writeRefusal(c echo.Context, refusal *RefusalError) error {
	shown := refusal.Refusal
	if refusal.Status >= http.StatusInternalServerError {
		shown.RequestID = RequestID(c)
	}
	if stripeapi.Serves(echo.GetPath(c.Request())) {
		return stripeapi.Refuse(c, refusal.Status, refusal.code, shown.Explanation)
	}
	if IsForPrograms(c) {
		c.Response().Header().Set(echo.HeaderContentType, "application/problem+json")
		return c.JSON(refusal.Status, problem{refusal.Status, http.StatusText(refusal.Status), shown.Explanation, refusal.code, shown.RequestID})
	}
	// The page must render even if the request has run out of time.
	c.SetRequest(c.Request().WithContext(context.WithoutCancel(c.Request().Context())))
	return s.writePage(c, refusal.Status, ui.Page{Title: shown.Title}, ui.RefusalPage(shown))
}

// RecoverPanic turns a panic into an unexpected error, whatever its value was.
var RecoverPanic = middleware.RecoverWithConfig(middleware.RecoverConfig{
	DisableErrorHandler: true, DisablePrintStack: true,
	LogErrorFunc: func(_ echo.Context, cause error, _ []byte) error {
		return fmt.Errorf("panic: %s\n%s", cause.Error(), debug.Stack())
	},
})

func refusalOfRules(c echo.Context, refused *inbox.RefusedError) *RefusalError {
	refusal := refusalAbout(c, refused.Case, "That cannot be done now", NotCalled)
	refusal.Blocked = refused.Case.Answer(refused.Permission)
	// The person may be back on the page from which they sent it, and must not take this for that result.
	if at := lastCall(refused.Case); !at.IsZero() {
		refusal.Explanation = "Nothing was changed, and no provider was called this time. " +
			"An earlier call went out on " + at.In(ViewerZone(c)).Format(models.TimeLayout) + ", and whatever it did stands."
	}
	if refused.Checked {
		check, _ := refused.Case.LastCheck()
		refusal.Title = "Nothing was sent"
		if refusal.Explanation = check.Text(); check.Fact.Check == nil || !check.Fact.Check.NoToken {
			refusal.Explanation = "The provider was only read, and that check is kept. " + refusal.Explanation
		}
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
	refusal := refusalAbout(c, stale.Case, "The operation has changed since you saw it", whatAStaleFormDid(stale, Actor(c)))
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

// writtenFields are those in which a person writes sentences, which a refusal gives back.
var writtenFields = []string{"reason", "note", "provider_word"}

func refusalAbout(c echo.Context, subject *inbox.Case, title, explanation string) *RefusalError {
	refusal := Refuse(http.StatusConflict, title, explanation)
	refusal.Headline = subject.Explanation().Headline
	refusal.Typed = maps.Clone(c.Request().PostForm)
	maps.DeleteFunc(refusal.Typed, func(name string, _ []string) bool { return !slices.Contains(writtenFields, name) })
	return refusal.LeadTo(Place(c).Link(subject.Path()), "See the operation as it is now")
}
