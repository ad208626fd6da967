package dossier

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/intake"
	"recovery-inbox/models"
)

// mostCounted keeps a list that has to be counted row by row from costing more as it grows.
// Closed work has no end, and is seldom selected whole.
const mostCounted, mostCountedOfClosed = 10_000, 1000

// Queue is one page of a list of operations, with all that its filters offer.
type Queue struct {
	Filter models.Filter
	Rows   []models.Row
	Next   models.Cursor
	// Owed counts the operations of models.TabOwed.
	Owed int64
	// Total is that of the whole list. If that is Capped, the list is longer than its count, and no money is added up.
	Total  models.Total
	Capped bool
	// The filters offer what is configured, and whatever else has open work.
	Destinations, Workflows []string
	Owners                  []models.User
	// Quarantined holds the open reports that a search finds, on its first page.
	Quarantined []intake.Entry
	// Unused is set while no work has ever arrived.
	Unused bool
}

// Queue reads those columns of the page that follows the cursor. It takes its counts from the page's header.
func (r *Reader) Queue(ctx context.Context, header Header, columns string, filter models.Filter, after models.Cursor) (queue Queue, err error) {
	db, now := r.db.WithContext(ctx), r.inbox.Now()
	outlook, err := models.OutlookAt(db, now)
	if err != nil {
		return queue, err
	}
	if queue.Filter, queue.Owed = filter, outlook.Owed; outlook.AnyPressing {
		filter.Now = now
	}
	if queue.Rows, queue.Next, err = models.ListOperations(db, columns, filter, after, PageSize); err != nil {
		return queue, err
	}
	if filter.Search != "" && after == (models.Cursor{}) {
		if queue.Quarantined, err = r.openReports(ctx, filter.Search); err != nil {
			return queue, err
		}
	}
	users, err := r.Users(ctx)
	if err != nil {
		return queue, err
	}
	nameOwners(queue.Rows, users)
	queue.Owners = slices.DeleteFunc(users, func(user models.User) bool { return !decide.CanOwn(user) && !header.open.AnyOwnedBy(user.ID) })
	queue.Destinations = offered(r.config.Destinations, header.open, func(group models.OpenCount) string { return group.Destination })
	queue.Workflows = offered(r.config.Workflows, header.open, func(group models.OpenCount) string { return group.Workflow })
	if queue.Next == (models.Cursor{}) && after == (models.Cursor{}) {
		for index := range queue.Rows {
			queue.Total.Add(queue.Rows[index].Stake())
		}
	} else if queue.Total, queue.Capped, err = r.addUp(ctx, queue.Filter, header.open); err != nil {
		return queue, err
	}
	if len(queue.Rows) > 0 || filter.Search != "" {
		return queue, nil
	}
	err = db.Raw("SELECT NOT EXISTS (SELECT FROM operations)").Scan(&queue.Unused).Error
	return queue, err
}

func nameOwners(rows []models.Row, users []models.User) {
	for _, user := range users {
		for index := range rows {
			if row := &rows[index]; row.OwnerID != nil && *row.OwnerID == user.ID {
				row.OwnerName, row.Absence = user.Name, user.Absence()
			}
		}
	}
}

func offered[Settings any](configured map[string]Settings, counts models.OpenCounts, nameOf func(models.OpenCount) string) []string {
	names := slices.Collect(maps.Keys(configured))
	for _, group := range counts {
		if name := nameOf(group); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Count counts a selection, up to the limit.
func (r *Reader) Count(ctx context.Context, selection models.Selection, limit int) (int, error) {
	return selection.Count(r.db.WithContext(ctx), limit)
}

// Workload returns everyone, and the counts of open work.
func (r *Reader) Workload(ctx context.Context) ([]models.User, models.OpenCounts, error) {
	users, err := r.Users(ctx)
	if err != nil {
		return nil, nil, err
	}
	counts, err := models.CountOpen(r.db.WithContext(ctx))
	return users, counts, err
}

// Rows returns the ids and names in a part of a list and the cursor of the next, as far as the token may see it. The zero token sees all.
func (r *Reader) Rows(ctx context.Context, token models.Token, filter models.Filter, after models.Cursor, size int) ([]models.Row, models.Cursor, error) {
	filter.Now = r.inbox.Now()
	return models.ListOperations(token.Visible(r.db.WithContext(ctx)), "id, key, title", filter, after, size)
}

func (r *Reader) Operation(ctx context.Context, id uuid.UUID) (models.Operation, error) {
	return models.OperationByID(r.db.WithContext(ctx), id)
}

func (r *Reader) addUp(ctx context.Context, filter models.Filter, counts models.OpenCounts) (total models.Total, capped bool, err error) {
	if exact, known := counts.Matching(filter); known {
		return exact, false, nil
	}
	most := mostCounted
	if filter.Effective() == models.TabClosed {
		most = mostCountedOfClosed
	}
	if count, err := r.Count(ctx, models.Selection{Filter: filter}, most+1); err != nil || count > most {
		return models.Total{Count: int64(most)}, true, err
	}
	total, err = models.TotalOf(r.db.WithContext(ctx), filter)
	return total, false, err
}

// OffPage reads the operations that a live page shows, although they are no longer on that page of the list.
// Those that have moved are elsewhere in the list, and the others have left it.
func (r *Reader) OffPage(ctx context.Context, columns string, queue Queue, shown []uuid.UUID) (moved, left []models.Row, err error) {
	shown = slices.DeleteFunc(shown, func(id uuid.UUID) bool {
		return slices.ContainsFunc(queue.Rows, func(row models.Row) bool { return row.ID == id })
	})
	if len(shown) == 0 {
		return nil, nil, nil
	}
	among := r.db.WithContext(ctx).Where("id IN ?", shown).Session(&gorm.Session{})
	if moved, _, err = models.ListOperations(among, columns, queue.Filter, models.Cursor{}, len(shown)); err != nil {
		return nil, nil, err
	}
	if left, _, err = models.ListOperations(among, columns, models.Filter{Tab: models.TabAll}, models.Cursor{}, len(shown)); err != nil {
		return nil, nil, err
	}
	left = slices.DeleteFunc(left, func(row models.Row) bool {
		return slices.ContainsFunc(moved, func(listed models.Row) bool { return listed.ID == row.ID })
	})
	users, err := r.Users(ctx)
	nameOwners(moved, users)
	nameOwners(left, users)
	return moved, left, err
}
