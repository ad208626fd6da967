package auth

import (
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Session is one signed-in browser.
type Session struct {
	// Hash is the digest of the id in the cookie.
	Hash      []byte `gorm:"primaryKey"`
	UserID    rules.UserID
	User      models.User
	Flashes   []string  `gorm:"serializer:json"`
	CreatedAt time.Time `gorm:"autoCreateTime:false"`
	SeenAt    time.Time
}

// SessionCutoff says which sessions have expired: those created, or last seen,
// at or before these times.
type SessionCutoff struct {
	Created time.Time
	Seen    time.Time
}

// liveSession returns an unexpired session with its user as they are now. It
// returns ErrNotFound if there is none, or if the user is disabled.
func liveSession(db *gorm.DB, hash []byte, cutoff SessionCutoff) (Session, error) {
	return models.One[Session](db.InnerJoins("User").
		Where("sessions.hash = ? AND sessions.created_at > ? AND sessions.seen_at > ?", hash, cutoff.Created, cutoff.Seen).
		Where(`"User".disabled_at IS NULL`))
}

// touchSession records that the session was used.
func touchSession(db *gorm.DB, hash []byte, now time.Time) error {
	return db.Model(&Session{}).Where("hash = ?", hash).Update("seen_at", now).Error
}

// setSessionFlashes replaces the messages that wait for the session's next
// page. It never brings back a session that has ended meanwhile.
func setSessionFlashes(db *gorm.DB, hash []byte, flashes []string) error {
	return db.Where("hash = ?", hash).Select("flashes").Updates(&Session{Flashes: flashes}).Error
}

// deleteSession ends one session.
func deleteSession(db *gorm.DB, hash []byte) error {
	return db.Where("hash = ?", hash).Delete(&Session{}).Error
}

// deleteUserSessions signs a user out of every browser.
func deleteUserSessions(db *gorm.DB, id rules.UserID) error {
	return db.Where("user_id = ?", id).Delete(&Session{}).Error
}

// deleteExpiredSessions removes the sessions that liveSession no longer finds.
func deleteExpiredSessions(db *gorm.DB, cutoff SessionCutoff) error {
	return db.Where("created_at <= ? OR seen_at <= ?", cutoff.Created, cutoff.Seen).Delete(&Session{}).Error
}
