package ui

import (
	"strings"

	"recovery-inbox/internal/rules"
)

var roleWords = map[rules.Role]struct{ label, hint string }{
	rules.Support:  {"Support", "Checks, retries and excludes operations."},
	rules.Approver: {"Approver", "The same, and decides on others' proposals."},
	rules.Manager:  {"Manager", "Reads the reports and hands work over."},
	rules.Admin:    {"Admin", "Manages users and tokens."},
}

func RoleChoices() []Choice {
	var choices []Choice
	for _, role := range rules.Roles() {
		choices = append(choices, Choice{Value: string(role), Label: roleWords[role].label, Hint: roleWords[role].hint})
	}
	return choices
}

func RoleList(roles []rules.Role) string {
	labels := make([]string, len(roles))
	for i, role := range roles {
		labels[i] = roleWords[role].label
	}
	return strings.Join(labels, ", ")
}
