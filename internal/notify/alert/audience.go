package alert

import (
	"slices"

	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// audience knows who can be told.
type audience struct {
	users []models.User
	// watchers hear of outages, pauses and silence, and of whatever nobody else can.
	watchers []string
}

func (s *Service) audience(db *gorm.DB) (audience, error) {
	users, err := models.Users(db)
	a := audience{users: users}
	if a.watchers = a.enabled(s.config.Alerts.To); len(a.watchers) == 0 {
		a.watchers = a.those(func(user rules.Actor) bool { return user.HasAny(rules.Manager, rules.Admin) })
	}
	return a, err
}

func (a audience) those(fits func(rules.Actor) bool) []string {
	var emails []string
	for _, user := range a.users {
		if fits(user.Actor()) {
			emails = append(emails, user.Email)
		}
	}
	return a.enabled(emails)
}

// enabled sorts the addresses, without repeats or disabled users. One that is no user's, such as a list's, stays.
func (a audience) enabled(emails []string) []string {
	emails = slices.Compact(slices.Sorted(slices.Values(emails)))
	return slices.DeleteFunc(emails, func(email string) bool {
		return email == "" || slices.ContainsFunc(a.users, func(user models.User) bool { return user.Email == email && user.Disabled() })
	})
}

func (a audience) of(notice dueNotice) []string {
	var emails []string
	switch {
	case notice.Kind == models.NoticeMentioned:
		// It is for nobody else, and its author has been told if they are away.
		return notice.Emails
	case len(notice.Emails) > 0:
		emails = a.enabled(notice.Emails)
	case notice.Kind.AboutTheInbox():
		emails = a.enabled(slices.Concat(a.watchers, a.those(func(user rules.Actor) bool { return user.HasAny(rules.Admin) })))
	case notice.Kind == models.NoticeLapsed:
		author := notice.Proposal.ForRules().Author
		emails = a.those(func(user rules.Actor) bool { return user.ID == author || user.Email == notice.Owner })
	case notice.Proposal != nil:
		proposal := notice.Proposal.ForRules()
		emails = a.those(func(user rules.Actor) bool { return proposal.MayDecide(user).Possible() })
	default:
		emails = a.enabled([]string{notice.Owner})
	}
	if slices.ContainsFunc(emails, a.canAct) {
		return emails
	}
	return a.enabled(slices.Concat(emails, a.watchers))
}

// canAct is false for a user who is away, whose mail may lie unread past any deadline.
func (a audience) canAct(email string) bool {
	return !slices.ContainsFunc(a.users, func(user models.User) bool { return user.Email == email && user.AwayUntil != nil })
}
