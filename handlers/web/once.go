package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"recovery-inbox/auth"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	// ChangeTimeout bounds a post. It may receive a file or call a provider, and each of those has a shorter deadline of its own.
	ChangeTimeout = uploadTimeout + 5*time.Minute

	// A post that has shown no sign of life for postSilence has died.
	postSilence = 20 * time.Second
	// postPoll is how often a repeat asks whether the first post has ended.
	postPoll = 100 * time.Millisecond

	postingKey = "posting"
)

// errRepeat stops the handler of a form that has been posted before.
var errRepeat = errors.New("the form has been posted before")

// posting is one request that posts a form.
type posting struct {
	*Site
	form formIdentity
	// end is set once this is known to be the form's first post.
	end context.CancelFunc
	// flash is the message that the handler left for the next page.
	flash string
}

// PostOnce lets a form act once. A second post with the same stamp and fields waits for the
// first, on whichever replica that runs, and gets its answer. A page that is loaded afresh has a new stamp.
func (s *Site) PostOnce(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request := c.Request()
		stamp := request.PostForm.Get(stampField)
		if stamp == "" && !isUpload(c) || seeksCustomer(c) {
			return next(c)
		}
		request.PostForm.Del(stampField)
		request.Form.Del(stampField)
		p := &posting{Site: s}
		c.Set(postingKey, p)
		defer c.SetRequest(request)
		given, err := answerTo(c, func(c echo.Context) error {
			// An upload's fields are not known until its guards have let Upload run.
			if err := beginPost(c, stamp, postedContent(c)...); err != nil {
				return err
			}
			return next(c)
		})
		if errors.Is(err, errRepeat) {
			return p.repeat(c)
		}
		if p.end != nil {
			defer p.end()
			p.keep(c, given, err)
		}
		if err != nil {
			return err
		}
		return given.write(c)
	}
}

// beginPost returns errRepeat unless this is the first post of the form with this content.
func beginPost(c echo.Context, stamp string, content ...[]byte) error {
	p, ok := c.Get(postingKey).(*posting)
	if !ok || stamp == "" {
		return nil
	}
	p.form = identifyForm(stamp, c.Request().URL.RequestURI(), content)
	if !Actor(c).IsPerson() {
		// The first post may be what ended the session, as a new password does.
		_, err := p.Sessions.FirstPost(c.Request().Context(), p.form.digest, 0)
		if errors.Is(err, models.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		return errRepeat
	}
	// A browser drops the first request when the button is pressed again, and the post must still finish.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.Request().Context()), ChangeTimeout)
	post := auth.FormPost{Digest: p.form.digest, UserID: Actor(c).ID, PostedAt: p.Now()}
	if first, err := p.Sessions.BeginPost(ctx, post); !first {
		cancel()
		return cmp.Or(err, errRepeat)
	}
	p.end = cancel
	c.SetRequest(c.Request().WithContext(ctx))
	return nil
}

// keep only logs a failure, which must not cost the person the answer itself.
// An answer that asks for another try is not kept, or that try would get it too.
func (p *posting) keep(c echo.Context, given answer, refusal error) {
	post := auth.FormPost{Digest: p.form.digest, UserID: Actor(c).ID}
	given.Flash, given.Roles, given.At = p.flash, Actor(c).Roles, p.Now()
	var err error
	if !inbox.WorthRepeating(refusal) && given.Status != http.StatusTooManyRequests {
		post.Answer, err = p.form.seal(given)
	}
	if err == nil {
		err = p.Sessions.EndPost(context.WithoutCancel(c.Request().Context()), post)
	}
	if err != nil {
		p.Logger.Warn("a form's answer could not be kept for a second post", "id", RequestID(c), "error", err)
	}
}

// repeat answers as the first post did, once that has ended.
func (p *posting) repeat(c echo.Context) error {
	for ctx := c.Request().Context(); ; {
		first, err := p.Sessions.FirstPost(ctx, p.form.digest, Actor(c).ID)
		switch {
		case errors.Is(err, models.ErrNotFound):
			return Refuse(http.StatusServiceUnavailable, "That could not be done just now",
				"This form was sent twice, and the first post was turned away for the moment. Go back and try again.")
		case err != nil:
			return err
		case first.Ended:
			return p.answerAgain(c, first)
		case first.Silence > postSilence:
			return refusalOfRepeat(c, "This form was already sent, and its result is not known",
				"The inbox was interrupted while it worked on the first post. That may have been carried out, including a call to the provider. "+
					"Nothing was done a second time. Look at what happened before you try again.")
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(postPoll):
		}
	}
}

func (p *posting) answerAgain(c echo.Context, first auth.FormPost) error {
	postedAt := first.PostedAt.In(ViewerZone(c)).Format(models.TimeLayout)
	given, err := p.form.open(first.Answer)
	if err != nil || !given.mayBeShown(Actor(c)) {
		return refusalOfRepeat(c, "This form was already sent",
			"It was first posted on "+postedAt+", and whatever it did then stands, including any call to the provider. "+
				"Nothing was done a second time. Its answer can no longer be shown, so look at how things stand now.")
	}
	if given.Flash != "" && Actor(c).IsPerson() && !given.startsSession() {
		// An old result, such as a check's, must not pass for a new one.
		if p.Now().Sub(given.At) >= time.Minute {
			given.Flash = "This form was already sent on " + postedAt + ", and nothing was done again. Its result then: " + given.Flash
		}
		return p.Redirect(c, given.Header.Get(echo.HeaderLocation), given.Flash)
	}
	return given.write(c)
}

// refusalOfRepeat leads to the page of the operation, proposal or batch that the form was about.
func refusalOfRepeat(c echo.Context, title, explanation string) error {
	refusal := Refuse(http.StatusConflict, title, explanation)
	if id := PathUUID(c, "id"); id != uuid.Nil {
		section, _, _ := strings.Cut(c.Path(), ":id")
		return refusal.LeadTo(section+id.String(), "See how it stands now")
	}
	return refusal
}

// answer is what a post was answered with.
type answer struct {
	Status int
	Header http.Header
	Body   []byte
	Flash  string
	// Roles are those that the person had when they asked.
	Roles []rules.Role
	At    time.Time
}

func (a answer) startsSession() bool { return a.Header.Get(echo.HeaderSetCookie) != "" }

// mayBeShown is false once the person has signed out or lost a role, since a repeat passes no route's guards.
func (a answer) mayBeShown(to rules.Actor) bool {
	lost := slices.ContainsFunc(a.Roles, func(role rules.Role) bool { return !to.HasAny(role) })
	return a.startsSession() || to.IsPerson() && !lost
}

// write stamps the page anew: each showing of it is a loading of its own.
func (a answer) write(c echo.Context) error {
	maps.Copy(c.Response().Header(), a.Header)
	if len(a.Body) == 0 {
		return c.NoContent(a.Status)
	}
	return sendStamped(c, a.Status, a.Header.Get(echo.HeaderContentType), a.Body)
}

// answerTo runs a handler and returns its answer, or the page for its error, unsent.
func answerTo(c echo.Context, handler echo.HandlerFunc) (answer, error) {
	response := c.Response()
	written := &recorder{ResponseWriter: response.Writer, header: http.Header{}}
	c.SetResponse(echo.NewResponse(written, c.Echo()))
	defer c.SetResponse(response)
	err := RecoverPanic(handler)(c)
	if err != nil && !errors.Is(err, errRepeat) {
		c.Error(err)
	}
	return answer{Status: c.Response().Status, Header: written.header, Body: written.body.Bytes()}, err
}

// recorder holds back what is written, and leaves the connection within reach for an upload's deadline.
type recorder struct {
	http.ResponseWriter
	header http.Header
	body   bytes.Buffer
}

func (r *recorder) Header() http.Header { return r.header }

func (*recorder) WriteHeader(int) {}

func (r *recorder) Write(content []byte) (int, error) { return r.body.Write(content) }

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
