package importer

import (
	"cmp"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/sheet"
)

// ListFields are what the columns of a source system's list can hold.
var ListFields = listFields()

func listFields() sheet.Fields {
	named := func(name string) sheet.Field {
		return Fields[slices.IndexFunc(Fields, func(field sheet.Field) bool { return field.Name == name })]
	}
	key, request, received := named("key"), named("request"), named("received")
	key.Hint, request.Hint = "The operation's key.", "Used where a row has no key."
	received.Synonyms += " timestamp time date datetime"
	fields := sheet.Fields{key, request, received}
	for _, name := range strings.Fields("payment amount currency account payload destination workflow title customer customer_email") {
		fields = append(fields, named(name))
	}
	return fields
}

// OpenList is Open for a source system's list.
func OpenList(file io.ReaderAt, size int64, choice sheet.Choice) (*sheet.Sheet, error) {
	return open(ListFields, file, size, choice)
}

// Item is a row of a list. Unlike a backlog's, it needs only a key or a request id.
type Item struct {
	inbox.Submission
	Line    int
	Payment string
	// Amount is in minor units of the Currency.
	Amount *int64
	// Effect is the provider's id of the refund, in a provider's own export. A row without a key has it as its key.
	Effect string
	// Skipped says why a row of a known export is no refund, and Problem why a row cannot be read.
	Skipped, Problem string
}

// List reads the rows of a source system's list.
type List struct{ plan *plan }

// NewList goes through the table once, to learn how it writes amounts and dates. Bad settings are an *inbox.FieldError.
func NewList(table *sheet.Sheet, settings Settings, config *config.Config, now time.Time) (*List, error) {
	if !HasKeys(table, settings.Columns) && settings.Columns["request"] == 0 {
		return nil, invalid("key", "or the request id needs a column")
	}
	p, err := planFor(table, settings, config, now)
	if err != nil {
		return nil, err
	}
	return &List{p}, p.learn(func(sheet.Row) {})
}

// Place names an item's row, and its sheet if there are several.
func (l *List) Place(line int) string { return l.plan.table.Choice.Place(line) }

// After yields the items below a line.
func (l *List) After(line int) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for source, err := range l.plan.table.Rows() {
			if err != nil {
				yield(Item{}, err)
				return
			}
			if source.Line > line && !yield(l.read(source), nil) {
				return
			}
		}
	}
}

func (l *List) read(source sheet.Row) Item {
	p := l.plan
	row := p.readText(source)
	item := Item{Submission: row.Submission, Line: source.Line, Payment: row.Payment, Skipped: row.Skipped}
	if item.AlreadyMade && p.export.idIsRefund {
		item.Effect = source.Cell(p.export.id).Text
	} else if !item.AlreadyMade {
		// A ticket's id names a request, whatever key its workflow chose.
		item.Key = p.text(source, "key")
	}
	if item.Skipped != "" {
		return item
	}
	if err := l.complete(&item, source); err != nil {
		item.Problem = p.located(err.Error(), source)
	}
	return item
}

func (l *List) complete(item *Item, source sheet.Row) (err error) {
	p := l.plan
	if err := checkNames(item, source, p); err != nil {
		return err
	}
	if item.Request.ReceivedAt, err = p.moment(source, "received"); err != nil {
		return err
	}
	item.Destination = spelledAs(p.config.Destinations, cmp.Or(p.text(source, "destination"), p.defaults.Destination))
	if item.Destination != p.defaults.Destination && p.config.Destinations[item.Destination] != nil {
		return nil
	}
	// A name that is not configured may mean this provider, so the row's money is read as if it did.
	target := p.config.Destinations[p.defaults.Destination]
	row := &Row{ImportedRun: inbox.ImportedRun{Submission: item.Submission}, Payment: item.Payment}
	row.Destination = p.defaults.Destination
	if err := p.readAmount(row, source); err != nil {
		return err
	}
	if item.Amount, item.Currency = row.Amount, row.Currency; item.AlreadyMade {
		// It never becomes an operation, so it needs no payload.
		return nil
	}
	return l.readPayload(item, row, source, target)
}

func checkNames(item *Item, source sheet.Row, p *plan) error {
	if err := p.checkIntact(source); err != nil {
		return err
	}
	for _, field := range []string{"key", "request", "payment", "account"} {
		if cell := p.text(source, field); cell != "" && !destination.IsID(cell) {
			return invalid(field, "must be one line of at most 255 characters")
		}
	}
	switch name := cmp.Or(item.Key, item.Request.ID); {
	case name == "":
		return errors.New("the row has neither a key nor a request id")
	case p.isFooter(name, source):
		return errors.New("the row looks like a note or a total, not a request")
	}
	return nil
}

// readPayload leaves a row without one, rather than refuse it, if it has too little to make one of.
func (l *List) readPayload(item *Item, row *Row, source sheet.Row, target destination.Destination) error {
	built, err := build(l.plan.parts, source)
	if err != nil {
		return err
	}
	_, writes := target.(destination.PayloadWriter)
	item.Payload = []byte(decide.NoPayload)
	if built+l.plan.text(source, "payload") != "" || writes && item.Payment != "" && item.Amount != nil {
		if err := l.plan.readPayload(row, source); err != nil {
			return err
		}
		item.Payload = row.Payload
	}
	asked, err := target.Describe(destination.Request{OperationKey: item.Key, Payload: item.Payload, Account: item.Account, Reported: true})
	if item.Payment = cmp.Or(item.Payment, asked.Payment); asked.Amount != nil {
		item.Amount, item.Currency = &asked.Amount.Minor, cmp.Or(asked.Amount.Currency, item.Currency)
	}
	return err
}
