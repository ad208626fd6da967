package api

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/intake"
	"recovery-inbox/models"
)

type reportInput struct {
	ContentType string `header:"Content-Type" hidden:"true"`
	RawBody     []byte
}

type report struct {
	Submission
	Attempts []attempt `json:"attempts,omitempty" maxItems:"100"`
	Complete bool      `json:"complete,omitempty" doc:"True if no call was made besides those listed, not even by a library's own retries."`
}

type attempt struct {
	ID             label                   `json:"id,omitempty" doc:"Reporting an attempt with the same id again adds nothing."`
	StartedAt      time.Time               `json:"started_at,omitempty"`
	IdempotencyKey string                  `json:"idempotency_key,omitempty" maxLength:"255"`
	Status         int                     `json:"status,omitempty" nullable:"true" doc:"The reply's HTTP status, or null if none came."`
	Error          string                  `json:"error,omitempty" example:"timeout"`
	Headers        map[string]headerValues `json:"headers,omitempty" doc:"The reply's headers."`
	Body           replyBody               `json:"body,omitempty" doc:"The reply's body, as a string or as JSON."`
}

func (s *server) describeReport() huma.Operation {
	body := bodyOf[report](s)
	body.Content[echo.MIMEApplicationForm] = &huma.MediaType{Schema: formSchema()}
	body.Content[echo.MIMEMultipartForm] = &huma.MediaType{Schema: formSchema()}
	return huma.Operation{
		OperationID: "report", Method: http.MethodPost, Path: prefix + "/operations/report",
		Summary:     "Report a call that you made yourself",
		Description: "From here on the inbox answers for the operation, so stop retrying it. A report that cannot be read is kept in the quarantine.",
		RequestBody: body,
		Responses: responses{
			"200": answerOf[operation](s, "The key was known. Attempts that were new have been added."),
			"201": answerOf[operation](s, "The operation is new."),
			"202": answerOf[problem](s, passedOn),
			"403": s.refusal("The token is limited to other destinations."),
			"409": s.refusal("The key is in use with another payload, destination, account or currency."),
		},
	}
}

func (s *server) report(ctx context.Context, input *reportInput) (*operationOutput, error) {
	message, err := intake.NewMessage(input.ContentType, input.RawBody)
	if err != nil {
		return nil, s.quarantine(ctx, message, err)
	}
	return s.takeIn(ctx, message)
}

func (s *server) takeIn(ctx context.Context, message intake.Message) (*operationOutput, error) {
	result, created, err := deliver(ctx, s.Inbox, tokenOf(ctx), message, false)
	if err != nil {
		return nil, s.quarantine(ctx, message, err)
	}
	if created {
		return s.answer(http.StatusCreated, result), nil
	}
	return s.answer(http.StatusOK, result), nil
}

func (a attempt) forInbox() inbox.ReportedAttempt {
	header := http.Header{}
	// In order, since an attempt without an id is recognised by its content.
	for _, name := range slices.Sorted(maps.Keys(a.Headers)) {
		for _, value := range a.Headers[name] {
			header.Add(name, string(value))
		}
	}
	return inbox.ReportedAttempt{
		ID: string(a.ID), StartedAt: a.StartedAt, IdempotencyKey: a.IdempotencyKey,
		Status: a.Status, Error: a.Error, Header: header, Body: []byte(a.Body),
	}
}

// deliver reads a report in any of its formats and hands it to the inbox.
func deliver(ctx context.Context, to *inbox.Inbox, token models.Token, message intake.Message, edited bool) (*inbox.Case, bool, error) {
	if message.Format == models.FormatN8n {
		run, err := intake.ReadEvent(message.Body)
		if err != nil {
			return nil, false, err
		}
		return to.ReportFailedRun(ctx, token, run)
	}
	body, err := readReport(to, message)
	if err != nil {
		return nil, false, namedAsIn(message, err)
	}
	reported := inbox.Report{Submission: body.forInbox(), Complete: body.Complete}
	reported.ByPerson = edited
	for _, attempt := range body.Attempts {
		reported.Attempts = append(reported.Attempts, attempt.forInbox())
	}
	result, created, err := to.Report(ctx, token, intake.WithoutCredentials(reported))
	return result, created, namedAsIn(message, err)
}

func readReport(to *inbox.Inbox, message intake.Message) (report, error) {
	if message.Format == models.FormatJSON {
		return decode[report](message.Body)
	}
	fields, err := message.Fields()
	if err != nil {
		return report{}, err
	}
	asJSON, err := formAsJSON(fields, to.AmountField)
	if err != nil {
		return report{}, err
	}
	body, err := decode[report](asJSON)
	for _, field := range fields {
		// Writing the JSON has dropped the payload's spacing, and it is kept byte for byte.
		if text := strings.TrimSpace(field.Value); field.Name == "payload" && text != "" {
			body.Payload = exactJSON(text)
		}
	}
	return body, err
}

// namedAsIn calls a form's one attempt by the name that it has there.
func namedAsIn(message intake.Message, err error) error {
	fault, ok := faultIn(err)
	if !ok || message.Format != models.FormatForm || !strings.HasPrefix(fault.Field, "attempts[0]") {
		return err
	}
	fault.Field = strings.Replace(fault.Field, "attempts[0]", "attempt", 1)
	fault.Detail = strings.Replace(fault.Detail, "attempts[0]", "attempt", 1)
	return fault
}
