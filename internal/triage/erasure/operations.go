package erasure

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/mention"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	// mostRead bounds how long a search takes, since it decrypts every payload and reply on its way.
	mostRead     = 200_000
	readPerChunk = 500
	// mostLines is how many of an item's operations are listed, of those that wait and again of the others.
	mostLines = 20
)

// scan is one search under way.
type scan struct {
	Service
	*Found
	person person
	// members holds the operations of each item, by its group.
	members map[string][]models.Operation
	// These count the operations, the other things, and those of them that hold only a word of a name.
	own, others, partly int
}

// member is an operation or a compensation, with the operation that it goes back to.
type member struct {
	models.Operation
	Original uuid.UUID
}

func (m member) customer() customer { return customer{m.CustomerID, m.CustomerName, m.CustomerEmail} }

// nextFamilies passes over what is wholly erased and has no compensation. An operation is followed by its compensations.
const nextFamilies = `WITH RECURSIVE family AS (
		(SELECT id, id AS original FROM operations o WHERE id < ? AND parent_id IS NULL
			AND (` + models.HasUnerased + ` OR id IN (SELECT parent_id FROM operations WHERE parent_id IS NOT NULL))
			ORDER BY id DESC LIMIT ?)
		UNION ALL SELECT o.id, original FROM operations o JOIN family ON o.parent_id = family.id)
	SELECT original, id, key, title, request_id, request_url, execution_url, step, workflow_version,
		customer_id, customer_name, customer_email, erased_at, state, amount, currency, decimals, received_at
	FROM family JOIN operations USING (id) ORDER BY original DESC, id <> original`

// operations searches from the newest on, until the page is full or enough have been read.
func (s *scan) operations(ctx context.Context) error {
	db, full := s.DB.WithContext(ctx), func() bool { return s.own >= MostAtOnce || len(s.Operations) >= mostItems }
	s.members, s.Older = map[string][]models.Operation{}, cmp.Or(s.Search.Before, uuid.Max)
	for read := 0; read < mostRead && !full(); read += readPerChunk {
		members, err := models.All[member](db.Raw(nextFamilies, s.Older, readPerChunk))
		if err != nil {
			return err
		}
		if len(members) == 0 {
			s.Older = uuid.Nil
			break
		}
		signs, err := s.signsIn(db, members)
		if err != nil {
			return err
		}
		for _, each := range members {
			if each.ID == each.Original && !full() {
				s.place(each, signs[each.ID])
				s.Older = each.ID
			}
		}
	}
	return s.sortOut(ctx)
}

// signs are what an operation and its compensations hold.
type signs struct {
	// saved is the clearest mention in what was sent and answered, and written that in people's notes.
	saved, written mention.Strength
	notes          []entry
}

// eventTexts leaves out the names of staff.
const eventTexts = `SELECT operation_id, seq, words, quoted FROM events, concat_ws(' ', sentence ->> 'quote', fact #>> '{reply,message}', fact #>> '{check,failure}',
		fact #>> '{reply,effect,failure_reason}', fact #>> '{sighting,effect,failure_reason}',
		CASE kind WHEN 'received' THEN nullif(text, '') END) quoted
	WHERE operation_id = ANY(?) AND (words <> '' OR quoted <> '')`

// signsIn returns them by original. It does not read the operations whose customer is found anyway.
func (s *scan) signsIn(db *gorm.DB, members []member) (map[uuid.UUID]*signs, error) {
	found, owners := map[uuid.UUID]*signs{}, map[uuid.UUID]*member{}
	var unread []uuid.UUID
	for index, each := range members {
		if each.ID == each.Original {
			found[each.ID] = &signs{}
		}
		family := found[each.Original]
		found[each.ID], owners[each.ID] = family, &members[index]
		if !s.person.mayBe(each.customer()) {
			unread = append(unread, each.ID)
		}
		labels := []string{each.Title, each.RequestURL, each.ExecutionURL, each.Step, each.WorkflowVersion}
		if !each.Erased() {
			labels = append(labels, each.Key, each.RequestID)
		}
		family.saved = max(family.saved, s.person.in(strings.Join(labels, "\n")))
	}
	err := models.EachContent(db, unread, func(id uuid.UUID, bytes []byte) {
		found[id].saved = max(found[id].saved, s.person.in(string(bytes)))
	})
	if err != nil {
		return nil, err
	}
	written := func(id uuid.UUID, seq rules.Seq, how, text string) {
		// An erased operation may have been theirs, so one word of their name is enough there.
		if strength, family := s.person.in(text), found[id]; strength >= mention.Named || strength == mention.Partly && owners[id].Erased() {
			family.written = max(family.written, strength)
			family.notes = append(family.notes, entry{
				id: fmt.Sprint(id, "/", seq), title: how + owners[id].Name(), path: models.Operation{ID: id}.Path(), text: text,
			})
		}
	}
	files, err := models.Attachments(db, unread...)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		written(file.OperationID, file.Seq, "Attached to ", file.Name)
	}
	return found, models.EachRow(db.Raw(eventTexts, models.Array(unread)), func(rows *sql.Rows) error {
		var id uuid.UUID
		var seq rules.Seq
		var words, quoted string
		if err := rows.Scan(&id, &seq, &words, &quoted); err != nil {
			return err
		}
		found[id].saved = max(found[id].saved, s.person.in(quoted))
		written(id, seq, "Written on ", words)
		return nil
	})
}

// place puts an operation in the item of those that are alike. One that is another customer's, or may have been, is not erased for a note: only the note is.
func (s *scan) place(operation member, found *signs) {
	whose := operation.customer()
	named := strings.Join(slices.DeleteFunc([]string{whose.name, whose.email, whose.id}, func(text string) bool { return text == "" }), " · ")
	item := Item{Kind: Operations, Title: named}
	switch strength := max(found.saved, found.written); {
	case s.person.mayBe(whose):
		item.Sure = s.person.is(whose)
	case named != "", operation.Erased():
		for _, note := range found.notes {
			s.add(notes, note)
		}
		if found.saved < mention.Named {
			return
		}
		item.Title, item.Effect = "For another customer: "+named, "Their saved data names the one you seek. Erasing takes all of it, this other customer's too."
		if named == "" {
			item.Title, item.Effect = "Erased before, but what is left names them", "The inbox no longer knows whose these are. Erasing takes every note on them too."
		}
	case strength == mention.Exact:
		item.Title, item.Sure = "No customer is given, but the saved data has their id or email address", true
	case strength == mention.Named:
		// Each may be a different namesake's.
		item.Title, item.group = "No customer is given, but the saved data seems to name them", operation.ID.String()
	default:
		return
	}
	s.own++
	if item.group += item.Title; s.members[item.group] == nil {
		s.Operations = append(s.Operations, item)
	}
	s.members[item.group] = append(s.members[item.group], operation.Operation)
}

// sortOut asks the inbox which of the operations must wait.
func (s *scan) sortOut(ctx context.Context) error {
	var ids []uuid.UUID
	for _, members := range s.members {
		for _, operation := range members {
			ids = append(ids, operation.ID)
		}
	}
	kept, err := s.Inbox.WhyKept(ctx, ids)
	for index := range s.Operations {
		item, keyNamesThem := &s.Operations[index], false
		for _, operation := range s.members[item.group] {
			list, waits := &item.Ready, kept[operation.ID]
			if waits != "" {
				list = &item.Waiting
			}
			if *list = append(*list, operation.ID.String()); len(*list) <= mostLines {
				item.Lines = append(item.Lines, Line{operation, waits})
			}
			keyNamesThem = keyNamesThem || s.person.in(operation.Key+"\n"+operation.RequestID) >= mention.Named
		}
		if keyNamesThem {
			item.Effect = strings.TrimSpace(item.Effect + " A key or request id here names the customer. It stays, so that nobody is paid twice.")
		}
	}
	sureFirst(s.Operations)
	sureFirst(s.Others)
	return err
}

func sureFirst(items []Item) {
	rank := func(item Item) int { return slices.Index([]bool{true, false}, item.Sure) }
	slices.SortStableFunc(items, func(a, b Item) int { return rank(a) - rank(b) })
}
