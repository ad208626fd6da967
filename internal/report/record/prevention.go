package record

import (
	"cmp"
	"context"
	"strings"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Authors are the roles that may add to a record.
func Authors() []rules.Role { return rules.ActionNote.Roles() }

// Prevent appends the rule that was changed, and how that was tested. Earlier entries are kept.
func (s Service) Prevent(ctx context.Context, record *Record, by rules.Actor, rule, test string) error {
	rule, test = tidy(rule), tidy(test)
	if err := cmp.Or(decide.CheckWords("rule", rule), decide.CheckWords("test", test)); err != nil {
		return err
	}
	return s.DB.WithContext(ctx).Create(&models.Prevention{
		Subject: record.Path, At: s.Now(), ActorID: by.ID, Actor: by.Name, Rule: rule, Test: test,
	}).Error
}

func tidy(words string) string { return strings.TrimSpace(strings.ReplaceAll(words, "\r\n", "\n")) }
