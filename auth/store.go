package auth

import (
	"errors"
	"net/http"
	"time"

	"github.com/gorilla/sessions"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/internal/platform/postgres"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	// sessionIdleLimit outlasts a shift but not a night.
	sessionIdleLimit = 12 * time.Hour
	sessionLifetime  = 7 * 24 * time.Hour
	// ssoSessionLifetime bounds how long a user outlasts their place in the directory.
	ssoSessionLifetime = 12 * time.Hour
)

// The only values that a session keeps.
const (
	userKey  = "user"
	flashKey = "flash"
)

// Session is one signed-in browser.
type Session struct {
	// Hash is the digest of the id in the cookie.
	Hash      []byte `gorm:"primaryKey"`
	UserID    rules.UserID
	Flashes   []string  `gorm:"serializer:json"`
	CreatedAt time.Time `gorm:"autoCreateTime:false"`
	SeenAt    time.Time
}

// signedIn is a user with what a request needs of their session.
type signedIn struct {
	models.User
	Flashes         []string `gorm:"serializer:json"`
	BeganAt, SeenAt time.Time
}

// liveSessions is the condition that a session has outlived neither of its limits.
func liveSessions(now time.Time) clause.Expr {
	return gorm.Expr("(sessions.created_at > ? AND sessions.seen_at > ?)", now.Add(-sessionLifetime), now.Add(-sessionIdleLimit))
}

// IsUnattended reports whether a page is refreshing itself. That is no sign of a person, so it keeps no session alive.
func IsUnattended(r *http.Request) bool { return r.Header.Get("X-Live-Refresh") != "" }

// store is a gorilla/sessions Store in the database. The cookie holds only a
// random id, so there is nothing to sign and no secret to configure.
type store struct {
	service *Service
	options sessions.Options
}

// Get returns the request's session, which is read once per request.
func (s *store) Get(r *http.Request, name string) (*sessions.Session, error) {
	return sessions.GetRegistry(r).Get(s, name)
}

// New reads the session that the cookie names, or returns a blank one.
func (s *store) New(r *http.Request, name string) (*sessions.Session, error) {
	session := sessions.NewSession(s, name)
	session.Options, session.IsNew = new(s.options), true
	cookies := r.CookiesNamed(name)
	if len(cookies) == 0 {
		return session, nil
	}
	id, db, now := cookies[0].Value, s.service.db.WithContext(r.Context()), s.service.now()
	hash := digest(id)
	record, err := models.One[signedIn](db.Raw(`SELECT users.*, flashes, sessions.created_at AS began_at, sessions.seen_at
		FROM sessions JOIN users ON users.id = user_id WHERE sessions.hash = ? AND disabled_at IS NULL AND ?`, hash, liveSessions(now)))
	if errors.Is(err, models.ErrNotFound) {
		return session, nil
	}
	if err != nil {
		return session, err
	}
	if record.Linked() && now.Sub(record.BeganAt) >= ssoSessionLifetime {
		return session, nil
	}
	session.ID, session.IsNew = id, false
	session.Values[userKey], session.Values[flashKey] = record.User, record.Flashes
	if now.Sub(record.SeenAt) < lastUsePrecision || IsUnattended(r) {
		return session, nil
	}
	// People can go on reading a database that takes no writes.
	if err := db.Model(&Session{}).Where("hash = ?", hash).Update("seen_at", now).Error; !postgres.Unwritable(err) {
		return session, err
	}
	return session, nil
}

// Save ends a session whose MaxAge is negative, creates one that has no id yet,
// and otherwise keeps its flashes. A session without a user is not kept.
func (s *store) Save(r *http.Request, w http.ResponseWriter, session *sessions.Session) error {
	db := s.service.db.WithContext(r.Context())
	user, hasUser := session.Values[userKey].(models.User)
	var err error
	switch {
	case !hasUser:
		return nil
	case session.Options.MaxAge < 0:
		err = s.end(db, session, user)
	case session.ID == "":
		err = s.create(db, session, user)
	default:
		// An update never brings back a session that has ended meanwhile.
		flashes, _ := session.Values[flashKey].([]string)
		return db.Where("hash = ?", digest(session.ID)).Select("flashes").Updates(&Session{Flashes: flashes}).Error
	}
	if err == nil {
		http.SetCookie(w, sessions.NewCookie(session.Name(), session.ID, session.Options))
	}
	return err
}

func (s *store) create(db *gorm.DB, session *sessions.Session, user models.User) error {
	id, hash := newSecret("")
	now := s.service.now()
	return db.Transaction(func(tx *gorm.DB) error {
		// A sign-in that was under way must not outlive a new password or a disabling.
		current, err := lockUser(tx, user.ID)
		if err != nil {
			return err
		}
		if !current.CanSignIn() || current.Subject != user.Subject || !samePassword(current, user) {
			return ErrWrongCredentials
		}
		record := Session{Hash: hash, UserID: user.ID, CreatedAt: now, SeenAt: now}
		if err := tx.Create(&record).Error; err != nil {
			return err
		}
		session.ID = id
		return s.service.audit(tx, user.Actor(), models.AuditSignedIn, user.Email, "")
	})
}

func (s *store) end(db *gorm.DB, session *sessions.Session, user models.User) error {
	hash := digest(session.ID)
	session.ID = ""
	return db.Transaction(func(tx *gorm.DB) error {
		if err := tx.Delete(&Session{}, "hash = ?", hash).Error; err != nil {
			return err
		}
		return s.service.audit(tx, user.Actor(), models.AuditSignedOut, user.Email, "")
	})
}

func samePassword(a, b models.User) bool {
	if a.PasswordHash == nil || b.PasswordHash == nil {
		return a.PasswordHash == b.PasswordHash
	}
	return *a.PasswordHash == *b.PasswordHash
}
