package apptest

import (
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
)

// LimitedToken adds a token that may use only these destinations.
func (a *App) LimitedToken(name string, destinations ...string) *Token {
	a.t.Helper()
	secret, err := a.Auth.AddToken(a.t.Context(), rules.Actor{}, name, false, destinations...)
	require.NoError(a.t, err)
	token, err := a.Auth.Authenticate(a.t.Context(), secret)
	require.NoError(a.t, err)
	return &Token{Token: token, Secret: secret, app: a}
}
