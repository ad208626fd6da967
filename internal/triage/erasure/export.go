package erasure

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/platform/attachment"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/platform/mention"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

type exportedOperation struct {
	Key           string          `json:"key"`
	Compensation  bool            `json:"compensation,omitempty"`
	Title         string          `json:"title,omitempty"`
	CustomerID    string          `json:"customer_id,omitempty"`
	CustomerName  string          `json:"customer_name,omitempty"`
	CustomerEmail string          `json:"customer_email,omitempty"`
	RequestID     string          `json:"request_id,omitempty"`
	RequestURL    string          `json:"request_url,omitempty"`
	Destination   string          `json:"destination"`
	ProviderID    string          `json:"provider_id,omitempty"`
	Amount        string          `json:"amount,omitempty"`
	State         rules.State     `json:"state"`
	Outcome       rules.Outcome   `json:"outcome"`
	ReceivedAt    time.Time       `json:"received_at"`
	History       []exportedEvent `json:"history"`
	// Saved holds its payloads, decision facts and the provider's replies, oldest first.
	Saved []string `json:"saved"`
}

type exportedEvent struct {
	At    time.Time `json:"at"`
	By    string    `json:"by,omitempty"`
	Text  string    `json:"text,omitempty"`
	Words string    `json:"words,omitempty"`
}

// exportedAttachment is followed by its content, as "base64".
type exportedAttachment struct {
	Key       string               `json:"key"`
	At        time.Time            `json:"at"`
	By        string               `json:"by"`
	Name      string               `json:"name"`
	MediaType attachment.MediaType `json:"media_type"`
}

type exportedOther struct {
	What string `json:"what"`
	Text string `json:"text"`
}

// jsonList writes the members of an array as they come, and keeps the first error.
type jsonList struct {
	to    io.Writer
	comma string
	err   error
}

func (l *jsonList) write(text string) {
	if l.err == nil {
		_, l.err = io.WriteString(l.to, text)
	}
}

func (l *jsonList) begin(text string) {
	l.comma = ""
	l.write(text)
}

func (l *jsonList) add(member any) {
	encoded, err := json.MarshalIndent(member, "  ", "  ")
	l.err = cmp.Or(l.err, err)
	l.write(l.comma + "\n  " + string(encoded))
	l.comma = ","
}

// Export streams what was chosen as JSON, also what waits, masked as the pages are. Of a file it gives only the person's rows.
// It notes itself first, so that nothing leaves unrecorded. After an error, what was written is incomplete.
func (s Service) Export(ctx context.Context, by rules.Actor, search Search, choice Choice, to io.Writer) error {
	_, operations := choice.of(Operations)
	_, others := choice.of(holdingKinds()...)
	if len(operations)+len(others) == 0 {
		return ErrNothingChosen
	}
	if err := s.audit(ctx, by, AuditExported, len(operations), len(others), ""); err != nil {
		return err
	}
	list := &jsonList{to: to}
	list.begin(fmt.Sprintf(`{"exported_at": %q, "operations": [`, s.Now().UTC().Format(time.RFC3339)))
	keys := map[uuid.UUID]string{}
	for one := range slices.Chunk(uuids(operations), 1) {
		family, err := models.Families(s.DB.WithContext(ctx), one)
		for _, operation := range family {
			err = cmp.Or(err, s.exportOperation(ctx, operation, list))
			keys[operation.ID] = operation.Key
		}
		if err := cmp.Or(err, list.err); err != nil {
			return err
		}
	}
	list.begin("\n], \"attachments\": [")
	if err := s.exportAttachments(ctx, keys, list); err != nil {
		return err
	}
	list.begin("\n], \"other\": [")
	if err := s.exportOthers(ctx, search.person(), choice, list); err != nil {
		return err
	}
	list.write("\n]}\n")
	return list.err
}

func (s Service) exportOperation(ctx context.Context, o models.Operation, list *jsonList) error {
	db := s.DB.WithContext(ctx)
	exported := exportedOperation{
		Key: o.Key, Compensation: o.ParentID != nil, Title: o.Title, CustomerID: o.CustomerID, CustomerName: o.CustomerName, CustomerEmail: o.CustomerEmail,
		RequestID: o.RequestID, RequestURL: o.RequestURL, Destination: o.Destination, ProviderID: o.ProviderID, Amount: o.Money(),
		State: o.State, Outcome: o.Outcome, ReceivedAt: o.ReceivedAt.UTC(), Saved: []string{},
	}
	events, err := models.All[models.Event](db.Where("operation_id = ?", o.ID).Order("seq"))
	if err != nil {
		return err
	}
	for _, event := range events {
		exported.History = append(exported.History, exportedEvent{event.At.UTC(), event.Actor, event.Text(), event.Words})
	}
	// Of the secret contents, only a proposed repair is given. A compensation's could repeat what only its original knows to be sensitive.
	contents, err := models.All[models.Content](db.Select("id", "secret").Where("operation_id = ? AND bytes IS NOT NULL", o.ID).
		Where("NOT secret OR ? AND id IN (SELECT payload_id FROM proposals WHERE operation_id = ?)", o.ParentID == nil, o.ID).Order("id"))
	if err != nil {
		return err
	}
	for _, content := range contents {
		var bytes []byte
		if content.Secret {
			bytes, err = models.SecretBytes(db, content.ID)
			bytes = s.masked(bytes)
		} else {
			bytes, err = s.Inbox.Content(ctx, o.ID, content.ID)
		}
		if err != nil {
			return err
		}
		exported.Saved = append(exported.Saved, string(bytes))
	}
	list.add(exported)
	return nil
}

// exportAttachments streams each file, since encoding one as a whole would hold several copies of it.
func (s Service) exportAttachments(ctx context.Context, keys map[uuid.UUID]string, list *jsonList) error {
	db := s.DB.WithContext(ctx)
	files, err := models.Attachments(db, slices.Collect(maps.Keys(keys))...)
	if err != nil {
		return err
	}
	for _, file := range files {
		about, err := json.Marshal(exportedAttachment{keys[file.OperationID], file.At.UTC(), file.Actor, file.Name, file.MediaType})
		list.write(list.comma + "\n  " + strings.TrimSuffix(string(about), "}") + `,"base64":"`)
		encoder := base64.NewEncoder(base64.StdEncoding, list.to)
		if err := cmp.Or(err, list.err); err != nil {
			return err
		}
		if err := errors.Join(file.CopyTo(db, encoder), encoder.Close()); err != nil {
			return err
		}
		list.write(`"}`)
		list.comma = ","
	}
	return nil
}

// masked hides what is sensitive at any destination, for a text that has none which can be relied on.
func (s Service) masked(text []byte) []byte {
	var sensitive []string
	for _, destination := range s.Config.Destinations {
		sensitive = append(sensitive, destination.Sensitive()...)
	}
	return mask.New(text, sensitive).JSON(text)
}

func (s Service) exportOthers(ctx context.Context, sought person, choice Choice, list *jsonList) error {
	for _, held := range holdings {
		_, ids := choice.of(held.kind)
		if len(ids) == 0 || held.each == nil {
			continue
		}
		slices.Sort(ids)
		// A file is read in several encodings, which may agree.
		var last entry
		err := held.each(ctx, s, func(found entry) {
			if _, chosen := slices.BinarySearch(ids, found.id); chosen && found != last && sought.namedIn(held, found) != mention.None {
				list.add(exportedOther{found.title, string(s.masked([]byte(found.text)))})
				last = found
			}
		})
		if err != nil {
			return err
		}
	}
	_, ids := choice.of(notes.kind)
	for _, id := range ids {
		operation, seq := noteOf(id)
		event, err := models.One[models.Event](s.DB.WithContext(ctx).Where("operation_id = ? AND seq = ?", operation, seq))
		if err != nil {
			return err
		}
		if event.Words != "" {
			list.add(exportedOther{"Written on another customer's operation", event.Words})
		}
		files, err := models.Attachments(s.DB.WithContext(ctx), operation)
		if err != nil {
			return err
		}
		// The file itself may show that other customer.
		if index := slices.IndexFunc(files, func(file models.Attachment) bool { return file.Seq == seq }); index >= 0 {
			list.add(exportedOther{"The name of a file on another customer's operation", files[index].Name})
		}
	}
	return nil
}
