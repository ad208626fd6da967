package record

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/triage/outage"
	"recovery-inbox/models"
)

// Outage is what only an outage's record has. It covers all of its operations, however many.
type Outage struct {
	Money   []Money       `json:"money"`
	Pauses  List[Pause]   `json:"pauses"`
	Batches List[Batch]   `json:"batches"`
	Retries List[Retries] `json:"retries"`
}

// Money is the sums of one part of an outage's operations. "done", "open", "compensated", "excluded" and "declined"
// add up to "all", and "unknown" is among them.
type Money struct {
	Part       string `json:"part"`
	Operations int64  `json:"operations"`
	// Sums has one for each currency, as people read it.
	Sums     []string `json:"sums"`
	Unpriced int64    `json:"without_amount"`
}

// Pause is one of the provider or of a workflow concerned, while the outage lasted.
type Pause struct {
	Name      string     `json:"name"`
	PausedAt  time.Time  `json:"paused_at"`
	PausedBy  string     `json:"paused_by"`
	ResumedAt *time.Time `json:"resumed_at"`
	ResumedBy string     `json:"resumed_by,omitempty"`
}

// Batch is one that was run on some of the outage's operations, and its counts are of those alone.
type Batch struct {
	ID         uuid.UUID          `json:"id"`
	Action     models.BatchAction `json:"action"`
	By         string             `json:"by"`
	At         time.Time          `json:"at"`
	Operations int                `json:"operations"`
	Done       int                `json:"done"`
	Found      int                `json:"found"`
	Proposed   int                `json:"proposed"`
	Failed     int                `json:"failed"`
	Skipped    int                `json:"skipped"`
}

// Retries counts the sends that one person, or the inbox, made after the trouble began.
type Retries struct {
	By         string `json:"by"`
	Sends      int    `json:"sends"`
	Operations int    `json:"operations"`
}

func readOutage(db *gorm.DB, report outage.Report, workflows []string) (*Outage, error) {
	var pauses []Pause
	var batches []Batch
	var retries []Retries
	err := db.Transaction(func(tx *gorm.DB) error {
		err := tx.Table("pauses").Where("(scope = ? AND name = ? OR scope = ? AND name IN ?)", models.ScopeDestination, report.Destination, models.ScopeWorkflow, workflows).
			Where("tstzrange(paused_at, greatest(paused_at, coalesce(resumed_at, 'infinity')), '[]') && tstzrange(?, ?, '[]')", report.FirstAt, endOf(report)).
			Order("id").Scan(&pauses).Error
		if err != nil {
			return err
		}
		err = tx.Raw(`
			SELECT batches.id, action, author AS by, started_at AS at, count(*) AS operations,
				count(*) FILTER (WHERE result = 'done') AS done, count(*) FILTER (WHERE result = 'found') AS found,
				count(*) FILTER (WHERE result = 'proposed') AS proposed, count(*) FILTER (WHERE result = 'failed') AS failed,
				count(*) FILTER (WHERE result = 'skipped') AS skipped
			FROM batches JOIN batch_items ON batch_id = batches.id JOIN outage_members USING (operation_id)
			WHERE outage_id = ? AND started_at >= ? GROUP BY batches.id ORDER BY started_at, batches.id`, report.ID, report.FirstAt).Scan(&batches).Error
		if err != nil {
			return err
		}
		// A first call counts if a failed check had held it up.
		return tx.Raw(`
			SELECT coalesce(CASE WHEN actor_id IS NOT NULL THEN actor END, ?) AS by, count(*) AS sends, count(DISTINCT operation_id) AS operations
			FROM outage_members JOIN attempts USING (operation_id) JOIN events USING (operation_id, seq)
			WHERE outage_id = ? AND maker = 'inbox' AND at >= ? AND EXISTS (
				SELECT FROM events AS earlier
				WHERE earlier.operation_id = events.operation_id AND earlier.seq < events.seq AND failure_cause(earlier.fact, false) IS NOT NULL)
			GROUP BY actor_id, 1 ORDER BY sends DESC, 1`, byItself, report.ID, report.FirstAt).Scan(&retries).Error
	}, models.OneSnapshot)
	for i := range pauses {
		if pauses[i].PausedAt = pauses[i].PausedAt.UTC(); pauses[i].ResumedAt != nil {
			pauses[i].ResumedAt = new(pauses[i].ResumedAt.UTC())
		}
	}
	for i := range batches {
		batches[i].At = batches[i].At.UTC()
	}
	money := []Money{moneyOf("all", report.All), moneyOf("done", report.Done), moneyOf("open", report.Open)}
	for _, part := range report.Otherwise {
		money = append(money, moneyOf(string(part.Filter.State), part))
	}
	money = append(money, moneyOf("unknown", report.Unknown))
	return &Outage{money, listOf(pauses), listOf(batches), listOf(retries)}, err
}

// endOf is nil while the outage is open.
func endOf(report outage.Report) *time.Time {
	if report.Open.Count > 0 || report.ClearedAt == nil {
		return nil
	}
	return new(rules.Latest(*report.ClearedAt, report.LastAt))
}

func moneyOf(part string, of models.UnknownMoney) Money {
	money := Money{Part: part, Operations: of.Count, Sums: []string{}, Unpriced: of.Unpriced}
	for _, sum := range of.Sums {
		money.Sums = append(money.Sums, sum.Money())
	}
	return money
}

func (o *Outage) sections() []Section {
	if o == nil {
		return nil
	}
	return []Section{
		{"money", "Money", lines(listOf(o.Money), "", Money.line)},
		{"pauses", "Pauses", lines(o.Pauses, "Nobody paused it.", Pause.line)},
		{"batches", "Batches", lines(o.Batches, "None was run.", Batch.line)},
		{"retries", "Who sent or retried", lines(o.Retries, "Nothing was sent after it failed.", Retries.line)},
	}
}

var partLabels = map[string]string{
	"all": "In all", "done": "Refunded or done", "open": "Still open", "compensated": "Undone", "excluded": "Excluded", "declined": "Declined",
	"unknown": "Unknown, among all these",
}

func (m Money) line() Line {
	var parts []string
	if priced := m.Operations - m.Unpriced; priced > 0 {
		parts = append(parts, strings.Join(m.Sums, " and ")+" in "+counted(priced, "operation"))
	}
	if m.Unpriced > 0 {
		parts = append(parts, counted(m.Unpriced, "operation")+" with no amount")
	}
	return Line{partLabels[m.Part], cmp.Or(strings.Join(parts, "; "), "None")}
}

func (p Pause) line() Line {
	end := "Still paused."
	if p.ResumedAt != nil {
		end = fmt.Sprintf("Resumed by %s, %s.", p.ResumedBy, timeText(*p.ResumedAt))
	}
	return Line{p.Name, fmt.Sprintf("Paused by %s, %s. %s", p.PausedBy, timeText(p.PausedAt), end)}
}

func (b Batch) line() Line {
	order := []string{"done", "already there", "sent to an approver", "failed", "skipped", "not reached"}
	counts := map[string]int{}
	for i, count := range []int{b.Done, b.Found, b.Proposed, b.Failed, b.Skipped, b.Operations - b.Done - b.Found - b.Proposed - b.Failed - b.Skipped} {
		counts[order[i]] = count
	}
	results := tallies(order, counts, func(name string) string { return name })
	return Line{b.By, fmt.Sprintf("A batch to %s %s: %s (%s)", b.Action, counted(b.Operations, "operation"), results, timeText(b.At))}
}

func (r Retries) line() Line {
	return Line{r.By, counted(r.Sends, "send") + " for " + counted(r.Operations, "operation")}
}

func counted[Number int | int64](count Number, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
