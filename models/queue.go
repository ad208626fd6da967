package models

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/internal/rules"
)

// Tab is one of the queue's standing selections.
type Tab string

// The tabs.
const (
	TabOpen    Tab = ""
	TabMine    Tab = "mine"
	TabUnowned Tab = "unowned"
	TabPerson  Tab = "person"
	TabWaiting Tab = "waiting"
	TabClosed  Tab = "closed"
	// TabOwed holds the closed operations that still owe what was asked for. A line above the queue links to it.
	TabOwed Tab = "owed"
	// TabAll has no link of its own: it is what a search and the API list.
	TabAll Tab = "all"
)

// Name is the tab in an address, where no name at all leaves the choice to the page.
func (t Tab) Name() string { return string(cmp.Or(t, "open")) }

// Closed reports whether it lists closed operations alone.
func (t Tab) Closed() bool { return t == TabClosed || t == TabOwed }

// Sort is the order of a list.
type Sort string

// The orders. Closed operations always list the last closed first, and TabAll the last to arrive.
const (
	ByUrgency   Sort = ""
	OldestFirst Sort = "oldest"
	NewestFirst Sort = "newest"
)

// NoCurrency is the Filter.Currency of operations that lack an amount or a currency.
const NoCurrency = "none"

// Filter selects operations. Its zero value selects the open ones, the most urgent first.
type Filter struct {
	Tab Tab
	// Viewer is whose TabMine it is.
	Viewer      rules.UserID
	Outcome     rules.Outcome
	State       rules.State
	Destination string
	Workflow    string
	Owner       rules.UserID
	Currency    string
	Outage      int64
	Key         string
	Search      string
	// ReceivedFrom and ReceivedBefore bound the time of the request, where they are not zero.
	ReceivedFrom, ReceivedBefore time.Time
	// LeastAmount and MostAmount are plain decimals that bound the amount, where they are not empty.
	LeastAmount, MostAmount string
	Sort                    Sort
	// Now puts first, among the most urgent, those whose safe retry ends within PressingWithin. Zero puts none first.
	Now time.Time
}

// PressingWithin is how soon a safe retry must end to outrank what is overdue. The one is about to get harder; the other is only late.
const PressingWithin = time.Hour

// isProtected is spelled as the index operations_protected spells it.
const isProtected = "protected_until IS NOT NULL AND closed_at IS NULL AND waiting_until IS NULL AND state <> 'in_flight'"

// Outlook says what the queue must show beside its lists and above them.
type Outlook struct {
	// Owed counts the operations of TabOwed.
	Owed int64
	// AnyPressing says whether a list needs its Filter.Now, which costs it a statement.
	AnyPressing bool
}

// OutlookAt reads two indexes that hold little else, so its cost does not grow with the work.
func OutlookAt(db *gorm.DB, now time.Time) (outlook Outlook, err error) {
	var soonest *time.Time
	err = db.Raw(`SELECT (SELECT count(*) FROM operations WHERE owed),
		(SELECT min(protected_until) FROM operations WHERE `+isProtected+` AND protected_until > ?)`, now).Row().Scan(&outlook.Owed, &soonest)
	outlook.AnyPressing = soonest != nil && soonest.Sub(now) <= PressingWithin
	return outlook, err
}

// Cursor is a place in a list: the sort value and id of the last row before it.
type Cursor struct {
	At time.Time
	ID uuid.UUID
	// Pressing is set among the rows that come first: by Filter.Now or, in a search, because they need a person.
	Pressing bool
}

const pressingMark = "p"

// ErrBadCursor is returned for a cursor that no list gave out.
var ErrBadCursor = errors.New("is not a place in this list")

// ParseCursor reads Cursor.String. Empty text is the start of the list.
func ParseCursor(text string) (Cursor, error) {
	if text == "" {
		return Cursor{}, nil
	}
	text, pressing := strings.CutPrefix(text, pressingMark)
	micros, id, _ := strings.Cut(text, "_")
	at, timeErr := strconv.ParseInt(micros, 10, 64)
	parsed, idErr := uuid.Parse(id)
	cursor := Cursor{At: time.UnixMicro(at).UTC(), ID: parsed, Pressing: pressing}
	if timeErr != nil || idErr != nil || cursor.At.Year() < 1 || cursor.At.Year() > 9999 {
		return Cursor{}, ErrBadCursor
	}
	return cursor, nil
}

func (c Cursor) String() string {
	if c.ID == uuid.Nil {
		return ""
	}
	text := strconv.FormatInt(c.At.UnixMicro(), 10) + "_" + c.ID.String()
	if c.Pressing {
		return pressingMark + text
	}
	return text
}

// Row is an operation as a list shows it: only the columns that the list names are read.
type Row struct {
	Operation
	// OwnerName and Absence, which is the owner's, are for the caller to fill in.
	OwnerName string
	Absence   Absence
	// SortedAt and Pressing are as in its Cursor.
	SortedAt time.Time
	Pressing bool
}

// Cursor is the place just after the row.
func (r Row) Cursor() Cursor { return Cursor{At: r.SortedAt, ID: r.ID, Pressing: r.Pressing} }

// ListOperations returns one page by keyset, so that its cost does not grow with
// the backlog, and the cursor of the next, which is zero on the last. It cannot be part of a transaction.
func ListOperations(db *gorm.DB, columns string, filter Filter, after Cursor, size int) ([]Row, Cursor, error) {
	query := filter.Apply(db).Session(&gorm.Session{})
	var pressing []Row
	if isPressing, among := filter.pressing(); isPressing != nil {
		if after.ID == uuid.Nil || after.Pressing {
			var err error
			if pressing, err = among.rows(query.Where(isPressing), columns+", true AS pressing", after, size+1); err != nil {
				return nil, Cursor{}, err
			}
		}
		query = query.Where("NOT (?)", isPressing)
	}
	if after.Pressing {
		after = Cursor{}
	}
	rows, err := filter.order().rows(query, columns, after, size+1-len(pressing))
	if len(pressing) > 0 {
		rows = append(pressing, rows...)
	}
	if err != nil || len(rows) <= size {
		return rows, Cursor{}, err
	}
	return rows[:size], rows[size-1].Cursor(), nil
}

// pressing is the condition on the rows that come before all others, if any do, and their order.
func (f Filter) pressing() (clause.Expression, order) {
	switch {
	case f.Search != "" && f.Effective() == TabAll:
		return gorm.Expr("closed_at IS NULL AND NOT (" + isWaiting + ")"), order{column: "urgent_at"}
	case f.IsByUrgency() && !f.Now.IsZero():
		return gorm.Expr(isProtected+" AND protected_until > ? AND protected_until <= ?", f.Now, f.Now.Add(PressingWithin)), order{column: "protected_until"}
	}
	return nil, order{}
}

// order is by a column of times, and then by id.
type order struct {
	column     string
	descending bool
}

func (o order) rows(query *gorm.DB, columns string, after Cursor, limit int) ([]Row, error) {
	direction, beyond := "", ">"
	if o.descending {
		direction, beyond = " DESC", "<"
	}
	query = query.Select(columns + ", " + o.column + " AS sorted_at").Order(o.column + direction + ", id" + direction)
	if after.ID != uuid.Nil {
		query = query.Where("("+o.column+", id) "+beyond+" (?, ?)", after.At, after.ID)
	}
	return firstRows[Row](query, limit)
}

// Effective is the tab that the list really shows: a search covers everything, and a closed state the closed.
func (f Filter) Effective() Tab {
	switch {
	case f.Search != "" && f.Tab == TabOpen:
		return TabAll
	case f.State.Closed() && f.Tab == TabOpen:
		return TabClosed
	}
	return f.Tab
}

// IsByUrgency reports whether it lists the most urgent first.
func (f Filter) IsByUrgency() bool { return f.order().column == "urgent_at" }

func (f Filter) order() order {
	switch {
	case f.Effective().Closed():
		return order{"closed_at", true}
	case f.Effective() == TabAll:
		return order{"created_at", true}
	case f.Sort == NewestFirst:
		return order{"received_at", true}
	case f.Sort == OldestFirst:
		return order{"received_at", false}
	}
	return order{"urgent_at", false}
}

// Apply narrows a query to the operations that the filter selects.
func (f Filter) Apply(db *gorm.DB) *gorm.DB {
	query := f.applyTab(db.Table("operations")).Where(&Operation{
		Key: f.Key, Destination: f.Destination, Workflow: f.Workflow,
		Progress: Progress{Outcome: f.Outcome, State: f.State, OwnerID: Nullable(f.Owner)},
	})
	if !f.ReceivedFrom.IsZero() {
		query = query.Where("received_at >= ?", f.ReceivedFrom)
	}
	if !f.ReceivedBefore.IsZero() {
		query = query.Where("received_at < ?", f.ReceivedBefore)
	}
	if f.Currency == NoCurrency {
		query = query.Where("amount IS NULL OR currency = ''")
	} else if f.Currency != "" {
		query = query.Where("amount IS NOT NULL AND currency = ?", f.Currency)
	}
	if f.LeastAmount != "" || f.MostAmount != "" {
		query = query.Where(amountIs("", "BETWEEN ?::text::float8 AND ?::text::float8", cmp.Or(f.LeastAmount, "0"), cmp.Or(f.MostAmount, "Infinity")))
	}
	if f.Outage != 0 {
		query = query.Where("id IN (SELECT operation_id FROM outage_members WHERE outage_id = ?)", f.Outage)
	}
	if f.Search != "" {
		query = searchFor(query, f.Search)
	}
	return query
}

// isWaiting is spelled as the index operations_waiting spells it, which parameters would not match.
const isWaiting = "state IN ('queued', 'in_flight', 'checking') OR waiting_until IS NOT NULL"

func (f Filter) applyTab(query *gorm.DB) *gorm.DB {
	open := func() *gorm.DB { return query.Where("closed_at IS NULL") }
	switch f.Effective() {
	case TabAll:
		return query
	case TabClosed:
		return query.Where("closed_at IS NOT NULL")
	case TabOwed:
		return query.Where("owed")
	case TabMine:
		return open().Where("owner_id = ?", f.Viewer)
	case TabUnowned:
		return open().Where("owner_id IS NULL OR owner_id = ANY(ARRAY(SELECT id FROM users WHERE absence <> ''))")
	case TabPerson:
		return open().Where("NOT (" + isWaiting + ")")
	case TabWaiting:
		return open().Where(isWaiting)
	default:
		return open()
	}
}
