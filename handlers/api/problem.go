package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"recovery-inbox/auth"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/admission"
	"recovery-inbox/internal/platform/postgres"
	"recovery-inbox/internal/platform/requestid"
)

const (
	problemMediaType = "application/problem+json"
	// statusClientGone keeps a caller that hung up out of the error log.
	statusClientGone = 499
	claimHeldDetail  = "A workflow holds a claim on this call."

	// CodeBusy marks the one 503 that promises that nothing was done, and BusyDetail says so.
	CodeBusy   = "busy"
	BusyDetail = "The inbox has more requests than it can take. Nothing of this one was saved or sent. Repeat it with the same key."
)

// conflictCode tells a program why it was answered with 409.
type conflictCode string

const (
	codeUnfinished      conflictCode = "unfinished"
	codeClaimHeld       conflictCode = "claim_held"
	codePaused          conflictCode = "paused"
	codeClosed          conflictCode = "closed"
	codePayloadConflict conflictCode = "payload_conflict"
	// codeHeldBy is followed by a rules.HoldKind.
	codeHeldBy conflictCode = "held_by_"
)

// problem is an RFC 9457 problem. Having no type member, it is of the type about:blank.
type problem struct {
	_ mayGrow `additionalProperties:"true"`

	Status       int          `json:"status"`
	Title        string       `json:"title"`
	Detail       string       `json:"detail"`
	Field        string       `json:"field,omitempty" doc:"The input at fault, such as attempts[0].status."`
	Code         conflictCode `json:"code,omitempty" doc:"In a 409: unfinished, held_by_lookalike, held_by_twin, held_by_unknown, claim_held, paused, closed or payload_conflict. In a 503: busy, if nothing was done."`
	Operation    *operation   `json:"operation,omitempty" doc:"In a 409: the operation that has the key, if the token may read it."`
	QuarantineID string       `json:"quarantine_id,omitempty" doc:"Set when the report was kept in the quarantine."`
	RequestID    string       `json:"request_id,omitempty" doc:"In a 500 or 503: the id of the request in the log of the inbox."`
}

func (p *problem) Error() string  { return p.Detail }
func (p *problem) GetStatus() int { return p.Status }

// ContentType calls it a problem only if it is one: a report that was passed on is answered in the same shape.
func (p *problem) ContentType(asked string) string {
	if p.Status < http.StatusBadRequest {
		return asked
	}
	return problemMediaType
}

func newProblem(status int, detail string) *problem {
	return &problem{Status: status, Title: http.StatusText(status), Detail: detail}
}

// fieldProblem takes a complaint that completes a sentence which starts with the field.
func fieldProblem(status int, field, complaint string) *problem {
	// The name of an unknown field is the caller's own text, of any length.
	field = fmt.Sprintf("%.200s", field)
	refusal := newProblem(status, field+" "+strings.TrimSuffix(complaint, ".")+".")
	refusal.Field = field
	return refusal
}

func invalid(field, complaint string) *problem {
	return fieldProblem(http.StatusUnprocessableEntity, field, complaint)
}

func conflict(code conflictCode, detail string, subject operation) *problem {
	refusal := newProblem(http.StatusConflict, detail)
	refusal.Code, refusal.Operation = code, &subject
	return refusal
}

func heldConflict(held *inbox.Case, subject operation) *problem {
	return conflict(codeHeldBy+conflictCode(held.Verdict.Holds[0].Kind), subject.Message+" Answer it at "+subject.URL, subject)
}

// faultIn returns the problem, if the error is one or is about a field.
func faultIn(err error) (*problem, bool) {
	if field, ok := errors.AsType[*inbox.FieldError](err); ok {
		return invalid(field.Field, field.Problem), true
	}
	return errors.AsType[*problem](err)
}

// problemFor maps every error to what the caller should be told.
func (s *server) problemFor(ctx context.Context, err error) *problem {
	if fault, ok := faultIn(err); ok {
		return fault
	}
	if clash, ok := errors.AsType[*inbox.ConflictError](err); ok {
		refusal := conflict(codePayloadConflict, clash.Error(), s.present(clash.Case))
		refusal.Field = string(clash.Field)
		return refusal
	}
	switch {
	case errors.Is(err, auth.ErrBadToken):
		return newProblem(http.StatusUnauthorized, "The token is unknown or revoked.")
	case errors.Is(err, decide.ErrReportOnly):
		return newProblem(http.StatusForbidden, "This token may only report. Nothing was saved or sent.")
	case errors.Is(err, decide.ErrNotPermitted):
		return fieldProblem(http.StatusForbidden, "destination", "is not one that this token may use. Nothing was saved or sent")
	case errors.Is(err, decide.ErrKeyTaken):
		refusal := fieldProblem(http.StatusConflict, "key", "is in use outside this token's destinations. Nothing was saved or sent")
		refusal.Code = codePayloadConflict
		return refusal
	case errors.Is(err, admission.ErrBusy):
		refusal := newProblem(http.StatusServiceUnavailable, BusyDetail)
		refusal.Code = CodeBusy
		return refusal
	case errors.Is(err, inbox.ErrAside):
		return newProblem(http.StatusServiceUnavailable, "This replica leaves the operation to another. Repeat the request with the same key.")
	case postgres.Abandoned(ctx, err):
		return newProblem(statusClientGone, "The caller left before the answer.")
	}
	s.Logger.ErrorContext(ctx, "an API request failed", "id", requestid.Of(ctx), "error", err.Error())
	if postgres.Unavailable(ctx, err) {
		return newProblem(http.StatusServiceUnavailable, "The inbox cannot reach its database, cannot write to it, or has waited too long for it. "+
			"Part of this request may have been done, including a call to the provider. Repeat it with the same key.")
	}
	return newProblem(http.StatusInternalServerError,
		"The inbox could not finish this request, and may have done part of it. Repeat it with the same key.")
}

// addRequestID lets a caller quote a failure to whoever reads the log.
func addRequestID(ctx huma.Context, _ string, answer any) (any, error) {
	if failure, ok := answer.(*problem); ok && failure.Status >= http.StatusInternalServerError {
		failure.RequestID = requestid.Of(ctx.Context())
	}
	return answer, nil
}

// restateProblem gives huma's own refusals the shape of ours.
func restateProblem(_ huma.Context, _ string, answer any) (any, error) {
	model, ok := answer.(*huma.ErrorModel)
	switch {
	case !ok:
		return answer, nil
	case model.Status == http.StatusRequestEntityTooLarge:
		return newProblem(model.Status, "A request can be at most 1 MiB. Nothing was changed."), nil
	case len(model.Errors) > 0 && model.Errors[0].Location != "":
		_, field, _ := strings.Cut(model.Errors[0].Location, ".")
		return fieldProblem(model.Status, field, "is refused: "+model.Errors[0].Message), nil
	}
	return newProblem(model.Status, model.Detail), nil
}
