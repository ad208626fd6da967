package stats

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// PageSize is how many entries a page of a list holds.
const PageSize = 100

// Entry is one thing that a count counts, with its operation. In the backlog, the fields from State to
// Decimals are as they stood at the time. A closing has the state, outcome and money that it closed with.
type Entry struct {
	ID          int64
	OperationID uuid.UUID
	// At is when the milestone was reached or, in the backlog, when the customer asked.
	At time.Time

	Key, Title, CustomerName, CustomerID, RequestID, Workflow, ProviderID string
	ReceivedAt, DueAt                                                     time.Time
	StateNow                                                              rules.State

	State              rules.State
	Outcome            rules.Outcome
	Owner, Destination string
	Cause              rules.Cause
	Amount             *int64
	Currency           string
	Decimals           int

	Ending, Agent, Category, Strategy string
	// Seconds is the age, or the time to close or to approve.
	Seconds *int64
}

// Money is the amount that was counted, as people read it.
func (e Entry) Money() string {
	return models.Progress{Amount: e.Amount, Currency: e.Currency, Decimals: e.Decimals}.MoneyAsked()
}

// Page is a part of a selection's list, oldest first.
type Page struct {
	// Tally is of the whole list, and can be broken down by currency alone.
	Tally
	Entries []Entry
	// Operations holds the entries' operations as they are now.
	Operations map[uuid.UUID]models.Operation
	// Next is the cursor of the following page, if there is one.
	Next string
}

// List returns the page that follows the cursor, or the first.
func (s *Service) List(ctx context.Context, selection Selection, cursor string) (Page, error) {
	page := Page{Operations: map[uuid.UUID]models.Operation{}}
	var micros, id int64
	if _, err := fmt.Sscanf(cursor, "%d_%d", &micros, &id); cursor != "" && (err != nil || !plausible(time.UnixMicro(micros))) {
		return page, &input.FieldError{Field: "after", Problem: models.ErrBadCursor.Error()}
	}
	err := s.read(ctx, func(tx *gorm.DB) (err error) {
		if page.Tally, err = readTally(tx, selection); err != nil {
			return err
		}
		query := selection.entries(tx).Limit(PageSize + 1)
		if cursor != "" {
			query = query.Where("("+selection.order()+") > (?, ?)", time.UnixMicro(micros), id)
		}
		if err := query.Scan(&page.Entries).Error; err != nil {
			return err
		}
		ids := make([]uuid.UUID, len(page.Entries))
		for i, entry := range page.Entries {
			ids[i] = entry.OperationID
		}
		operations, err := models.All[models.Operation](tx.Where("id IN ?", ids))
		for _, operation := range operations {
			page.Operations[operation.ID] = operation
		}
		return err
	})
	if len(page.Entries) > PageSize {
		page.Entries = page.Entries[:PageSize]
		last := page.Entries[PageSize-1]
		page.Next = fmt.Sprintf("%d_%d", last.At.UnixMicro(), last.ID)
	}
	return page, err
}

func plausible(t time.Time) bool { return t.Year() >= 0 && t.Year() <= 9999 }

func (s *Service) eachEntry(ctx context.Context, selection Selection, visit func(Entry) error) error {
	return s.read(ctx, func(tx *gorm.DB) error {
		return models.EachRow(selection.entries(tx), func(rows *sql.Rows) error {
			var entry Entry
			if err := tx.ScanRows(rows, &entry); err != nil {
				return err
			}
			return visit(entry)
		})
	})
}

func (s Selection) order() string {
	if s.Kind.AtAMoment() {
		return "facts.received_at, facts.id"
	}
	return "facts.at, facts.id"
}

func (s Selection) entries(tx *gorm.DB) *gorm.DB {
	const shared = `facts.id, facts.operation_id, o.key, o.title, o.customer_name, o.customer_id, o.request_id, o.workflow,
		o.provider_id, o.received_at, o.state AS state_now, coalesce(users.name, '') AS owner, `
	query := s.facts(tx).Joins("JOIN operations AS o ON o.id = facts.operation_id").Order(s.order())
	if s.Kind.AtAMoment() {
		return query.Joins("LEFT JOIN users ON users.id = facts.owner_id").Select(shared + `facts.received_at AS at, facts.due_at,
			facts.state, facts.outcome, facts.destination, facts.cause, facts.amount, facts.currency, facts.decimals,
			greatest(floor(extract(epoch FROM moment - facts.received_at)), 0)::bigint AS seconds`)
	}
	amount := "o.amount, o.currency, o.decimals, "
	if s.Kind.HasMoney() {
		amount = "facts.amount, facts.currency, facts.decimals, "
	}
	return query.Joins("LEFT JOIN users ON users.id = o.owner_id").Select(shared + amount + `facts.at, o.due_at,
		coalesce(nullif(facts.state, ''), o.state) AS state, coalesce(nullif(facts.outcome, ''), o.outcome) AS outcome,
		coalesce(nullif(facts.destination, ''), o.destination) AS destination, coalesce(nullif(facts.cause, ''), o.cause) AS cause,
		facts.ending, facts.agent, facts.category, facts.strategy, facts.seconds`)
}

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
		if selection.Kind.AtAMoment() {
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
