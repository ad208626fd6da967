package models

import (
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/platform/mention"
	"recovery-inbox/internal/rules"
)

// User is a person with an account. Users are disabled, never deleted.
type User struct {
	ID    rules.UserID
	Email string
	Name  string
	Roles []rules.Role `gorm:"serializer:json"`
	// PasswordHash is nil for a user who cannot sign in with a password.
	PasswordHash *string `json:"-"`
	// Issuer and Subject say who they are to the identity provider. Both are empty until their first single sign-on.
	Issuer     string    `json:"-"`
	Subject    string    `json:"-"`
	CreatedAt  time.Time `gorm:"autoCreateTime:false"`
	DisabledAt *time.Time
	// AwayUntil is set for as long as the user is away.
	AwayUntil *time.Time
}

// Actor returns the user as the rules see them.
func (u User) Actor() rules.Actor {
	return rules.Actor{ID: u.ID, Name: u.Name, Email: u.Email, Roles: u.Roles}
}

// Disabled reports whether the user is barred from signing in.
func (u User) Disabled() bool { return u.DisabledAt != nil }

// CanSignIn reports whether the user is enabled and has a role. Single sign-on can leave them with none.
func (u User) CanSignIn() bool { return !u.Disabled() && len(u.Roles) > 0 }

// Linked reports whether the user is tied to an identity for single sign-on. Such a user has no password.
func (u User) Linked() bool { return u.Subject != "" }

// NormalEmail returns an address in the form in which it is stored.
func NormalEmail(email string) string { return strings.ToLower(strings.TrimSpace(email)) }

// UserByID returns a user, disabled or not, or ErrNotFound.
func UserByID(db *gorm.DB, id rules.UserID) (User, error) {
	return One[User](db.Where("id = ?", id))
}

// UserByEmail returns the user with this address in any letter case, disabled
// or not, or ErrNotFound.
func UserByEmail(db *gorm.DB, email string) (User, error) {
	// PostgreSQL answers NUL with an error rather than with no rows.
	if strings.ContainsRune(email, 0) {
		return User{}, ErrNotFound
	}
	return One[User](db.Where("email = ?", NormalEmail(email)))
}

// Users returns every user by name, the disabled ones last.
func Users(db *gorm.DB) ([]User, error) {
	return All[User](db.Order("disabled_at IS NOT NULL, lower(name), id"))
}

// Absence says why a user cannot own work.
type Absence string

// The absences, of which the first that applies counts.
const (
	Present  Absence = ""
	Disabled Absence = "disabled"
	NoRole   Absence = "no_role"
	Away     Absence = "away"
)

// The audited changes of absence.
const (
	AuditUserAway AuditAction = "user_away"
	AuditUserBack AuditAction = "user_back"
)

// absenceOfOwner is an expression for a query on a table with an owner_id.
const absenceOfOwner = "coalesce((SELECT absence FROM users WHERE users.id = owner_id), '')"

// Absence gives the same answer as the column users.absence.
func (u User) Absence() Absence {
	switch {
	case u.Disabled():
		return Disabled
	case !u.Actor().HasAny(rules.ActionHandOver.Roles()...):
		return NoRole
	case u.AwayUntil != nil:
		return Away
	}
	return Present
}

// EndAbsences brings back everyone whose time away is over.
func EndAbsences(db *gorm.DB, now time.Time) error {
	return db.Exec("UPDATE users SET away_until = NULL WHERE away_until <= ?", now).Error
}

// NamedApart returns the users for showing, with the email address added to each name that two of them share.
func NamedApart(users []User) []User {
	bearers := map[string]int{}
	for _, user := range users {
		bearers[strings.ToLower(user.Name)]++
	}
	users = slices.Clone(users)
	for i, user := range users {
		if bearers[strings.ToLower(user.Name)] > 1 {
			users[i].Name += " (" + user.Email + ")"
		}
	}
	return users
}

// Directory finds the users, by their indexes, whom a note names.
func Directory(users []User) mention.Directory {
	people := make([]mention.Person, len(users))
	for i, user := range users {
		people[i] = mention.Person{Name: user.Name, Email: user.Email, Gone: !user.CanSignIn()}
	}
	return mention.NewDirectory(people)
}
