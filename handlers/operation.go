package handlers

import (
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	queueview "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

// operationRoutes need only a user: the rules say who may do what, under the operation's lock.
func (s *server) operationRoutes(e *echo.Echo) {
	e.GET("/operations/:id", s.operationPage, requireUser)
	e.GET("/operations/:id/contents/:content", s.content, requireUser)
	for _, action := range rules.Actions() {
		get, post := s.confirm(action), s.act(action)
		switch action {
		case rules.ActionTake, rules.ActionCheck, rules.ActionNote:
			get = backToOperation
		case rules.ActionReveal:
			get, post = backToOperation, s.reveal
		default:
		}
		e.GET("/operations/:id/"+string(action), get, requireUser)
		e.POST("/operations/:id/"+string(action), post, requireUser)
	}
}

func (s *server) operationPage(c echo.Context) error {
	dossier, err := s.dossierInPath(c)
	if err != nil {
		return err
	}
	return s.renderOperation(c, dossier, ui.Form{})
}

func (s *server) dossierInPath(c echo.Context) (*inbox.Dossier, error) {
	id, err := pathUUID(c, "id")
	if err != nil {
		return nil, err
	}
	before, _ := strconv.Atoi(c.QueryParam("before"))
	return s.Inbox.Dossier(c.Request().Context(), id, actor(c), rules.Seq(before))
}

func (s *server) renderOperation(c echo.Context, dossier *inbox.Dossier, note ui.Form) error {
	next, err := s.nextInList(c, dossier.Operation)
	if err != nil {
		return err
	}
	body := queueview.Operation{Dossier: dossier, Next: next, Note: note, Live: c.Request().Method == http.MethodGet}
	if body.Callbacks, err = models.CallbacksOf(s.db(c), dossier.ID); err != nil {
		return err
	}
	if dossier.RequestID != "" {
		if body.Request, err = s.Inbox.RequestOf(c.Request().Context(), dossier.Operation); err != nil {
			return err
		}
	}
	page := ui.Page{Title: dossier.Name(), Section: ui.SectionQueue, Place: place(c)}
	return s.render(c, formStatus(note), page, queueview.OperationPage(body))
}

// reveal answers with the page itself: an address that showed masked fields could be passed on.
func (s *server) reveal(c echo.Context) error {
	command, err := commandOf(c)
	if err != nil {
		return err
	}
	dossier, err := s.Inbox.Reveal(c.Request().Context(), command)
	if err != nil {
		return err
	}
	return s.renderOperation(c, dossier, ui.Form{})
}

// content serves a payload or a reply as plain text, whatever it holds.
func (s *server) content(c echo.Context) error {
	operation, err := pathUUID(c, "id")
	if err != nil {
		return err
	}
	id, err := pathUUID(c, "content")
	if err != nil {
		return err
	}
	masked, err := s.Inbox.Content(c.Request().Context(), operation, id)
	if err != nil {
		return err
	}
	found, err := models.OperationByID(s.db(c), operation)
	if err != nil {
		return err
	}
	if err := s.audit(c, models.AuditContentDownloaded, found.Key, "Saved text "+id.String()+", masked."); err != nil {
		return err
	}
	return writeCompressed(c, http.StatusOK, echo.MIMETextPlainCharsetUTF8, masked)
}
