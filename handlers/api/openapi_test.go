package api_test

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"recovery-inbox/internal/testing/apptest"
)

const openAPI = "/api/v1/openapi.json"

var pathParameter = regexp.MustCompile(`:(\w+)`)

func description(t *testing.T, app *apptest.App) gjson.Result {
	t.Helper()
	reply := requireStatus(t, http.StatusOK, app.Visitor().Get(openAPI).Reply)
	document, err := openapi3.NewLoader().LoadFromData([]byte(reply.Body))
	require.NoError(t, err)
	require.NoError(t, document.Validate(t.Context()))
	return gjson.Parse(reply.Body)
}

func TestOpenAPIDescribesEveryRoute(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	document := description(t, app)

	require.Equal(t, "3.1.0", document.Get("openapi").Str)
	var described []string
	for path, methods := range document.Get("paths").Map() {
		for method, route := range methods.Map() {
			described = append(described, strings.ToUpper(method)+" "+path)
			require.True(t, route.Get("security.0.token").Exists(), path)
			require.Equal(t, method == "post", route.Get("requestBody.content.application/json.schema").Exists(), path)
			for status, response := range route.Get("responses").Map() {
				require.NotEmpty(t, response.Get("description").Str, path, status)
				require.Equal(t, status >= "400", response.Get(`content.application/problem\+json`).Exists(), path, status)
			}
		}
	}
	require.True(t, document.Get("paths."+report+".post.responses.403").Exists())
	require.ElementsMatch(t, guardedRoutes(t, app), described)
	require.True(t, document.Get("components.schemas.Operation.additionalProperties").Bool(), "answers may gain fields")
	for _, body := range []string{"Submission", "Report"} {
		require.JSONEq(t, `["key", "destination", "payload"]`, document.Get("components.schemas."+body+".required|@ugly").Raw)
	}
}

func TestTheManualNamesEveryField(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	manual, err := os.ReadFile("../../docs/connect/api.md")
	require.NoError(t, err)
	n8n, err := os.ReadFile("../../docs/connect/no-code.md")
	require.NoError(t, err)

	for name, schema := range description(t, app).Get("components.schemas").Map() {
		for field := range schema.Get("properties").Map() {
			require.Regexp(t, "[`.]"+field+"`", string(manual)+string(n8n), name)
		}
	}
}
