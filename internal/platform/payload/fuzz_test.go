package payload_test

import (
	"bytes"
	"encoding/json"
	"math/big"
	"reflect"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/payload"
)

var hugeExponent = regexp.MustCompile(`[eE][+-]?\d{4}`)

// exactNumber is a fraction in its lowest terms.
type exactNumber string

func decoded(t *testing.T, raw []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&value))
	return value
}

func exact(value any) any {
	switch value := value.(type) {
	case json.Number:
		fraction, _ := new(big.Rat).SetString(value.String())
		return exactNumber(fraction.String())
	case []any:
		for i := range value {
			value[i] = exact(value[i])
		}
	case map[string]any:
		for name := range value {
			value[name] = exact(value[name])
		}
	}
	return value
}

func FuzzDigestsAreEqualExactlyWhenTheValuesAre(f *testing.F) {
	f.Add([]byte(`{"a": 1.0, "b": ["\u0041", null]}`), []byte(`{"b":["A",null],"a":10e-1}`))
	f.Add([]byte(`9007199254740993`), []byte(`9007199254740992`))
	f.Add([]byte(`["1",true]`), []byte(`[1,"true"]`))
	f.Add([]byte(`{"a":1,"a":2}`), []byte(`1e999999999`))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		digest, err := payload.Digest(a)
		if err != nil {
			return
		}
		respelled, err := json.MarshalIndent(decoded(t, a), "", " ")
		require.NoError(t, err)
		again, err := payload.Digest(respelled)
		require.NoError(t, err)
		require.Equal(t, digest, again)

		if other, err := payload.Digest(b); err == nil && !hugeExponent.Match(a) && !hugeExponent.Match(b) {
			require.Equal(t, reflect.DeepEqual(exact(decoded(t, a)), exact(decoded(t, b))), digest == other)
		}
	})
}
