package queue

import (
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/models"
	queueviews "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

// AttachmentRoute is where an operation's attachments are served.
const AttachmentRoute = "/operations/:id/attachments/:attachment"

// Attachment serves a file so that it cannot run as a page, even if it is an image and a page at once. A PDF, which can hold a script, is only saved.
func (h *Operations) Attachment(c echo.Context) error {
	ctx := c.Request().Context()
	file, err := h.Inbox.Attachment(ctx, web.PathUUID(c, "id"), web.PathUUID(c, "attachment"))
	if err != nil {
		return err
	}
	operation, err := h.Read.Operation(ctx, file.OperationID)
	if err != nil {
		return err
	}
	// The log outlasts an erasure, so it does not get the file's name.
	if err := h.Audit.Note(ctx, web.Actor(c), models.AuditContentDownloaded, operation.Key, "Attachment "+file.ID.String()+"."); err != nil {
		return err
	}
	disposition := "attachment"
	if file.MediaType.IsImage() {
		disposition = "inline"
	}
	return web.SendWith(c, map[string]string{
		echo.HeaderContentType:           string(file.MediaType),
		echo.HeaderContentLength:         strconv.Itoa(file.Size),
		echo.HeaderContentDisposition:    mime.FormatMediaType(disposition, map[string]string{"filename": file.Name}),
		echo.HeaderContentSecurityPolicy: "sandbox; default-src 'none'; frame-ancestors 'none'",
		"Cross-Origin-Resource-Policy":   "same-origin",
	}, func(to io.Writer) error { return h.Inbox.CopyAttachment(ctx, file, to) })
}

// Mentions lists the notes that name the viewer.
func (h *Operations) Mentions(c echo.Context) error {
	mentions, err := h.Read.Mentions(c.Request().Context(), web.Actor(c))
	if err != nil {
		return err
	}
	return h.Render(c, http.StatusOK, ui.Page{Title: "Mentions", Section: ui.SectionMentions}, queueviews.MentionsPage(mentions))
}

// Colleagues are the script's suggestions. It asks at the first @, so that no page has to carry them.
func (h *Operations) Colleagues(c echo.Context) error {
	colleagues, err := h.Read.Colleagues(c.Request().Context(), web.Actor(c))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, colleagues)
}

// withMentions accounts for every name in a note, after saying what was done.
func withMentions(c echo.Context, done string, mentioned decide.Mentioned) string {
	said := []string{done}
	for _, user := range mentioned.Users {
		switch {
		case !user.CanSignIn():
			said = append(said, user.Name+" can no longer sign in, and was not told.")
		case user.AwayUntil != nil:
			said = append(said, user.Name+" was told, but is away until "+user.AwayUntil.In(web.ViewerZone(c)).Format(models.TimeLayout)+".")
		default:
			said = append(said, user.Name+" was told.")
		}
	}
	if len(mentioned.Unknown) > 0 {
		said = append(said, "Nobody was told for "+ui.Clipped(strings.Join(mentioned.Unknown, ", "), 200)+": no colleague has that name.")
	}
	return strings.Join(said, " ")
}
