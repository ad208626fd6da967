package handlers

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/require"

	"recovery-inbox/handlers/web"
)

func siteWithTimeouts(limits timeouts, handler echo.HandlerFunc) *echo.Echo {
	s, e := &server{Options: Options{Logger: slog.New(slog.DiscardHandler)}}, echo.New()
	e.HTTPErrorHandler = (&web.Site{Logger: s.Logger}).HandleError
	e.Use(limits.enforce, s.logRequest)
	e.Any("/api/work", handler)
	return e
}

func TestASilentRequestIsEndedButAnExportThatWritesIsNot(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		answer := func(method string, handler echo.HandlerFunc) (int, time.Duration) {
			started, recorder := time.Now(), httptest.NewRecorder()
			siteWithTimeouts(requestTimeouts, handler).ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), method, "/api/work", nil))
			return recorder.Code, time.Since(started)
		}
		for method, limit := range map[string]time.Duration{http.MethodGet: 2 * time.Minute, http.MethodPost: 15 * time.Minute} {
			status, took := answer(method, func(c echo.Context) error {
				<-c.Request().Context().Done()
				return context.Canceled
			})
			require.Equal(t, http.StatusServiceUnavailable, status)
			require.Equal(t, limit, took)
		}
		_, took := answer(http.MethodGet, func(c echo.Context) error {
			for range 60 {
				time.Sleep(time.Minute)
				_, err := io.WriteString(c.Response(), "row\n")
				require.NoError(t, errors.Join(err, c.Request().Context().Err()))
			}
			return nil
		})
		require.Equal(t, time.Hour, took)
	})
}

func TestAnExportThatBreaksOffDoesNotLookWhole(t *testing.T) {
	t.Parallel()
	for name, limits := range map[string]timeouts{"failure": requestTimeouts, "write deadline": {read: time.Hour, write: -time.Second}} {
		site := httptest.NewServer(siteWithTimeouts(limits, func(c echo.Context) error {
			if _, err := c.Response().Write(make([]byte, 1<<16)); err != nil || name != "failure" {
				return err
			}
			return errors.New("the next rows could not be read")
		}))
		t.Cleanup(site.Close)
		response, err := site.Client().Get(site.URL + "/api/work")
		if err == nil {
			_, err = io.ReadAll(response.Body)
			require.NoError(t, response.Body.Close())
		}
		require.Error(t, err, name)
	}
}
