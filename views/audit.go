package views

import (
	"maps"
	"net/url"
	"strconv"
	"strings"

	"recovery-inbox/internal/report/audit"
	"recovery-inbox/models"
)

// AuditExportPath takes the same parameters as the log's page.
const AuditExportPath = string(SectionAudit) + ".csv"

// AuditLog is a page of the log, under the form that selected it.
type AuditLog struct {
	audit.Page
	Form   Form
	People []models.User
	// Older is set on every page but the first.
	Older bool
}

func (l AuditLog) url(path, before string) string {
	query := url.Values{}
	maps.Copy(query, l.Form.Values)
	if before != "" {
		query.Set("before", before)
	}
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

func (l AuditLog) people() []Choice {
	choices := []Choice{{Label: "Anyone"}, {Value: audit.Nobody, Label: "No signed-in person"}}
	for _, user := range l.People {
		choices = append(choices, Choice{Value: strconv.FormatInt(int64(user.ID), 10), Label: user.Name + " (" + user.Email + ")"})
	}
	return choices
}

func auditKinds() []Choice {
	choices := []Choice{{Label: "Any kind"}}
	for _, kind := range audit.Kinds {
		choices = append(choices, Choice{Value: kind.Name, Label: kind.Label})
	}
	return choices
}

var auditSpelling = strings.NewReplacer("Sign in ", "Sign-in ", "Sso ", "Single sign-on ", "Operation ", "Operation: ", "Outage ", "Outage: ")

func auditLabel(action models.AuditAction) string { return auditSpelling.Replace(sentenceCase(action)) }
