package record

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/models"
)

// nameAttachments adds the steps' files to the evidence.
func (s Service) nameAttachments(ctx context.Context, record *Record, steps []*inbox.Step) error {
	var ids []uuid.UUID
	keys := map[uuid.UUID]string{}
	for _, step := range steps {
		if step.Arrived() {
			ids, keys[step.ID] = append(ids, step.ID), step.Key
		}
	}
	files, err := models.Attachments(s.DB.WithContext(ctx), ids...)
	entries, total := slices.Clone(record.Evidence.Items), record.Evidence.Total+len(files)
	slices.Reverse(entries)
	for _, file := range files {
		entries = append(entries, Entry{Key: keys[file.OperationID], At: file.At.UTC(), By: file.Actor, Text: "Attached “" + file.Name + "”."})
	}
	record.Evidence = newestFirst(entries)
	record.Evidence.Total = total
	return err
}
