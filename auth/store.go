package auth

import (
	"errors"
	"net/http"
	"time"

	"github.com/gorilla/sessions"
	"gorm.io/gorm"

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

// store is a gorilla/sessions Store in the database. The cookie holds only a
// random id, so there is nothing to sign and no secret to configure.
type store struct {
	service *Service
	options sessions.Options
}

func sessionCutoff(now time.Time) SessionCutoff {
	return SessionCutoff{Created: now.Add(-sessionLifetime), Seen: now.Add(-sessionIdleLimit)}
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
	record, err := liveSession(db, digest(id), sessionCutoff(now))
	if errors.Is(err, models.ErrNotFound) {
		return session, nil
	}
	if err != nil {
		return session, err
	}
	if record.User.Linked() && now.Sub(record.CreatedAt) >= ssoSessionLifetime {
		return session, nil
	}
	session.ID, session.IsNew = id, false
	session.Values[userKey] = record.User
	for _, flash := range record.Flashes {
		session.AddFlash(flash, flashKey)
	}
	if now.Sub(record.SeenAt) < lastUsePrecision {
		return session, nil
	}
	return session, touchSession(db, record.Hash, now)
}

// Save ends a session whose MaxAge is negative, creates one that has no id yet,
// and otherwise keeps its flashes. A session without a user is not kept.
func (s *store) Save(r *http.Request, w http.ResponseWriter, session *sessions.Session) error {
	db := s.service.db.WithContext(r.Context())
	user, signedIn := session.Values[userKey].(models.User)
	var err error
	switch {
	case !signedIn:
		return nil
	case session.Options.MaxAge < 0:
		err = s.end(db, session, user)
	case session.ID == "":
		err = s.create(db, session, user)
	default:
		return setSessionFlashes(db, digest(session.ID), flashesOf(session))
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
		if err := tx.Omit("User").Create(&record).Error; err != nil {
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
		if err := deleteSession(tx, hash); err != nil {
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

// flashesOf returns the waiting messages without taking them.
func flashesOf(session *sessions.Session) []string {
	values, _ := session.Values[flashKey].([]any)
	messages := make([]string, 0, len(values))
	for _, value := range values {
		if message, ok := value.(string); ok {
			messages = append(messages, message)
		}
	}
	return messages
}
