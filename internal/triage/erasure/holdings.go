package erasure

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/intake"
	"recovery-inbox/internal/platform/mention"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// holding is a place, other than their operations, that can hold something about a person.
type holding struct {
	kind Kind
	// effect says what erasing does there.
	effect string
	// typed is set for what people wrote, in a form or a cell. The page quotes it, so one word of a name is enough to show it.
	typed bool
	// shared is set where erasing takes other customers' data too. That is never ticked for the admin.
	shared bool
	each   func(ctx context.Context, s Service, visit func(entry)) error
	// erase counts what it took. It is nil where everything waits.
	erase func(ctx context.Context, s Service, asked inbox.Erasure, ids []string) (int, error)
}

// entry is one text of a holding.
type entry struct {
	id, title, path, text string
	// waits says why it cannot be erased now.
	waits string
	// unread is set where the text could not be had, so that it may name anybody.
	unread bool
}

// holdings are searched and erased in this order. Files come after their names, which the audit log repeats when they go.
var holdings = []holding{
	{kind: "report", effect: "Its text goes, and any reason given for excluding it.", each: eachReport, erase: eraseReports},
	{kind: "event", each: eachEvent},
	{
		kind: "row", each: eachRow, effect: "The customer, the payload and any quoted text go. The key, amount and result stay.",
		erase: updating("reconciliation_rows", "id", `draft = NULL, `+models.Erasing("detail")+`,
			lookalikes = regexp_replace(lookalikes::text, '"Description": "([^"\\]|\\.)*"', '"Description": "`+models.ErasedText+`"', 'g')::jsonb,
			reading = jsonb_set(reading, '{why}', to_jsonb(text `+models.ErasedSQL+`), false),
			search = jsonb_set(jsonb_set(search, '{why}', to_jsonb(text `+models.ErasedSQL+`), false), '{refusal}', to_jsonb(text `+models.ErasedSQL+`), false)`),
	},
	{
		kind: "problem", typed: true, effect: "What was said of those rows goes. Their numbers stay.",
		each: selecting(`SELECT import_id || '/' || line, 'Rows that the import of ' || name || ' remarked on', '', concat_ws(E'\n', key, problem, understood)
			FROM import_problems JOIN imports ON id = import_id`),
		erase: updating("import_problems", "import_id || '/' || line", models.Erasing("key", "problem", "understood")),
	},
	{
		kind: "cell", typed: true, effect: "What was said of those rows goes. Their numbers stay.",
		each: selecting(`SELECT w.id::text, 'Rows that the reconciliation of ' || name || ' could not read', '', reading ->> 'why'
			FROM reconciliation_rows w JOIN reconciliations r ON r.id = reconciliation_id WHERE reading ->> 'doubt' <> '' AND reading ->> 'why' <> ''`),
		erase: updating("reconciliation_rows", "id", models.Erasing("detail")+`, reading = jsonb_set(reading, '{why}', to_jsonb(text `+models.ErasedSQL+`))`),
	},
	listedPayments("row-payment", "reconciliation_rows"),
	listedPayments("decision-payment", "reconciliation_decisions"),
	erasedIDs,
	notes,
	written("outage", "A note on an outage", "outage_notes", "'/outages/' || outage_id", "true", "words"),
	written("lesson", "A lesson in a recovery record", "preventions", "subject", "true", "rule", "test"),
	written("batch", "The reason for a batch", "batches", "'/batches/' || id", "true", "reason"),
	written("pause", "The reason for a pause", "pauses", "'/pauses'", "true", "reason", "resume_reason"),
	written("decision", "The reason for a decision in a reconciliation", "reconciliation_decisions", "''", "true", "reason"),
	{
		kind: "period", typed: true, effect: wholeText,
		each:  selecting(`SELECT id::text, 'The reason for a pause, as a reconciliation repeats it', '', scope ->> 'Pause' FROM reconciliations WHERE scope ->> 'Pause' <> ''`),
		erase: updating("reconciliations", "id", `scope = jsonb_set(scope, '{Pause}', to_jsonb(text `+models.ErasedSQL+`))`),
	},
	written("import-name", "The name of an imported file", "imports", "''", "true", "name"),
	written("list-name", "The name of a reconciled file", "reconciliations", "''", "true", "name"),
	written("decision-name", "A file's name in a reconciliation's decision", "reconciliation_decisions", "''", "target LIKE 'list %'", "target_name"),
	written("audit-name", "A file's name in the audit log", "audit_events", "''", "action LIKE 'import%'", "subject"),
	written("audit", "An entry in the audit log", "audit_events", "''", "action ~ '^(destination|workflow|reconciliation|restore|customer|operation)_'", "detail"),
	{kind: "import", shared: true, effect: wholeFile, each: eachImportedRow, erase: discardImports},
	{kind: "list", shared: true, effect: wholeFile, each: eachListedRow, erase: discardLists},
}

const wholeText = "The whole text goes."

// notes are those on other customers' operations. The search of the operations comes across them.
var notes = holding{kind: "note", typed: true, effect: "The whole text goes, with any file attached to it. All else on the operation stays.", erase: eraseNotes}

func holdingKinds() (kinds []Kind) {
	for _, held := range holdings {
		kinds = append(kinds, held.kind)
	}
	return kinds
}

// written is the holding of columns that people type into.
func written(kind Kind, title, table, path, condition string, columns ...string) holding {
	query := fmt.Sprintf(`SELECT id::text, $$%s$$, %s, concat_ws(E'\n', %s) FROM %s WHERE %s`, title, path, strings.Join(columns, ", "), table, condition)
	return holding{kind: kind, typed: true, effect: wholeText, each: selecting(query), erase: updating(table, "id", models.Erasing(columns...))}
}

// selecting takes a query for an entry's id, title, path and text.
func selecting(query string) func(context.Context, Service, func(entry)) error {
	return func(ctx context.Context, s Service, visit func(entry)) error {
		return models.EachRow(s.DB.WithContext(ctx).Raw(query), func(rows *sql.Rows) error {
			var found entry
			err := rows.Scan(&found.id, &found.title, &found.path, &found.text)
			visit(found)
			return err
		})
	}
}

func updating(table, id, assignments string) func(context.Context, Service, inbox.Erasure, []string) (int, error) {
	return func(ctx context.Context, s Service, _ inbox.Erasure, ids []string) (count int, err error) {
		err = s.erasing(ctx, func(tx *gorm.DB) error {
			result := tx.Exec("UPDATE "+table+" SET "+assignments+" WHERE ("+id+")::text = ANY(?)", models.Array(ids))
			count = int(result.RowsAffected)
			return result.Error
		})
		return count, err
	}
}

func (s Service) erasing(ctx context.Context, erase func(*gorm.DB) error) error {
	return s.DB.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if err := models.BeginErasing(tx); err != nil {
			return err
		}
		return erase(tx)
	})
}

func (s *scan) holdings(ctx context.Context) error {
	for _, held := range holdings {
		if held.each == nil {
			continue
		}
		if err := held.each(ctx, s.Service, func(found entry) { s.add(held, found) }); err != nil {
			return err
		}
	}
	return nil
}

// namedIn is None for an entry that the page does not show.
func (p person) namedIn(held holding, found entry) mention.Strength {
	switch strength := p.in(found.text); {
	case found.unread:
		return mention.Named
	case strength == mention.Partly && !held.typed:
		return mention.None
	default:
		return strength
	}
}

// stillNaming leaves out what has been erased since the page showed it, so that nothing is counted twice.
func (s Service) stillNaming(ctx context.Context, sought person, held holding, ids []string) (left []string, err error) {
	if len(ids) == 0 || held.each == nil {
		return ids, nil
	}
	slices.Sort(ids)
	err = held.each(ctx, s, func(found entry) {
		if _, chosen := slices.BinarySearch(ids, found.id); chosen && !slices.Contains(left, found.id) && sought.namedIn(held, found) != mention.None {
			left = append(left, found.id)
		}
	})
	return left, err
}

// add puts an entry that names the person in the item of those that look the same.
func (s *scan) add(held holding, found entry) {
	strength := s.person.namedIn(held, found)
	if strength == mention.None {
		return
	}
	item := Item{Kind: held.kind, Title: found.title, Path: found.path, Effect: held.effect, Waits: found.waits, Sure: strength == mention.Exact && !held.shared}
	if held.typed {
		item.Quote = strings.TrimSpace(found.text)
	}
	if item.group = fmt.Sprint(item.Title, item.Path, item.Quote, item.Waits, item.Sure); held.shared {
		item.group = found.id
	}
	index := slices.IndexFunc(s.Others, func(other Item) bool { return other.Kind == item.Kind && other.group == item.group })
	// A common word of a name must not crowd out the rest.
	if s.others == MostAtOnce || index < 0 && (len(s.Others) == mostItems || strength == mention.Partly && s.partly == mostItems/2) {
		s.More = true
		return
	}
	if index < 0 {
		if index, s.Others = len(s.Others), append(s.Others, item); strength == mention.Partly {
			s.partly++
		}
	}
	list := &s.Others[index].Ready
	if found.waits != "" {
		list = &s.Others[index].Waiting
	}
	if !slices.Contains(*list, found.id) {
		*list, s.others = append(*list, found.id), s.others+1
	}
}

func eachReport(ctx context.Context, s Service, visit func(entry)) error {
	return models.EachQuarantined(s.DB.WithContext(ctx), func(report models.QuarantinedReport, raw []byte) {
		found := entry{
			id: report.ID.String(), path: report.Path(), title: "A quarantined report of " + report.FirstAt.UTC().Format(models.TimeLayout),
			text: strings.TrimSpace(intake.Message{Format: report.Format, Body: raw}.Maskable() + "\n" + report.Reason),
		}
		if report.Status == models.QuarantineOpen {
			found.waits = "It may tell of a payment that nobody is following up. Support or an approver must first resubmit or exclude it."
		}
		visit(found)
	})
}

func eraseReports(ctx context.Context, s Service, _ inbox.Erasure, ids []string) (int, error) {
	reports := uuids(ids)
	return len(reports), models.EraseReports(s.DB.WithContext(ctx), reports)
}

func eachEvent(ctx context.Context, s Service, visit func(entry)) error {
	return models.EachWaitingEvent(s.DB.WithContext(ctx), func(event models.ProviderEvent) {
		visit(entry{
			id: event.ID.String(), title: "The provider's event " + event.EventID, text: string(event.Bytes),
			waits: "No operation has matched it yet, and it may be the only sign of a payment. Unless one does, it is deleted after " +
				event.ReceivedAt.Add(s.Config.KeepUnmatchedEvents).UTC().Format(models.TimeLayout) + ".",
		})
	})
}

// eachRow passes over the rows that were simply paid, which hold only ids and amounts.
func eachRow(ctx context.Context, s Service, visit func(entry)) error {
	db := s.DB.WithContext(ctx)
	query := db.Raw(`SELECT w.id::text, 'Rows in the reconciliation of ' || name, reconciliation_id || '/' || line, draft,
			detail, coalesce(reading ->> 'why', ''), concat_ws(' ', search ->> 'why', search ->> 'refusal'),
			coalesce(nullif(jsonb_path_query_array(lookalikes, '$[*].Description')::text, '[]'), '')
		FROM reconciliation_rows w JOIN reconciliations r ON r.id = reconciliation_id WHERE draft IS NOT NULL OR standing <> 'paid' OR confirmed_by <> ''`)
	return models.EachRow(query, func(rows *sql.Rows) error {
		var found entry
		var place string
		var sealed []byte
		fields := []intake.Field{{Name: "result"}, {Name: "reading"}, {Name: "lookup"}, {Name: "lookalikes"}}
		if err := rows.Scan(&found.id, &found.title, &place, &sealed, &fields[0].Value, &fields[1].Value, &fields[2].Value, &fields[3].Value); err != nil {
			return err
		}
		if sealed != nil {
			var draft inbox.Submission
			opened, err := models.OpenDraft(db, place, sealed)
			if err := errors.Join(err, json.Unmarshal(opened, &draft)); err != nil {
				return err
			}
			fields = append(fields, []intake.Field{
				{Name: "title", Value: draft.Title}, {Name: "customer.id", Value: draft.Customer.ID}, {Name: "customer.name", Value: draft.Customer.Name},
				{Name: "customer.email", Value: draft.Customer.Email}, {Name: "payload", Value: string(draft.Payload)},
			}...)
		}
		found.text = intake.AsJSON(slices.DeleteFunc(fields, func(field intake.Field) bool { return field.Value == "" }))
		visit(found)
		return nil
	})
}

// noteOf reads the id of a note's entry. What is none names no event.
func noteOf(id string) (uuid.UUID, rules.Seq) {
	operation, place, _ := strings.Cut(id, "/")
	parsed, _ := uuid.Parse(operation)
	seq, _ := strconv.ParseInt(place, 10, 32)
	return parsed, rules.Seq(seq)
}

func eraseNotes(ctx context.Context, s Service, _ inbox.Erasure, ids []string) (count int, err error) {
	for _, id := range ids {
		operation, seq := noteOf(id)
		if err := s.erasing(ctx, func(tx *gorm.DB) error { return models.EraseWords(tx, operation, seq) }); err == nil {
			count++
		} else if !errors.Is(err, models.ErrNotFound) {
			return count, err
		}
	}
	return count, nil
}
