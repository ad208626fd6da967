package importer

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/mask"
	"recovery-inbox/internal/money"
	"recovery-inbox/internal/sheet"
)

// clockSkew is how far ahead a workflow's clock may be.
const clockSkew = 5 * time.Minute

// Row is a row of the file as it was understood, with what became of it.
type Row struct {
	inbox.ImportedRun
	Line int
	// Payment and Money are what its payload asks for, as far as its destination can tell.
	Payment, Money string
}

func (p *plan) read(source sheet.Row) *Row {
	row := p.readText(source)
	if err := p.complete(row, source); err != nil {
		row.Problem = err.Error()
	}
	return row
}

// readText reads the cells that are taken as they are.
func (p *plan) readText(source sheet.Row) *Row {
	cell := func(field string) string { return p.cell(source, field) }
	row := &Row{Line: source.Number}
	row.Submission = inbox.Submission{
		Key: cell("key"), Account: cell("account"), Title: cell("title"), Owner: cell("owner"),
		Currency: strings.ToUpper(cmp.Or(strings.Replace(cell("currency"), "€", "EUR", 1), p.defaults.Currency)),
		Customer: inbox.Customer{ID: cell("customer_id"), Name: cell("customer"), Email: cell("customer_email")},
		Request:  inbox.Request{ID: cell("request"), URL: cell("request_url")},
		Workflow: inbox.Workflow{
			Name:        spelledAs(p.config.Workflows, cmp.Or(cell("workflow"), p.defaults.Workflow)),
			ExecutionID: cell("execution"), URL: cell("execution_url"),
		},
	}
	row.Attempt = inbox.ReportedAttempt{IdempotencyKey: cell("idempotency_key"), Error: mask.NewCredentials(mask.FindCredentials(cell("error"))).Error(cell("error"))}
	return row
}

func (p *plan) checkIntact(source sheet.Row) error {
	if source.Problem != "" {
		return errors.New("the row " + source.Problem)
	}
	for _, field := range idFields {
		if err := sheet.CheckID(p.cell(source, field)); err != nil {
			return invalid(field, "%v", err)
		}
	}
	return nil
}

// complete reads the cells that can be wrong.
func (p *plan) complete(row *Row, source sheet.Row) (err error) {
	if err := p.checkIntact(source); err != nil {
		return err
	}
	if row.Key == "" {
		return invalid("key", "must not be empty")
	}
	if isFooter(row.Key, source) {
		return errors.New("the row looks like a note or a total, not a failed run; remove it, or fill in more than its key")
	}
	if first := int(p.firstLine[hashOf(row.Key)]); first != row.Line {
		return invalid("key", "is also on row %d; keep one row for each action, and give different actions different keys", first)
	}
	if row.Destination, err = p.destinationNamed(cmp.Or(p.cell(source, "destination"), p.defaults.Destination)); err != nil {
		return invalid("provider", "%v", err)
	}
	if row.Currency != "" && !money.Known(row.Currency) {
		return invalid("currency", "%q must be a three-letter currency code, such as EUR", row.Currency)
	}
	if row.Request.ReceivedAt, err = p.moment(source, "received"); err != nil {
		return err
	}
	if row.Attempt.StartedAt, err = p.moment(source, "failed"); err != nil {
		return err
	}
	if status := p.cell(source, "http_status"); status != "" && status != "0" {
		if row.Attempt.Status, _ = strconv.Atoi(status); row.Attempt.Status < 300 || row.Attempt.Status > 599 {
			return invalid("http_status", "%q must be that of a failed call, from 300 to 599, or empty if no answer came", status)
		}
	}
	return p.readPayload(row, source)
}

// isFooter keeps "Exported on 1 December" from becoming an operation.
func isFooter(key string, source sheet.Row) bool {
	alone := len(source.Cells) > 2 && strings.Join(source.Cells, "") == key
	return alone || isTotal(key)
}

func isTotal(key string) bool {
	return slices.Contains([]string{"total", "totals", "subtotal", "grandtotal", "sum"}, sheet.Name(key))
}

func (p *plan) moment(source sheet.Row, field string) (time.Time, error) {
	cell := p.cell(source, field)
	if cell == "" {
		return time.Time{}, nil
	}
	moment, err := p.times.Read(cell)
	if err != nil {
		return moment, invalid(field, "%v", err)
	}
	if moment.After(p.now.Add(clockSkew)) {
		return moment, invalid(field, "%q is in the future; check the time zone, and the order of day and month", cell)
	}
	return moment, nil
}
