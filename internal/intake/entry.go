package intake

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/platform/mention"
	"recovery-inbox/models"
)

// Entry is a quarantined report, with what tells it from the others.
type Entry struct {
	models.QuarantinedReport
	// These are what every role sees of any operation, as far as they can be made out. They are read from the report each time.
	Key, Request, Workflow, Run string

	found bool
}

// plainLabel keeps out of a list whatever else a garbled report has in such a field.
var plainLabel = regexp.MustCompile(`^[\pL\pN _.:#/-]{1,80}$`)

// searchedFields are those by which an operation is found. A search of the rest would let anybody test a guess at a masked value.
var searchedFields = strings.Fields(`key title customer customer.id customer.name customer.email request request.id
	workflow.execution_id execution.id payload.charge payload.payment_intent payload.payment payload.payment_id payload.orderId`)

var forgiven = strings.NewReplacer("'", "", "#", "", ",", "")

func spelledForSearch(text string) string { return forgiven.Replace(string(mention.Fold(text))) }

// Entries reads the reports, one at a time. Unless the search is empty, it returns only those that it finds.
func Entries(db *gorm.DB, reports []models.QuarantinedReport, search string) ([]Entry, error) {
	if len(reports) == 0 {
		return nil, nil
	}
	entries, ids, places := make([]Entry, len(reports)), make([]uuid.UUID, len(reports)), map[uuid.UUID]*Entry{}
	for index, report := range reports {
		entries[index].QuarantinedReport, ids[index], places[report.ID] = report, report.ID, &entries[index]
	}
	sought := strings.Fields(spelledForSearch(models.WithoutLabels(search)))
	err := models.EachQuarantined(db.Where("id = ANY(?)", models.Array(ids)), func(report models.QuarantinedReport, raw []byte) {
		message, entry := Message{report.Format, raw}, places[report.ID]
		label := func(name string) string { return mask.Plain(strings.Clone(plainLabel.FindString(message.text(name)))) }
		entry.Key, entry.Request, entry.Workflow = label("key"), label("request.id"), label("workflow.name")
		entry.Run = label("workflow.execution_id") + label("execution.id")
		missing := slices.Clone(sought)
		for _, name := range searchedFields {
			if len(missing) > 0 {
				text := spelledForSearch(mask.Plain(message.text(name)))
				missing = slices.DeleteFunc(missing, func(word string) bool { return strings.Contains(text, word) })
			}
		}
		entry.found = len(missing) == 0
	})
	return slices.DeleteFunc(entries, func(entry Entry) bool { return !entry.found }), err
}

// Maskable is the report without its callback address, and as JSON if it is a form, so that sensitive fields can be told.
func (m Message) Maskable() string {
	m.Body = []byte(hideCallback(string(m.Body)))
	if m.Format == models.FormatForm {
		if fields, err := m.Fields(); err == nil {
			return AsJSON(fields)
		}
	}
	return string(m.Body)
}

// AsJSON writes the fields as an object, in their order. A value that is an object itself stays one.
func AsJSON(fields []Field) string {
	members := make([]string, len(fields))
	for index, field := range fields {
		// Strings always marshal.
		name, _ := json.Marshal(field.Name)
		value, _ := json.Marshal(field.Value)
		if strings.HasPrefix(field.Value, "{") && json.Valid([]byte(field.Value)) {
			value = []byte(field.Value)
		}
		members[index] = string(name) + ": " + string(value)
	}
	return "{" + strings.Join(members, ", ") + "}"
}
