package auth

import (
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/rules"
)

// MinPasswordLength is the least number of characters in a password.
const MinPasswordLength = 8

const (
	maxPasswordLength = 256
	maxNameLength     = 100
	maxEmailBytes     = 254 // RFC 5321
)

// FieldErrors is the error for bad input. Nothing was changed.
type FieldErrors []input.FieldError

// Error lists every field with its message.
func (e FieldErrors) Error() string {
	lines := make([]string, len(e))
	for i, problem := range e {
		lines[i] = strings.TrimPrefix(problem.Field+": "+problem.Problem, ": ")
	}
	return strings.Join(lines, "; ")
}

// refuse joins what the checks found into one error, or returns nil.
func refuse(checks ...FieldErrors) error {
	if found := slices.Concat(checks...); len(found) > 0 {
		return found
	}
	return nil
}

func invalid(field, format string, args ...any) FieldErrors {
	return FieldErrors{{Field: field, Problem: fmt.Sprintf(format, args...)}}
}

func isPlainText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func checkEmail(email string) FieldErrors {
	email = strings.TrimSpace(email)
	if email == "" {
		return invalid("email", "Enter an email address")
	}
	parsed, err := mail.ParseAddress(email)
	if err != nil || parsed.Address != email || len(email) > maxEmailBytes || !isPlainText(email) {
		return invalid("email", "Enter an email address like name@example.com")
	}
	return nil
}

func checkName(name string) FieldErrors {
	switch name = strings.TrimSpace(name); {
	case name == "":
		return invalid("name", "Enter a name")
	case !isPlainText(name):
		return invalid("name", "Enter the name as plain text on one line")
	case utf8.RuneCountInString(name) > maxNameLength:
		return invalid("name", "Enter a name of at most %d characters", maxNameLength)
	}
	return nil
}

func checkPassword(password string) FieldErrors {
	switch length := utf8.RuneCountInString(password); {
	case length < MinPasswordLength:
		return invalid("password", "Enter a password of at least %d characters", MinPasswordLength)
	case length > maxPasswordLength:
		return invalid("password", "Enter a password of at most %d characters", maxPasswordLength)
	case !isPlainText(password):
		return invalid("password", "Enter the password as plain text on one line")
	}
	return nil
}

func checkRoles(roles []rules.Role) FieldErrors {
	if len(roles) == 0 {
		return invalid("roles", "Choose at least one role")
	}
	for _, role := range roles {
		if !slices.Contains(rules.Roles(), role) {
			return invalid("roles", "%q is not a role: choose from %s", role, ListRoles(rules.Roles()))
		}
	}
	return nil
}

// sortRoles returns the roles once each, in the order that pages show them.
func sortRoles(roles []rules.Role) []rules.Role {
	return slices.DeleteFunc(rules.Roles(), func(role rules.Role) bool { return !slices.Contains(roles, role) })
}

// ListRoles names the roles as the command line takes them.
func ListRoles(roles []rules.Role) string {
	names := make([]string, len(roles))
	for i, role := range roles {
		names[i] = string(role)
	}
	return strings.Join(names, ", ")
}
