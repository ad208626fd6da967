package record

import (
	"cmp"
	"context"
	"strings"
	"time"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/mask"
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
	return s.DB.WithContext(ctx).Create(&Prevention{
		Subject: record.Path, At: s.Now(), ActorID: by.ID, By: by.Name, Rule: mask.Plain(rule), Test: mask.Plain(test),
	}).Error
}

func tidy(words string) string { return strings.TrimSpace(strings.ReplaceAll(words, "\r\n", "\n")) }

// Prevention is the one part of a record that a person writes. The table is append-only.
type Prevention struct {
	ID int64 `json:"-"`
	// Subject is the address of the page of the operation, request or outage.
	Subject string `json:"-"`
	// Rule is what was changed so that it does not recur, and Test how that change was tested.
	Rule    string       `json:"rule"`
	Test    string       `json:"test"`
	ActorID rules.UserID `json:"-"`
	By      string       `json:"by" gorm:"column:actor"`
	At      time.Time    `json:"at"`
}

// readPrevention gives the record its subject's lessons.
func (s Service) readPrevention(ctx context.Context, record *Record) error {
	lessons, err := models.All[Prevention](s.DB.WithContext(ctx).Where("subject = ?", record.Path).Order("id DESC"))
	for i := range lessons {
		lessons[i].At = lessons[i].At.UTC()
	}
	if record.Preventions = listOf(lessons); len(lessons) > 0 {
		record.Prevention = &lessons[0]
	}
	return err
}
