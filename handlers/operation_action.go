package handlers

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	queueview "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

func commandOf(c echo.Context) (inbox.Command, error) {
	id, err := pathUUID(c, "id")
	return inbox.Command{Operation: id, Actor: actor(c), Seen: c.FormValue("version")}, err
}

// act carries out a posted action, and returns to the operation with word of what happened.
func (s *server) act(action rules.Action) echo.HandlerFunc {
	return func(c echo.Context) error {
		command, err := commandOf(c)
		if err != nil {
			return err
		}
		result, err := s.perform(c, action, command)
		if form, refused := refusedForm(c, err); refused {
			return s.renderActionForm(c, formStatus(form), action, form)
		}
		if form, kept := overtakenEdit(c, action, err); kept {
			return s.renderActionForm(c, http.StatusConflict, action, form)
		}
		// A retry whose check finds the effect has done what the person wanted.
		if refused, ok := errors.AsType[*inbox.RefusedError](err); ok && refused.Checked && refused.Permission.Obstacle == rules.HasEffect {
			return s.redirect(c, place(c).Link(refused.Case.Path()),
				"Nothing was sent: the check found it first. "+refused.Case.Verdict.Explanation.Headline)
		}
		if err != nil {
			return err
		}
		return s.redirect(c, place(c).Link(result.Path()), whatHappened(action, result))
	}
}

func (s *server) perform(c echo.Context, action rules.Action, command inbox.Command) (*inbox.Case, error) {
	ctx, reason, send := c.Request().Context(), c.FormValue("reason"), c.FormValue("send") != ""
	switch action {
	case rules.ActionTake:
		return s.Inbox.Take(ctx, command)
	case rules.ActionHandOver:
		owner, _ := strconv.ParseInt(c.FormValue("owner"), 10, 64)
		return s.Inbox.HandOver(ctx, command, rules.UserID(owner), c.FormValue("note"))
	case rules.ActionNote:
		return s.Inbox.Note(ctx, command, c.FormValue("note"))
	case rules.ActionCheck:
		return s.Inbox.Check(ctx, command)
	case rules.ActionRetry:
		return s.Inbox.Retry(ctx, command, reason)
	case rules.ActionFinding:
		finding, err := postedFinding(c)
		if err != nil {
			return nil, err
		}
		return s.Inbox.RecordFinding(ctx, command, finding, reason, send)
	case rules.ActionFreshKey:
		return s.Inbox.AskFreshKey(ctx, command, reason)
	case rules.ActionRepair:
		return s.Inbox.Repair(ctx, command, c.FormValue("payload"), c.FormValue("currency"), reason, send)
	case rules.ActionDescribe:
		return s.Inbox.Describe(ctx, command, postedDescription(c), reason)
	case rules.ActionFlag:
		return s.Inbox.Flag(ctx, command, reason)
	case rules.ActionApologise:
		return s.Inbox.Apologise(ctx, command, reason)
	case rules.ActionAccept:
		return s.Inbox.Accept(ctx, command, reason)
	case rules.ActionLink:
		return s.Inbox.Link(ctx, command, c.FormValue("provider_id"))
	case rules.ActionUnrelated:
		return s.Inbox.CallUnrelated(ctx, command, reason, send)
	case rules.ActionComplete:
		return s.Inbox.Complete(ctx, command, reason)
	case rules.ActionCompensate:
		name, effectID, _ := strings.Cut(c.FormValue("compensation"), ":")
		return s.Inbox.Compensate(ctx, command, name, effectID, reason)
	case rules.ActionResolve:
		return s.Inbox.Resolve(ctx, command, reason)
	case rules.ActionExclude:
		return s.Inbox.Exclude(ctx, command, rules.Category(c.FormValue("category")), reason)
	case rules.ActionReopen:
		return s.Inbox.Reopen(ctx, command, reason)
	default:
		return nil, echo.ErrNotFound
	}
}

// postedFinding has no default: a finding that nothing is there allows a send.
func postedFinding(c echo.Context) (rules.Finding, error) {
	present := c.FormValue("present")
	if present != "yes" && present != "no" {
		return rules.Finding{}, &inbox.FieldError{Field: "present", Problem: "must be chosen"}
	}
	return rules.Finding{Present: present == "yes", ProviderID: c.FormValue("provider_id"), ProviderWord: c.FormValue("provider_word")}, nil
}

// confirm serves an action's confirmation page.
func (s *server) confirm(action rules.Action) echo.HandlerFunc {
	return func(c echo.Context) error { return s.renderActionForm(c, http.StatusOK, action, ui.Form{}) }
}

func (s *server) renderActionForm(c echo.Context, status int, action rules.Action, form ui.Form) error {
	dossier, err := s.dossierInPath(c)
	if err != nil {
		return err
	}
	if permission := dossier.Verdict.Actions[action]; !permission.Possible() {
		return &inbox.RefusedError{Case: dossier.Case, Permission: permission}
	}
	if action == rules.ActionNote {
		return s.renderOperation(c, dossier, form)
	}
	body := queueview.Confirmation{Dossier: dossier, Action: action, Form: form}
	if action == rules.ActionLink {
		body.ChooseSoleMatch()
	}
	if action == rules.ActionHandOver {
		if body.Owners, err = s.possibleOwners(c); err != nil {
			return err
		}
	}
	if action == rules.ActionRepair || action == rules.ActionDescribe {
		if err := s.prepareEditor(c, &body); err != nil {
			return err
		}
	}
	page := ui.Page{Title: body.Title() + ": " + dossier.Name(), Section: ui.SectionQueue, Place: place(c)}
	return s.render(c, status, page, queueview.ConfirmationPage(body))
}

// backToOperation is where the address of a one-click action leads, say after signing in again.
func backToOperation(c echo.Context) error {
	id, err := pathUUID(c, "id")
	if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, "/operations/"+id.String())
}
