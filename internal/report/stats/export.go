package stats

import (
	"context"
	"io"
	"strconv"
	"time"

	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Export writes the selection's list as CSV, one row at a time, with its times in the zone.
// Who asked for what is recorded before anything is written.
func (s *Service) Export(ctx context.Context, by rules.Actor, selection Selection, zone *time.Location, to io.Writer) error {
	event := models.AuditEvent{At: s.now(), Action: models.AuditReportExported, Subject: string(selection.Kind), Detail: selection.Query().Encode()}
	if err := models.Audit(s.db.WithContext(ctx), by, event); err != nil {
		return err
	}
	file, err := sheet.NewWriter(to)
	if err != nil {
		return err
	}
	err = file.Write("counted_as", "at", "operation_id", "key", "title", "customer_id", "customer", "request_id",
		"workflow", "destination", "provider_id", "amount", "currency", "amount_minor", "owner", "state", "outcome", "cause",
		"received_at", "due_at", "seconds", "ending", "by", "category", "strategy", "state_now")
	if err != nil {
		return err
	}
	stamp := func(t time.Time) string { return t.In(zone).Format(time.RFC3339) }
	err = s.eachEntry(ctx, selection, func(e Entry) error {
		if selection.Kind == Backlog {
			e.At = selection.Before
		}
		return file.Write(string(selection.Kind), stamp(e.At), e.OperationID.String(), e.Key, e.Title, e.CustomerID, e.CustomerName, e.RequestID,
			e.Workflow, e.Destination, e.ProviderID, e.majorUnits(), e.Currency, numberText(e.Amount), e.Owner, string(e.State), string(e.Outcome), string(e.Cause),
			stamp(e.ReceivedAt), stamp(e.DueAt), numberText(e.Seconds), e.Ending, e.Agent, e.Category, e.Strategy, string(e.StateNow))
	})
	if err != nil {
		return err
	}
	return file.Flush()
}

// majorUnits is empty without a currency, since nothing then says where the point goes.
func (e Entry) majorUnits() string {
	if e.Amount == nil || e.Currency == "" {
		return ""
	}
	return money.Decimal(*e.Amount, e.Decimals)
}

func numberText(number *int64) string {
	if number == nil {
		return ""
	}
	return strconv.FormatInt(*number, 10)
}
