// Package admin holds the pages of users, tokens, alerts and the audit log.
package admin

import (
	"maps"
	"net/url"
	"strconv"
	"strings"

	"recovery-inbox/internal/report/audit"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// AuditExportPath takes the same parameters as the log's page.
const AuditExportPath = string(ui.SectionAudit) + ".csv"

// AuditLog is a page of the log, under the form that selected it.
type AuditLog struct {
	audit.Page
	Form   ui.Form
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

func (l AuditLog) people() []ui.Choice {
	choices := []ui.Choice{{Label: "Anyone"}, {Value: audit.Nobody, Label: "No signed-in person"}}
	for _, user := range l.People {
		choices = append(choices, ui.Choice{Value: strconv.FormatInt(int64(user.ID), 10), Label: user.Name + " (" + user.Email + ")"})
	}
	return choices
}

func auditKinds() []ui.Choice {
	choices := []ui.Choice{{Label: "Any kind"}}
	for _, kind := range audit.Kinds {
		choices = append(choices, ui.Choice{Value: kind.Name, Label: kind.Label})
	}
	return choices
}

var auditSpelling = strings.NewReplacer("Sign in ", "Sign-in ", "Sso ", "Single sign-on ", "Operation ", "Operation: ", "Outage ", "Outage: ")

func auditLabel(action models.AuditAction) string {
	return auditSpelling.Replace(ui.SentenceCase(action))
}
