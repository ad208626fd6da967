package callback

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	timeout = 15 * time.Second
	// The first gap is short because a workflow may not have begun to wait yet.
	firstGap   = 2 * time.Second
	longestGap = time.Hour
)

func (s *Service) deliverDue(ctx context.Context, job jobs.CallBack) error {
	db := s.db.WithContext(ctx)
	for {
		if err := stopOvertakenCallbacks(db, job.Operation); err != nil {
			return err
		}
		callback, err := takeCallback(db, job.Operation, s.now(), s.now().Add(2*timeout))
		if errors.Is(err, models.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		exchange, err := s.try(ctx, callback)
		if err != nil {
			return err
		}
		if err := s.record(db, callback, exchange); err != nil {
			return err
		}
	}
}

func (s *Service) try(ctx context.Context, callback models.Callback) (destination.Exchange, error) {
	db := s.db.WithContext(ctx)
	operation, err := models.OperationByID(db, callback.OperationID)
	if err != nil {
		return destination.Exchange{}, err
	}
	settings := s.config.Workflows[operation.Workflow].Callback
	if settings == nil {
		return destination.Exchange{Failure: "the workflow has no callback setting any more"}, nil
	}
	message := destination.Message{ID: "msg_" + callback.ID.String(), URL: settings.URL, Signer: settings.Signer}
	if operation.CallbackID != nil {
		own, err := models.SecretBytes(db, *operation.CallbackID)
		if err != nil {
			return destination.Exchange{}, err
		}
		message.URL = string(own)
	}
	if !settings.Allows(message.URL) {
		return destination.Exchange{Failure: "the configuration no longer names its host"}, nil
	}
	if message.Body, err = json.Marshal(s.bodyOf(callback, operation)); err != nil {
		return destination.Exchange{}, err
	}
	return s.wire.PostSigned(ctx, message, s.now()), nil
}

func (s *Service) record(db *gorm.DB, callback models.Callback, exchange destination.Exchange) error {
	return db.Transaction(func(tx *gorm.DB) error {
		switch callback.Failure = exchange.Undelivered(); {
		case callback.Failure == "":
			callback.Status = models.CallbackDelivered
		case exchange.Status == http.StatusGone:
			callback.Status = models.CallbackStopped
		default:
			callback.NextAt = s.now().Add(rules.Backoff(firstGap, 2, callback.Tries-1, longestGap)).Truncate(time.Microsecond)
			if err := s.addJob(tx, callback.OperationID, callback.NextAt); err != nil {
				return err
			}
		}
		return saveCallbackTry(tx, callback)
	})
}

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
