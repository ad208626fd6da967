package record

import (
	"cmp"
	"context"
	"strings"
	"time"

	"gorm.io/gorm"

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
	return s.DB.WithContext(ctx).Create(&prevention{
		Subject: record.Path, At: s.Now(), ActorID: by.ID, Actor: by.Name, Rule: rule, Test: test,
	}).Error
}

func tidy(words string) string { return strings.TrimSpace(strings.ReplaceAll(words, "\r\n", "\n")) }

// prevention is what a person adds to a recovery record. The table is append-only.
type prevention struct {
	ID int64
	// Subject is the address of the page of the operation, request or outage.
	Subject string
	At      time.Time
	ActorID rules.UserID
	Actor   string
	// Rule is what was changed so that it does not recur, and Test how that change was tested.
	Rule, Test string
}

// latestPrevention returns the subject's newest entry, or ErrNotFound.
func latestPrevention(db *gorm.DB, subject string) (prevention, error) {
	return models.One[prevention](db.Where("subject = ?", subject).Order("id DESC"))
}
