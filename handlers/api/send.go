package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"recovery-inbox/internal/platform/admission"
	"recovery-inbox/internal/rules"
)

type sendInput struct {
	Prefer  string `header:"Prefer" example:"respond-async" doc:"With respond-async the call is made in the background, and an open operation is answered with 202."`
	RawBody []byte
}

// Resolve gathers every Prefer header, of which huma reads only the first.
func (i *sendInput) Resolve(ctx huma.Context) []error {
	ctx.EachHeader(func(name, value string) {
		if strings.EqualFold(name, "Prefer") {
			i.Prefer += "," + value
		}
	})
	return nil
}

func (i *sendInput) prefersAsync() bool {
	for preference := range strings.SplitSeq(i.Prefer, ",") {
		name, _, _ := strings.Cut(preference, ";")
		if strings.EqualFold(strings.TrimSpace(name), "respond-async") {
			return true
		}
	}
	return false
}

func (s *server) describeSend() huma.Operation {
	return huma.Operation{
		OperationID: "send", Method: http.MethodPost, Path: prefix + "/operations/send",
		Summary:     "Have the inbox make a call, once",
		Description: "Safe to repeat: a known key sends nothing, and is answered with the operation as it stands.",
		RequestBody: bodyOf[Submission](s),
		Responses: responses{
			"200": answerOf[operation](s, "It happened, once, as asked."),
			"202": answerOf[operation](s, "The operation is open. Only with `Prefer: respond-async`."),
			"403": s.refusal("The token may only report, or is limited to other destinations."),
			"409": s.refusal("It is not known to have happened, it waits for a pause to end, it was closed without effect, or the key is in use for something else."),
		},
	}
}

// send keeps 2xx for what was applied, unless the caller asks otherwise: workflow tools
// take any 2xx for success and go on to tell the customer.
func (s *server) send(ctx context.Context, input *sendInput) (*operationOutput, error) {
	body, err := decode[Submission](input.RawBody)
	if err != nil {
		return nil, err
	}
	if !input.prefersAsync() {
		if err := admission.Calling(ctx, body.Destination); err != nil {
			return nil, err
		}
	}
	result, err := s.Inbox.Send(ctx, tokenOf(ctx), body.forInbox(), input.prefersAsync())
	if err != nil {
		return nil, err
	}
	output := s.answer(http.StatusOK, result)
	switch sent := output.Body; {
	case sent.Outcome == rules.Applied && sent.State != rules.Compensated:
		return output, nil
	case sent.State.Closed():
		return nil, conflict(codeClosed, sent.Message, sent)
	case input.prefersAsync():
		output.Status = http.StatusAccepted
		return output, nil
	case result.Verdict.ClaimHeld:
		return nil, conflict(codeClaimHeld, claimHeldDetail+" "+sent.Message, sent)
	case result.Verdict.Held:
		return nil, heldConflict(result, sent)
	case result.Flow.Stopped() && (sent.State == rules.Queued || sent.State == rules.ReadyToRetry):
		return nil, conflict(codePaused, "Sending is paused. "+sent.Message, sent)
	default:
		return nil, conflict(codeUnfinished, sent.Message, sent)
	}
}
