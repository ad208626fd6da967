package api

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/admission"
	"recovery-inbox/internal/rules"
)

type claim struct {
	_ mayGrow `additionalProperties:"true"`

	AttemptID      string    `json:"attempt_id" doc:"The id of the attempt in the report that ends the claim."`
	IdempotencyKey string    `json:"idempotency_key" doc:"The key that the call must carry."`
	Deadline       time.Time `json:"deadline" doc:"The call must be over by then."`
	Operation      operation `json:"operation"`
}

type claimOutput struct {
	Location string `header:"Location" doc:"Where to read the operation again."`
	Body     claim
}

func (s *server) describeClaim() huma.Operation {
	return huma.Operation{
		OperationID: "claim", Method: http.MethodPost, Path: prefix + "/operations/claim", DefaultStatus: http.StatusCreated,
		Summary:     "Ask to make a call yourself",
		Description: "Make the call only on a 201: once, under the given key and before the deadline. Then report it.",
		RequestBody: bodyOf[Submission](s),
		Responses: responses{
			"201": answerOf[claim](s, "The call is yours to make."),
			"403": s.refusal("The token is limited to other destinations."),
			"409": s.refusal("Do not make the call. The code says why."),
		},
	}
}

func (s *server) claim(ctx context.Context, input *rawInput) (*claimOutput, error) {
	body, err := decode[Submission](input.RawBody)
	if err != nil {
		return nil, err
	}
	if err := admission.Calling(ctx, body.Destination); err != nil {
		return nil, err
	}
	granted, err := s.Inbox.Claim(ctx, tokenOf(ctx), body.forInbox())
	if refused, ok := errors.AsType[*inbox.RefusedError](err); ok {
		return nil, s.refuseClaim(refused)
	}
	if err != nil {
		return nil, err
	}
	answer := s.answer(http.StatusCreated, granted.Case)
	// The usual message is for everybody else, who must not make the call.
	answer.Body.Message = "The call is yours to make: once, under this idempotency key and before the deadline. Then report it with the attempt's id."
	return &claimOutput{answer.Location, claim{
		AttemptID: granted.AttemptID, IdempotencyKey: granted.IdempotencyKey, Deadline: granted.Deadline, Operation: answer.Body,
	}}, nil
}

func (s *server) refuseClaim(refused *inbox.RefusedError) error {
	subject := s.present(refused.Case)
	code, because := codeUnfinished, refused.Error()
	switch obstacle := refused.Permission.Obstacle; {
	case subject.State.Closed():
		code, because = codeClosed, ""
	case refused.Case.Verdict.ClaimHeld:
		code, because = codeClaimHeld, claimHeldDetail
	case refused.Case.Verdict.Held:
		return heldConflict(refused.Case, subject)
	case obstacle == rules.HasRelative:
		// The rules name that operation, which the token may have no right to see.
		because = "Another operation on the payment may be the same request."
	case obstacle == rules.IsPaused:
		code, because = codePaused, "Sending is paused."
	case obstacle == rules.StepWaiting || obstacle == rules.StepFailed:
		// The rules name the step, which the token may have no right to see.
		because = "An earlier step is not applied."
	}
	return conflict(code, strings.TrimSpace(because+" "+subject.Message), subject)
}
