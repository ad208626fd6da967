package handlers

import (
	"context"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
)

// timeouts bound silence, not length, so that an export may run for as long as it keeps writing.
type timeouts struct {
	// read and change are how long a GET, and any other request, may go without writing.
	read, change time.Duration
	// write is how long a client may take to accept one write.
	write time.Duration
}

var requestTimeouts = timeouts{read: 2 * time.Minute, change: web.ChangeTimeout, write: time.Minute}

func (t timeouts) enforce(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request, silence := c.Request(), t.change
		if request.Method == http.MethodGet || request.Method == http.MethodHead {
			silence = t.read
		}
		ctx, cancel := context.WithCancelCause(request.Context())
		defer cancel(nil)
		timer := time.AfterFunc(silence, func() { cancel(context.DeadlineExceeded) })
		defer timer.Stop()

		c.SetRequest(request.WithContext(ctx))
		writer := c.Response().Writer
		c.Response().Writer = progressWriter{writer, func() {
			timer.Reset(silence)
			// This fails only without a live connection, and then there is nothing to wait for.
			_ = http.NewResponseController(writer).SetWriteDeadline(time.Now().Add(t.write))
		}}
		return next(c)
	}
}

type progressWriter struct {
	http.ResponseWriter
	beforeWrite func()
}

func (w progressWriter) WriteHeader(status int) {
	w.beforeWrite()
	w.ResponseWriter.WriteHeader(status)
}

func (w progressWriter) Write(content []byte) (int, error) {
	w.beforeWrite()
	return w.ResponseWriter.Write(content)
}

func (w progressWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
