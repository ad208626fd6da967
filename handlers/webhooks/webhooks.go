// Package webhooks takes in providers' events.
package webhooks

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox"
)

type acknowledgement struct {
	Event inbox.Receipt `json:"event"`
}

// problem is an RFC 9457 body. Providers show it in their delivery logs, so it says what to mend.
type problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

// Mount adds the route.
func Mount(e *echo.Echo, events *inbox.Inbox, baseURL *url.URL, logger *slog.Logger) {
	e.POST("/webhooks/:destination", func(c echo.Context) error {
		request := c.Request()
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return err
		}
		name, path := c.Param("destination"), request.URL.RequestURI()
		receipt, err := events.ReceiveEvents(request.Context(), name, destination.Delivery{Header: request.Header, Body: body, URLs: []string{
			strings.TrimSuffix(baseURL.String(), "/") + path, "https://" + request.Host + path, "http://" + request.Host + path,
		}})
		if err == nil {
			err = events.NoteDelivery(request.Context(), name, receipt)
		}
		refusal, refused := errors.AsType[*inbox.FieldError](err)
		switch thanks := events.Acknowledgement(name); {
		case refused:
			return refuse(c, http.StatusBadRequest, refusal.Error())
		case errors.Is(err, destination.ErrUnverified):
			// The sender is not known, so only the log has the provider's words.
			logger.WarnContext(request.Context(), "an event was turned away", "destination", name, "error", err)
			return refuse(c, http.StatusServiceUnavailable, "The provider could not be asked to verify it, so deliver it again")
		case err != nil:
			return err
		case thanks != "":
			return c.String(http.StatusOK, thanks)
		}
		return c.JSON(http.StatusOK, acknowledgement{receipt})
	})
}

func refuse(c echo.Context, status int, why string) error {
	c.Response().Header().Set(echo.HeaderContentType, "application/problem+json")
	return c.JSON(status, problem{"The event was refused", status, why + ". Nothing was stored."})
}
