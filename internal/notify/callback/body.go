package callback

import (
	"time"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

type body struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      data      `json:"data"`
}

// data uses the API's names, and like the API holds no payload and no customer.
type data struct {
	ID          string        `json:"id"`
	Key         string        `json:"key"`
	Destination string        `json:"destination"`
	State       rules.State   `json:"state"`
	Outcome     rules.Outcome `json:"outcome"`
	ProviderID  *string       `json:"provider_id"`
	URL         string        `json:"url"`
	Message     string        `json:"message"`
	Sequence    rules.Seq     `json:"sequence"`
	RequestID   *string       `json:"request_id"`
	Workflow    string        `json:"workflow"`
	ExecutionID *string       `json:"execution_id"`
	Step        *string       `json:"step"`
}

func (s *Service) bodyOf(callback models.Callback, operation models.Operation) body {
	kind := "operation.reopened"
	if callback.State.Closed() {
		kind = "operation.closed"
	}
	return body{Type: kind, Timestamp: callback.CreatedAt, Data: data{
		ID: operation.ID.String(), Key: operation.Key, Destination: operation.Destination,
		State: callback.State, Outcome: callback.Outcome, ProviderID: models.Nullable(callback.ProviderID),
		URL: s.baseURL.JoinPath(operation.Path()).String(), Message: callback.Message, Sequence: callback.Seq,
		RequestID: models.Nullable(operation.RequestID), Workflow: operation.Workflow,
		ExecutionID: models.Nullable(operation.ExecutionID), Step: models.Nullable(operation.Step),
	}}
}
