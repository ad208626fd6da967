package payload_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/payload"
)

func digest(t *testing.T, raw string) string {
	t.Helper()
	sum, err := payload.Digest([]byte(raw))
	require.NoError(t, err, raw)
	return sum
}

func TestEqualValuesHaveOneDigest(t *testing.T) {
	t.Parallel()
	for one, other := range map[string]string{
		`{"a":1,"b":[true,null]}`: ` { "b": [true, null], "a": 1 } `,
		`{"n":3000}`:              `{"n":3.0E+3}`,
		`{"n":0.50}`:              `{"n":5e-1}`,
		`{"n":0}`:                 `{"n":-0.0e9}`,
		`{"s":"é\u0000"}`:         `{"s":"\u00e9\u0000"}`,
	} {
		require.Equal(t, digest(t, one), digest(t, other), one)
	}
}

func TestDifferentValuesHaveDifferentDigests(t *testing.T) {
	t.Parallel()
	for one, other := range map[string]string{
		`{"n":9007199254740993}`: `{"n":9007199254740992}`,
		`{"n":1}`:                `{"n":"1"}`,
		`{"n":-1}`:               `{"n":1}`,
		`{"n":1e999999999}`:      `{"n":1e999999998}`,
		`[1,2]`:                  `[2,1]`,
		`{"a":{}}`:               `{"a":[]}`,
		`{"a":null}`:             `{"a":"<nil>"}`,
	} {
		require.NotEqual(t, digest(t, one), digest(t, other), one)
	}
}

func TestUnusablePayloadsAreRefusedWithTheirFault(t *testing.T) {
	t.Parallel()
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	digest(t, nested(payload.MaxDepth))
	for raw, fault := range map[string]string{
		nested(payload.MaxDepth + 1):     "nested more than 64",
		`{"amount":1,"\u0061mount":900}`: `names "amount" twice`,
		"{\"a\":\"\xff\"}":               "UTF-8",
		`{"a":`:                          "not valid JSON",
	} {
		_, err := payload.Digest([]byte(raw))
		require.ErrorContains(t, err, fault)
	}
}

func TestDigestsStayAsTheyWereStored(t *testing.T) {
	t.Parallel()
	require.Equal(t, "6f02f6ecff5fc60ca5a8dd7d589887b6bd35a4daa7eaa074df4891b59a10dd97",
		digest(t, `{"b": [true, null, -1.50e3, 0], "a": {"é\n": "\ud83d\u0041"}}`))
}
