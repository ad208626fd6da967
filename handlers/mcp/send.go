package mcp

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/admission"
	"recovery-inbox/models"
)

// sendArguments has no decision, owner, account or callback: those are not a model's to choose.
type sendArguments struct {
	Key       string         `json:"key"`
	Payload   jsontext.Value `json:"payload"`
	Currency  string         `json:"currency"`
	Title     string         `json:"title"`
	RequestID string         `json:"request_id"`
	Customer  struct {
		ID    string `json:"id"`
		Name  string `json:"name"`
		Email string `json:"email"`
	} `json:"customer"`
}

func sendTool(name string, target destination.Configured) *sdk.Tool {
	contract := target.Contract()
	return &sdk.Tool{
		Name:  "send_" + name,
		Title: fmt.Sprintf("Make one %s at %s", contract.Noun, contract.Provider),
		Description: fmt.Sprintf("Makes one %s at %s, at most once for each key. ", contract.Noun, contract.Provider) +
			"Repeating the same key and payload sends nothing and returns where the action stands. The same key with another payload is a conflict. " +
			"Only the status confirmed means that it is done. After any other, or no answer, never use a new key for the same action: " +
			"that could do it twice. Use " + readToolName + " to see what became of it.",
		Annotations: &sdk.ToolAnnotations{IdempotentHint: true},
		InputSchema: closedObject(properties{
			"key": text("Names the business action, such as ticket-1042:refund. Build it from the id of the customer's request and the action, " +
				"so that any later try gets the same one. Never random, and never with a time or a count in it."),
			"payload":    payloadSchema(target.Layout()),
			"currency":   text("A three-letter code, for an amount whose payload names none."),
			"title":      text("A few words for the people who may have to follow it up."),
			"request_id": text("The id of the ticket or order that asked for it."),
			"customer":   closedObject(properties{"id": {Type: "string"}, "name": {Type: "string"}, "email": {Type: "string"}}),
		}, "key", "payload"),
		OutputSchema: resultSchema(),
	}
}

func (s session) sendTo(name string) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		sent, err := s.send(ctx, name, request)
		answer := s.resultOf(ctx, sent, err)
		return answer.forAgent(answer.Status != confirmed)
	}
}

func (s session) send(ctx context.Context, name string, request *sdk.CallToolRequest) (*inbox.Case, error) {
	arguments, err := argumentsOf[sendArguments](request)
	if err != nil {
		return nil, err
	}
	submission := inbox.Submission{
		Key: arguments.Key, Destination: name, Payload: arguments.Payload, Currency: arguments.Currency, Title: arguments.Title,
		Customer: inbox.Customer(arguments.Customer), Request: inbox.Request{ID: arguments.RequestID},
		// The token names the workflow, so that an agent cannot choose its policy or step around a pause.
		Workflow: inbox.Workflow{Name: s.token.Name}, ByAgent: true,
	}
	if err := s.refuseMalformed(ctx, submission); err != nil {
		return nil, err
	}
	if err := admission.Calling(ctx, name); err != nil {
		return nil, err
	}
	return s.Inbox.Send(ctx, s.token, submission, false)
}

// refuseMalformed hands back a new payload that would only wait for repair. Were it kept,
// the corrected call would be a conflict, and the agent would reach for a new key.
func (s session) refuseMalformed(ctx context.Context, submission inbox.Submission) error {
	if _, err := s.Inbox.FindWith(ctx, s.token, submission.Key); !errors.Is(err, models.ErrNotFound) {
		return err
	}
	if jsontext.Value(submission.Payload).Kind() != '{' {
		return &inbox.FieldError{Field: "payload", Problem: "must be a JSON object"}
	}
	description, err := s.config.Destinations[submission.Destination].Describe(destination.Request{OperationKey: submission.Key, Payload: submission.Payload})
	if err == nil && description.Problem != "" {
		err = &inbox.FieldError{Field: "payload", Problem: "cannot be sent: " + description.Problem}
	}
	return err
}
