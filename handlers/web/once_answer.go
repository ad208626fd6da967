package web

import (
	"bytes"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/rules"
)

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
	return c.Blob(a.Status, a.Header.Get(echo.HeaderContentType), stampForms(a.Body))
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
