package destination_test

import (
	"encoding/json"
	"math/big"
	"net/http"
	"regexp"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/input"
)

func FuzzAValueNeverChangesATemplatesShape(f *testing.F) {
	for _, seed := range []string{"plain", `", "admin": "yes`, "{key}", `\`, "\x00\u2028", `":`} {
		f.Add(seed)
	}
	const template = destination.PayloadTemplate(`{"whole":"{payload.name}","part":["to {payload.name}: {key}"],"{key}":1}`)
	f.Fuzz(func(t *testing.T, value string) {
		payload, err := json.Marshal(map[string]string{"name": value})
		if err != nil || !utf8.ValidString(value) {
			t.Skip()
		}
		filled, err := template.Fill(destination.Subject{OperationKey: value, Payload: payload}.Value)
		if err != nil {
			require.ErrorContains(t, err, "payload.name is required")
			return
		}
		var got map[string]any
		require.NoError(t, json.Unmarshal(filled, &got), "%s", filled)
		require.Equal(t, map[string]any{"whole": value, "part": []any{"to " + value + ": " + value}, "{key}": 1.0}, got)
	})
}

func FuzzAnyTemplateFillsToJSONOrNamesAField(f *testing.F) {
	f.Add(`{"a":"{payload.n}","b":["{key} {payload.list.0}","{ }"]}`, []byte(`{"n": 1.50, "list": ["x"]}`))
	f.Add(`{"a":"x{payload.n}","b":"\u007bkey}"}`, []byte(`{"n": {}}`))
	f.Fuzz(func(t *testing.T, written string, payload []byte) {
		// The configuration hands over compact JSON.
		template, err := json.Marshal(json.RawMessage(written))
		if err != nil {
			t.Skip()
		}
		filled, err := destination.PayloadTemplate(template).Fill(destination.Subject{OperationKey: "k", Payload: payload}.Value)
		if err != nil {
			require.ErrorAs(t, err, new(*input.FieldError))
			return
		}
		require.True(t, json.Valid(filled), "%s", filled)
	})
}

func FuzzRetryAfterIsObeyedForUpToADay(f *testing.F) {
	for _, seed := range []string{"120", "0", "-1", "1.5", "4294967296", "99999999999999999999", "Tue, 01 Dec 2026 10:02:00 GMT", "Fri, 31 Dec 9999 23:59:59 GMT"} {
		f.Add(seed)
	}
	now, seconds := time.Date(2026, time.December, 1, 10, 0, 0, 0, time.UTC), regexp.MustCompile(`^0*[1-9]\d*$`)
	f.Fuzz(func(t *testing.T, header string) {
		at := destination.Exchange{Header: http.Header{"retry-after": {header}}}.RetryAt(now)
		require.True(t, at.IsZero() || at.After(now) && at.Sub(now) <= 24*time.Hour, at)
		if seconds.MatchString(header) {
			want := 24 * time.Hour
			if asked, _ := new(big.Int).SetString(header, 10); asked.Cmp(big.NewInt(86400)) < 0 {
				want = time.Duration(asked.Int64()) * time.Second
			}
			require.Equal(t, now.Add(want), at)
		}
	})
}
