package audit

import (
	"context"
	"io"
	"strconv"

	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	entriesPerChunk = 2000
	// exactTime has a fixed width, so that the column sorts as text.
	exactTime = "2006-01-02T15:04:05.000000Z"
)

// Export streams all that the filter selects as CSV, from the newest entry on. After an error, what was written is incomplete.
// It notes itself first, so that nothing leaves unrecorded.
func (l Log) Export(ctx context.Context, by rules.Actor, filter Filter, to io.Writer) error {
	detail := filter.Values.Encode()
	if filter.Values.Has("from") || filter.Values.Has("to") {
		detail += ", with days in " + filter.zone.String()
	}
	if err := l.Note(ctx, by, models.AuditLogExported, "audit log", detail); err != nil {
		return err
	}
	file, err := sheet.NewWriter(to)
	if err != nil {
		return err
	}
	if err := file.Write("time", "user_id", "email", "actor", "action", "subject", "detail", "words"); err != nil {
		return err
	}
	filter.before = Place{}
	for entry, err := range entries(l.DB.WithContext(ctx), filter, entriesPerChunk) {
		if err != nil {
			return err
		}
		var user string
		if entry.ActorID != nil {
			user = strconv.FormatInt(int64(*entry.ActorID), 10)
		}
		err = file.Write(entry.At.UTC().Format(exactTime), user, entry.Email, entry.Actor, string(entry.Action), entry.Subject, entry.Detail, entry.Words)
		if err != nil {
			return err
		}
	}
	return file.Flush()
}
