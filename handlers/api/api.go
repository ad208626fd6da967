// Package api holds the routes that workflows call, under /api/v1. A handler decodes,
// calls the inbox once and answers with the operation; every refusal is an RFC 9457 problem.
package api

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"recovery-inbox/auth"
	"recovery-inbox/internal/dossier"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/intake"
	"recovery-inbox/models"
)

const prefix = "/api/v1"

// Options are what the API needs. All are required.
type Options struct {
	Auth       *auth.Service
	Inbox      *inbox.Inbox
	Quarantine *intake.Quarantine
	Read       *dossier.Reader
	// BaseURL is where people reach the inbox, for the links in answers.
	BaseURL *url.URL
	Logger  *slog.Logger
}

type server struct {
	Options
	api huma.API
}

// Mount adds the API to the site.
func Mount(site *echo.Echo, options Options) {
	s := &server{Options: options, api: humaecho.NewV4(site, configuration(options.BaseURL))}
	s.api.UseMiddleware(s.authenticate)

	handle(s, s.describeReport(), s.report)
	handle(s, s.describeN8n(), s.n8n)
	handle(s, s.describeSend(), s.send)
	handle(s, s.describeClaim(), s.claim)
	handle(s, s.describeGet(), s.get)
	handle(s, s.describeList(), s.list)
	handle(s, s.describeHeartbeat(), s.heartbeat)

	site.GET(prefix+"/openapi.json", func(c echo.Context) error { return c.JSON(http.StatusOK, s.api.OpenAPI()) })
}

// handle adds a route whose handler returns the inbox's errors as they are.
func handle[I, O any](s *server, route huma.Operation, handler func(context.Context, *I) (*O, error)) {
	body := route.RequestBody
	route.RequestBody = nil
	huma.Register(s.api, s.withCommonParts(route), func(ctx context.Context, input *I) (*O, error) {
		output, err := handler(ctx, input)
		if err != nil {
			return nil, s.problemFor(ctx, err)
		}
		return output, nil
	})
	if body != nil {
		// Bodies are read raw, which huma would describe as a binary string.
		s.api.OpenAPI().Paths[route.Path].Post.RequestBody = body
	}
}

type tokenKey struct{}

// authenticate runs before a body is read, on every route.
func (s *server) authenticate(ctx huma.Context, next func(huma.Context)) {
	token, err := s.Auth.AuthenticateHeader(ctx.Context(), ctx.Header("Authorization"))
	if errors.Is(err, auth.ErrNoToken) {
		ctx.SetHeader("WWW-Authenticate", "Bearer")
		s.refuse(ctx, newProblem(http.StatusUnauthorized, `Send a token in the header "Authorization: Bearer TOKEN".`))
		return
	}
	if errors.Is(err, auth.ErrBadToken) {
		ctx.SetHeader("WWW-Authenticate", `Bearer error="invalid_token"`)
	}
	if err != nil {
		s.refuse(ctx, s.problemFor(ctx.Context(), err))
		return
	}
	next(huma.WithValue(ctx, tokenKey{}, token))
}

func (s *server) refuse(ctx huma.Context, refusal *problem) {
	if err := huma.WriteErr(s.api, ctx, refusal.Status, refusal.Detail); err != nil {
		s.Logger.Warn("the refusal could not be sent", "error", err)
	}
}

// tokenOf returns the token that the request was made with.
func tokenOf(ctx context.Context) models.Token { return ctx.Value(tokenKey{}).(models.Token) }
