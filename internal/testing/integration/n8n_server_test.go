//go:build integration

package integration_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

// n8n is a running n8n, driven through the routes that its editor uses: each of its commands would start it anew.
type n8n struct {
	host   string
	client *http.Client
	db     *gorm.DB
}

func startN8n(t *testing.T) *n8n {
	t.Helper()
	database := pgtest.New(t)
	require.NoError(t, database.Gorm.Exec("DROP SCHEMA public CASCADE; CREATE SCHEMA public").Error)
	connection, err := pgx.ParseConfig(database.URL)
	require.NoError(t, err)
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	port := freePort(t)
	n := &n8n{host: "127.0.0.1:" + port, client: &http.Client{Jar: jar}, db: database.Gorm}

	startNode(t, []string{
		"DB_TYPE=postgresdb", "DB_POSTGRESDB_HOST=" + connection.Host, "DB_POSTGRESDB_PORT=" + strconv.Itoa(int(connection.Port)),
		"DB_POSTGRESDB_USER=" + connection.User, "DB_POSTGRESDB_DATABASE=" + connection.Database,
		"N8N_LISTEN_ADDRESS=127.0.0.1", "N8N_PORT=" + port, "N8N_RUNNERS_BROKER_PORT=" + freePort(t), "N8N_WEBHOOK_URL=http://" + n.host,
		"N8N_SECURE_COOKIE=false", "N8N_DISABLE_UI=true", "N8N_PUBLIC_API_DISABLED=true", "N8N_COMMUNITY_PACKAGES_ENABLED=false",
		"N8N_DIAGNOSTICS_ENABLED=false", "N8N_VERSION_NOTIFICATIONS_ENABLED=false", "N8N_TEMPLATES_ENABLED=false",
		"N8N_DISABLED_MODULES=mcp-registry",
	}, filepath.Join(installed(t, "N8N_HOME"), "node_modules/n8n/bin/n8n"), "start")
	require.Eventually(t, n.ready, 5*time.Minute, time.Second, "n8n did not start")
	n.post(t, "/rest/owner/setup", map[string]string{
		"email": "owner@example.com", "firstName": "Sample", "lastName": "Owner", "password": "Sample-password-1",
	})
	return n
}

func (n *n8n) ready() bool {
	response, err := n.client.Get("http://" + n.host + "/healthz/readiness")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

type saved struct{ ID, VersionID string }

func (n *n8n) post(t *testing.T, path string, body any) saved {
	t.Helper()
	request, err := json.Marshal(body)
	require.NoError(t, err)
	response, err := n.client.Post("http://"+n.host+path, "application/json", bytes.NewReader(request))
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s: %s", path, content)
	var answer struct{ Data saved }
	require.NoError(t, json.Unmarshal(content, &answer), "%s", content)
	return answer.Data
}

// publish imports an example with the app's addresses and credentials, and returns its id.
// The edits are pairs of old and new text.
func (n *n8n) publish(t *testing.T, app *apptest.App, file string, edits ...string) string {
	t.Helper()
	credential := func(name, secret string) string {
		return strconv.Quote(n.post(t, "/rest/credentials", map[string]any{
			"name": name, "type": "httpHeaderAuth", "data": map[string]string{"name": "Authorization", "value": "Bearer " + secret},
		}).ID)
	}
	example, err := os.ReadFile(filepath.Join(examples, "n8n", file))
	require.NoError(t, err)
	text := strings.NewReplacer(append(edits,
		"https://inbox.example.com", app.URL, `"recovery-inbox"`, credential("Recovery Inbox", app.Token.Secret),
		"https://provider.example.com", app.ProviderURL, `"provider"`, credential("Provider", sandbox.APIKey),
	)...).Replace(string(example))
	workflow := n.post(t, "/rest/workflows", json.RawMessage(text))
	n.post(t, "/rest/workflows/"+workflow.ID+"/activate", map[string]string{"versionId": workflow.VersionID})
	return workflow.ID
}

func (n *n8n) trigger(t *testing.T, path, body string) {
	t.Helper()
	n.post(t, "/webhook/"+path, json.RawMessage(body))
}

// awaitRuns waits until the workflow's runs, oldest first, have these statuses.
func (n *n8n) awaitRuns(t *testing.T, workflow string, want ...string) {
	t.Helper()
	await(t, strings.Join(want, " "), func() string {
		var statuses []string
		require.NoError(t, n.db.Table("execution_entity").Where(`"workflowId" = ?`, workflow).Order("id").Pluck("status", &statuses).Error)
		return strings.Join(statuses, " ")
	})
}

func freePort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
