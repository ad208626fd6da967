package stripe

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/input"
)

func FuzzStripeGetsEachFieldOnceAndAsItWasChecked(f *testing.F) {
	f.Add([]byte(`{"charge": "ch_1", "amount": 100, "metadata": {"note": "a&amount=1"}, "expand": ["charge"], "reason": null}`))
	f.Add([]byte(`{"metadata[a]": 1, "metadata": {"a": 2}}`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		fields, err := parseForm(payload)
		if err != nil {
			require.ErrorAs(t, err, new(*input.FieldError))
			return
		}
		sent, err := url.ParseQuery(fields.encode())
		require.NoError(t, err)
		checked := url.Values{}
		for name, value := range fields {
			if isSent(value) {
				checked.Set(name, fields.text(name))
			}
		}
		require.Equal(t, checked, sent)
	})
}
