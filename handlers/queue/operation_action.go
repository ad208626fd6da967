package queue

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	views "recovery-inbox/views/operation"
	"recovery-inbox/views/ui"
)

func commandOf(c echo.Context) inbox.Command {
	return inbox.Command{Operation: web.PathUUID(c, "id"), Actor: web.Actor(c), Seen: c.FormValue("version")}
}

// Act carries out a posted action, and returns to the operation with word of what happened.
func (h *Operations) Act(action rules.Action) echo.HandlerFunc {
	switch action {
	case rules.ActionReveal:
		return h.reveal
	case rules.ActionRevise:
		return h.withFields(h.act(action))
	default:
		return h.act(action)
	}
}

func (h *Operations) act(action rules.Action) echo.HandlerFunc {
	return func(c echo.Context) error {
		command := commandOf(c)
		command.File = web.Attachment(c)
		result, err := h.perform(c, action, command)
		if form, refused := web.RefusedForm(c, err); refused {
			return h.renderActionForm(c, web.FormStatus(form), action, form)
		}
		if form, kept := overtakenEdit(c, action, err); kept {
			return h.renderActionForm(c, http.StatusConflict, action, form)
		}
		// A retry whose check finds the effect has done what the person wanted.
		if refused, ok := errors.AsType[*inbox.RefusedError](err); ok && refused.Checked && refused.Permission.Obstacle == rules.HasEffect {
			return h.Redirect(c, web.Place(c).Link(refused.Case.Path()),
				"Nothing was sent: the check found it first. "+refused.Case.Explanation().Headline)
		}
		if err != nil {
			return err
		}
		onward := result.Path()
		if then := rules.Action(c.FormValue("then")); action == rules.ActionHandOver && result.Verdict.Actions[then].Possible() {
			onward += "/" + string(then)
		}
		return h.Redirect(c, web.Place(c).Link(onward), whatHappened(c, action, result))
	}
}

func (h *Operations) perform(c echo.Context, action rules.Action, command inbox.Command) (*inbox.Case, error) {
	ctx, reason, send := c.Request().Context(), c.FormValue("reason"), c.FormValue("send") != ""
	switch action {
	case rules.ActionHandOver:
		return h.Inbox.HandOver(ctx, command, web.Number[rules.UserID](c.FormValue("owner")), c.FormValue("note"))
	case rules.ActionNote:
		return h.Inbox.Note(ctx, command, c.FormValue("note"))
	case rules.ActionCheck:
		return h.Inbox.Check(ctx, command)
	case rules.ActionRetry:
		return h.Inbox.Retry(ctx, command, decide.RetryForm{Reason: reason, Separate: separates(c), Send: send})
	case rules.ActionFinding:
		finding, err := postedFinding(c)
		if err != nil {
			return nil, err
		}
		return h.Inbox.RecordFinding(ctx, command, finding, reason, send)
	case rules.ActionRevise:
		return h.Inbox.Revise(ctx, command, postedEdit(c), reason)
	case rules.ActionLink:
		return h.Inbox.Link(ctx, command, c.FormValue("provider_id"))
	case rules.ActionComplete:
		return h.Inbox.Complete(ctx, command, reason)
	case rules.ActionCompensate:
		name, effectID, _ := strings.Cut(c.FormValue("compensation"), ":")
		return h.Inbox.Compensate(ctx, command, name, effectID, reason)
	case rules.ActionResolve:
		return h.Inbox.Resolve(ctx, command, reason)
	case rules.ActionExclude:
		return h.Inbox.Exclude(ctx, command, rules.Category(c.FormValue("category")), reason)
	case rules.ActionReopen:
		return h.Inbox.Reopen(ctx, command, reason)
	default:
		return nil, echo.ErrNotFound
	}
}

func separates(c echo.Context) bool { return c.FormValue("separate") != "" }

// postedFinding has no default: a finding that nothing is there allows a send.
func postedFinding(c echo.Context) (rules.Finding, error) {
	present := c.FormValue("present")
	if present != "yes" && present != "no" {
		return rules.Finding{}, &inbox.FieldError{Field: "present", Problem: "must be chosen"}
	}
	return rules.Finding{Present: present == "yes", ProviderID: c.FormValue("provider_id"), ProviderWord: c.FormValue("provider_word")}, nil
}

// Confirm serves an action's confirmation page. Some take one click, and have none.
func (h *Operations) Confirm(action rules.Action) echo.HandlerFunc {
	switch action {
	case rules.ActionCheck, rules.ActionNote, rules.ActionReveal:
		return BackToOperation
	default:
		return func(c echo.Context) error { return h.renderActionForm(c, http.StatusOK, action, ui.Form{}) }
	}
}

func (h *Operations) renderActionForm(c echo.Context, status int, action rules.Action, form ui.Form) error {
	dossier, err := h.inPath(c)
	if err != nil {
		return err
	}
	if permission := dossier.Verdict.Actions[action]; !permission.Possible() {
		return &inbox.RefusedError{Case: dossier.Case, Permission: permission}
	}
	if action == rules.ActionNote {
		return h.render(c, dossier, form)
	}
	body := views.Confirmation{Dossier: dossier, Action: action, Form: form}
	body.Preselect()
	if action == rules.ActionHandOver {
		if body.Owners, err = h.Read.PossibleOwners(c.Request().Context()); err != nil {
			return err
		}
	}
	if action == rules.ActionRevise {
		if err := h.prepareEditor(c, &body); err != nil {
			return err
		}
	}
	page := ui.Page{Title: body.Title() + ": " + dossier.Name(), Section: ui.SectionQueue, Place: web.Place(c)}
	return h.Render(c, status, page, views.ConfirmationPage(body))
}

// BackToOperation is where the address of a one-click action leads, say after signing in again.
func BackToOperation(c echo.Context) error {
	return c.Redirect(http.StatusSeeOther, "/operations/"+web.PathUUID(c, "id").String())
}

// whatHappened words an action's result from the evidence, never from what was hoped for.
func whatHappened(c echo.Context, action rules.Action, result *inbox.Case) string {
	headline := result.Explanation().Headline
	if slices.ContainsFunc(result.Proposals, func(p *models.Proposal) bool {
		asked := p.Ask.Kind == action || action == rules.ActionLink && p.Ask.Kind == rules.ActionExclude
		return asked && p.Status == models.ProposalPending && !p.Ask.Question
	}) {
		return "An approver has been asked. Nothing is sent or changed until they agree."
	}
	switch action {
	case rules.ActionHandOver:
		if *result.OwnerID == web.Actor(c).ID {
			return withMentions(c, "It is yours now.", result.Mentioned)
		}
		return withMentions(c, "It is "+result.OwnerName+"'s now.", result.Mentioned)
	case rules.ActionNote:
		return withMentions(c, "Your note was added.", result.Mentioned)
	case rules.ActionCheck:
		check, _ := result.LastCheck()
		return check.Text()
	case rules.ActionRetry:
		if separates(c) {
			return "It counts as a separate " + result.Noun() + ". " + headline
		}
		if result.Verdict.WorkflowCalls {
			return "Released. The inbox sent nothing: rerun the workflow."
		}
		return "Tried once. " + headline
	case rules.ActionLink:
		return "It counts as the same " + result.Noun() + ", so nothing more is sent."
	case rules.ActionExclude:
		return "Excluded. That sent nothing, and it can be reopened."
	case rules.ActionReopen:
		return "It is open again. That sent nothing."
	case rules.ActionComplete:
		return "The task is marked done."
	case rules.ActionResolve:
		return "Closed as right. That sent nothing."
	default:
		return headline
	}
}
