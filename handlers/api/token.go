package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"recovery-inbox/auth"
	"recovery-inbox/models"
)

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
