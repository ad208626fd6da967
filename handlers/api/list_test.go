package api_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
)

func list(t *testing.T, app *apptest.App, query string) (keys []string, next string) {
	t.Helper()
	var page struct {
		Items []struct{ Key string }
		Next  string
	}
	reply := requireStatus(t, http.StatusOK, app.Token.Get(operations+"?"+query))
	require.NoError(t, json.Unmarshal([]byte(reply.Body), &page))
	for _, item := range page.Items {
		keys = append(keys, item.Key)
	}
	return keys, page.Next
}

func TestListFilters(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	const oddKey = "a+b &c=%;/é"
	app.SendRefund(oddKey, 100)
	app.Token.Post(report, submission("job", "jobs", `{}`, `"workflow": {"name": "dispatch"}`))

	for query, expected := range map[string][]string{
		"key=" + url.QueryEscape(oddKey): {oddKey},
		"key=a":                          nil,
		"state=resolved":                 {oddKey},
		"outcome=unknown":                {"job"},
		"destination=stripe":             {oddKey},
		"workflow=dispatch":              {"job"},
		"key=job&destination=stripe":     nil,
	} {
		keys, _ := list(t, app, query)
		require.Equal(t, expected, keys, query)
	}
}

func TestPagesNeitherRepeatNorSkipWhileWorkArrives(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for _, key := range []string{"a", "b", "c"} {
		app.SendRefund(key, 100)
		app.Skip(time.Second)
	}

	first, next := list(t, app, "limit=2")
	app.SendRefund("d", 100)
	second, last := list(t, app, "limit=2&cursor="+next)

	require.Equal(t, []string{"c", "b"}, first)
	require.Equal(t, []string{"a"}, second)
	require.Empty(t, last)
}

func TestAFilterIsRefusedRatherThanDropped(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)

	for query, field := range map[string]string{
		"key=": "key", "key=a&key=b": "key", "key=%00": "key", "workflow=%ff": "workflow", "key=%zz": "query", "key=a;b": "query",
		"kye=a": "kye", "state=open": "state", "outcome=done": "outcome", "limit=0": "limit", "limit=101": "limit", "cursor=x": "cursor",
	} {
		reply := requireProblem(t, http.StatusUnprocessableEntity, app.Token.Get(operations+"?"+query))
		require.Equal(t, field, reply.Field("field"), query)
	}
}

func TestWhatDoesNotExistIsAProblem(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)

	for _, path := range []string{operations + "/" + uuid.NewString(), operations + "/a-key", "/api/v1/docs"} {
		requireProblem(t, http.StatusNotFound, app.Token.Get(path))
	}
	requireProblem(t, http.StatusMethodNotAllowed, app.Token.Post(operations, refund("k")))
}
