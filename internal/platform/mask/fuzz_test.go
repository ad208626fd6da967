package mask_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/mask"
)

func FuzzAnUneditedDraftRestoresItsPayload(f *testing.F) {
	f.Add([]byte(payload))
	f.Add([]byte(`{"card": "4242 4242", "note": "[hidden 1]", "paid with 4242 4242": {"x": "4242 4242"}}`))
	f.Add([]byte(`{"contact[email]": ["a@example.com"], "to": "a@example.com", "card": null}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		var want, got bytes.Buffer
		if json.Compact(&want, raw) != nil {
			return
		}
		draft, err := mask.NewDraft(raw, []string{"contact.email", "card"})
		require.NoError(t, err)
		restored, err := draft.Restore([]byte(draft.Text))
		require.NoError(t, err, draft.Text)
		require.NoError(t, json.Compact(&got, restored))
		require.Equal(t, want.String(), got.String())
	})
}

func FuzzAKnownCredentialNeverStaysInAnError(f *testing.F) {
	const secret = "Zq81xT7secret44"
	f.Add("401 for Bearer ", ".")
	f.Add("GET https://user:", "@example.com/path?key=1")
	f.Add(`{"token":"[hidden]`, `"}`)
	credentials := mask.NewCredentials([]string{secret})
	f.Fuzz(func(t *testing.T, before, after string) {
		text := strings.Join([]string{before, secret, after}, " ")
		require.NotContains(t, credentials.Error(text), secret)
		require.NotContains(t, credentials.Error(before+secret+after), secret)
	})
}
