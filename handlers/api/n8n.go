package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/intake"
	"recovery-inbox/models"
)

func (s *server) describeN8n() huma.Operation {
	event := &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
	return huma.Operation{
		OperationID: "n8n", Method: http.MethodPost, Path: prefix + "/intake/n8n",
		Summary:     "Pass on the output of n8n's Error Trigger",
		Description: "Any field may be missing. Its copy of the request is never stored or repeated. An array is answered with its first event's operation.",
		RequestBody: &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{echo.MIMEApplicationJSON: {
			Schema: &huma.Schema{OneOf: []*huma.Schema{event, {Type: huma.TypeArray, Items: event, MaxItems: new(intake.MostEvents)}}},
		}}},
		Responses: responses{
			"200": answerOf[operation](s, "The failure belongs to an operation that was known."),
			"201": answerOf[operation](s, "The operation is new."),
			"202": answerOf[problem](s, passedOn),
			"409": s.refusal("The failure is known, as an operation outside the token's destinations."),
		},
	}
}

// n8n takes in every event that it can read, whatever stands beside it.
func (s *server) n8n(ctx context.Context, input *rawInput) (*operationOutput, error) {
	events := intake.SplitEvents(input.RawBody)
	if len(events) == 0 || len(events) > intake.MostEvents {
		return nil, invalid("body", fmt.Sprintf("must hold from 1 to %d events. Nothing was kept", intake.MostEvents))
	}
	var first *operationOutput
	var refusal *problem
	taken := 0
	for _, event := range events {
		answer, err := s.takeIn(ctx, intake.Message{Format: models.FormatN8n, Body: event})
		if fault, refused := faultIn(err); refused {
			if refusal == nil {
				refusal = fault
			} else if !strings.Contains(refusal.Detail, fault.Detail) {
				refusal.Detail += " Also: " + fault.Detail
			}
			continue
		} else if err != nil {
			return nil, err
		}
		if taken++; first == nil {
			first = answer
		}
	}
	if refusal == nil {
		return first, nil
	}
	if len(events) > 1 {
		refusal.Detail += fmt.Sprintf(" Of the %d events, %d were taken in.", len(events), taken)
	}
	return nil, refusal
}
