package handlers_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
)

func TestAFormThatAStaleReplicaTurnedAwayWorksAtACurrentOne(t *testing.T) {
	t.Parallel()
	current := apptest.New(t)
	current.Join()
	stale := current.Beside(apptest.Stripe("timeout: 7s"))
	_, err := current.Inbox.Send(t.Context(), current.Token.Token, apptest.Refund("refund", 3000), true)
	require.NoError(t, err)
	refund, support := current.Operation("refund"), current.As(current.Support)
	check := loadForm(t, support, refund.Path(), "/check", nil)
	exclude := loadForm(t, support, refund.Path()+"/exclude", "/exclude", url.Values{"category": {"withdrawn"}, "reason": {"Withdrawn"}})
	for _, form := range []loadedForm{check, exclude} {
		require.GreaterOrEqual(t, stale.As(current.Support).Post(form.action, form.fields).Status, http.StatusConflict)
	}

	exclude.post()
	current.Advance(time.Hour)

	require.Empty(t, current.Provider.Refunds())
	refund.Is(rules.Excluded, rules.NotSent)
	require.NotContains(t, check.post().Text("main"), "leaves")
}
