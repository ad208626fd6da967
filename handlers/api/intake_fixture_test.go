package api_test

import (
	"encoding/hex"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
)

const (
	n8n        = "/api/v1/intake/n8n"
	urlencoded = "Content-Type: application/x-www-form-urlencoded"
)

// form encodes fields that are each written name=value.
func form(fields ...string) string {
	var pairs []string
	for _, field := range fields {
		name, value, _ := strings.Cut(field, "=")
		pairs = append(pairs, url.QueryEscape(name)+"="+url.QueryEscape(value))
	}
	return strings.Join(pairs, "&")
}

// failure is an Error Trigger event of the workflow "Support refunds". Its error has the given members.
func failure(host, execution, retryOf, step, members string) string {
	return fmt.Sprintf(`{"execution": {"id": %q, "url": "https://%s/workflow/w1/executions/%[1]s", "retryOf": %[3]q,
		"lastNodeExecuted": %q, "error": {%s}}, "workflow": {"id": "w1", "name": "Support refunds"}}`, execution, host, retryOf, step, members)
}

func answered(app *apptest.App, reply apptest.Reply) apptest.Operation {
	return app.Operation(reply.Field("key").(string))
}

func count(t *testing.T, app *apptest.App, table string) (rows int64) {
	t.Helper()
	require.NoError(t, app.DB.Table(table).Count(&rows).Error)
	return rows
}

// requireNowhere reads every row of every table, bytes and encrypted values included.
func requireNowhere(t *testing.T, app *apptest.App, secrets ...string) {
	t.Helper()
	var tables []string
	require.NoError(t, app.DB.Raw("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()").Scan(&tables).Error)
	require.Contains(t, tables, "quarantined_reports")
	decrypted := app.Decrypted()
	for _, table := range tables {
		var dump string
		require.NoError(t, app.DB.Raw("SELECT coalesce(string_agg(t::text, ' '), '') FROM "+table+" t").Scan(&dump).Error)
		for _, secret := range secrets {
			require.NotContains(t, strings.ToLower(dump+decrypted[table]), strings.ToLower(secret), table)
			require.NotContains(t, dump, hex.EncodeToString([]byte(secret)), "%s in %s", secret, table)
		}
	}
}
