package ui

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

func UserChoice(user models.User) Choice {
	return Choice{Value: strconv.FormatInt(int64(user.ID), 10), Label: user.Name}
}

// OwnerChoices leaves out the present owner, if there is one.
func OwnerChoices(owners []models.User, present *rules.UserID) []Choice {
	choices := []Choice{{Label: "Choose a person"}}
	for _, owner := range models.NamedApart(owners) {
		if present == nil || owner.ID != *present {
			choices = append(choices, UserChoice(owner))
		}
	}
	return choices
}

// Providers holds the names that pages show, by destination.
type Providers map[string]string

// Title falls back to the name of a destination that is not configured.
func (p Providers) Title(destination string) string { return cmp.Or(p[destination], destination) }

func (p Providers) Titles(destinations []string) string {
	var titles []string
	for _, destination := range destinations {
		titles = append(titles, p.Title(destination))
	}
	return strings.Join(titles, ", ")
}

func (p Providers) Choices() (choices []Choice) {
	for destination, title := range p {
		choices = append(choices, Choice{Value: destination, Label: title})
	}
	slices.SortFunc(choices, func(a, b Choice) int { return cmp.Or(cmp.Compare(a.Label, b.Label), cmp.Compare(a.Value, b.Value)) })
	return choices
}

// ChoicesAfter starts with a choice of none.
func (p Providers) ChoicesAfter(none string) []Choice {
	return append([]Choice{{Label: none}}, p.Choices()...)
}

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
