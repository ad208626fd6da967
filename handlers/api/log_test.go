package api_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/app"
	"recovery-inbox/internal/config"
	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/rules"
)

func TestTheLogHoldsNoSecretOfAReport(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	inbox, err := app.New(app.Options{
		Database: pgtest.New(t), Config: &config.Config{}, BaseURL: &url.URL{Scheme: "http", Host: "inbox.example.com"}, Now: time.Now,
		Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	require.NoError(t, err)
	token, err := inbox.Auth.AddToken(t.Context(), rules.Actor{}, "workflow", true)
	require.NoError(t, err)

	const secret = "FAKE-CANARY"
	event := failure(host, "71", "", "Pay", `"message": "Bad `+secret+`", "context": {"request": {"headers": {"x-partner": "`+secret+`"}}}`)
	for _, post := range []struct {
		path, body string
		status     int
	}{
		{n8n, event, http.StatusCreated},
		{n8n, event[:len(event)-20], http.StatusUnprocessableEntity},
		{report, event, http.StatusUnprocessableEntity},
		{report, refund("k", `"attempts": [{"error": "password=`+secret+`"}]`), http.StatusCreated},
	} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, post.path, strings.NewReader(post.body))
		request.Header.Set("Authorization", "Bearer "+token)
		answer := httptest.NewRecorder()
		inbox.Site.ServeHTTP(answer, request)
		require.Equal(t, post.status, answer.Code, answer.Body.String())
	}
	require.Contains(t, log.String(), n8n)
	require.NotContains(t, log.String(), secret)
	require.NotContains(t, log.String(), token)
}
