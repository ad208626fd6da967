package privacy_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/keyring"
	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/models"
)

// statement is long enough to be saved in several parts.
var statement = apptest.PDF + strings.Repeat(planted+"statement\n", 30_000)

// attach returns the address of the file.
func attach(app *apptest.App, to apptest.Operation, note, name, content string) string {
	return app.As(app.Support).PostFile(to.Path()+"/note", url.Values{"note": {note}}, name, content).Find(".attached").AttrOr("href", "")
}

func TestAnAttachmentIsEncryptedAndOutlivesABackupAndANewKey(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	path := attach(app, app.SendRefund("refund", 3000), "", planted+"name.pdf", statement)
	require.True(t, statement == app.As(app.Support).Get(path).Body)
	require.Empty(t, app.Dump().Holding(planted))
	require.NotContains(t, app.Log(), planted)

	app.LoadBackup(app.BackUp())
	old, next := keyring.Of(app.DB).Current(), keyring.NewKey()
	useKeys(t, app, next, pgtest.Key)
	_, err := models.Reseal(app.DB, func(id keyring.ID) bool { return id == old }, func() bool { return true })
	require.NoError(t, err)
	useKeys(t, app, next, "")

	served := app.As(app.Support).Get(path)
	require.True(t, statement == served.Body)
	require.Contains(t, served.Header.Get("Content-Disposition"), planted+"name.pdf")
}

func TestACustomersAttachmentsAreExportedAndErased(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	hers, his := refundFor(app, "hers", 1000, zoe), refundFor(app, "his", 2000, inbox.Customer{ID: "cus_1", Name: "Bert Busch"})
	gone := []string{
		attach(app, hers, "@Sample approver look", planted+"name.pdf", statement),
		attach(app, hers, "", "second.png", apptest.PNG+planted),
		attach(app, his, "", "Zoe D'Qurz.png", apptest.PNG+planted),
		attach(app, his, "This one is zdq@example.org's", "misfiled.png", apptest.PNG+planted),
	}
	kept := attach(app, his, "His own", "bank.png", apptest.PNG)
	found := find(app, zoe.Email)

	var export struct {
		Attachments []struct {
			Key, Name string
			Base64    []byte
		}
		Other []struct{ Text string }
	}
	require.NoError(t, json.Unmarshal([]byte(press(app, found, "export", everyBox).Body), &export))
	require.Len(t, export.Attachments, 2)
	require.Equal(t, "hers "+planted+"name.pdf", export.Attachments[0].Key+" "+export.Attachments[0].Name)
	require.True(t, statement == string(export.Attachments[0].Base64))
	require.Contains(t, export.Other, struct{ Text string }{"Zoe D'Qurz.png"})

	press(app, found, "erase", everyBox)
	requireForgotten(t, app, planted)
	requireForgotten(t, app, "D'Qurz")
	for _, path := range gone {
		require.Equal(t, http.StatusNotFound, app.As(app.Support).Get(path).Status)
	}
	require.Equal(t, apptest.PNG, app.As(app.Support).Get(kept).Body)
	require.Empty(t, app.As(app.Approver).Get("/mentions").Text("#mentions"))
}

func TestAttachmentsGoWithTheRetentionPeriodEvenIfAddedAfterAnErasure(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Config("erase_after: 720h"))
	refund := app.SendRefund("refund", 3000)
	app.Skip(721 * time.Hour)
	for range 2 {
		require.NotEmpty(t, attach(app, refund, "", planted+"name.pdf", statement))
		require.NoError(t, app.Inbox.EraseExpired(t.Context()))
		requireForgotten(t, app, planted)
	}
}
